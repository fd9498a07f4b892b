package coordinator

import (
	"fmt"
	"strings"
	"time"

	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/status"
	"github.com/sweep/sweep/internal/term"
	"github.com/sweep/sweep/results"
)

// reportEvery is how often `sweep status` is told what the slots are doing.
const reportEvery = time.Second

func (c *coordinator) announce() {
	p := &c.progress
	line := fmt.Sprintf("%s: %s", term.Clean(c.Sweep.Name), status.Count(p.total, "run"))
	switch todo := p.counts[results.Pending]; {
	case c.planner.Finished():
		line += ", nothing left to do"
	case todo < p.total:
		line += fmt.Sprintf(", %d left to do, on %s", todo, c.hardware())
	default:
		line += " on " + c.hardware()
	}
	c.Screen.Printf("%s", line)
	if p.leftBehind > 0 {
		c.Screen.Printf("%s that the file no longer declares will be kept, but not ranked", status.Count(p.leftBehind, "run"))
	}
}

func (c *coordinator) hardware() string {
	if c.Devices[0].IsCPU() {
		return status.Count(len(c.Devices), "CPU executor")
	}
	return status.Count(len(c.Devices), "GPU")
}

// show redraws the live view, and keeps `sweep status` informed.
func (c *coordinator) show() {
	due := time.Since(c.progress.reported) >= reportEvery
	if !due && !c.Screen.IsTerminal() {
		return
	}
	slots := make([]results.Slot, len(c.slots))
	rows := make([][]string, len(c.slots))
	for i, s := range c.slots {
		slots[i] = results.Slot{Device: s.device(), Label: s.label(), Activity: c.activity(s)}
		rows[i] = []string{s.label(), slots[i].Activity}
	}
	headline := fmt.Sprintf("%s %d/%d  %s", term.Bar(c.fraction(), 24), c.progress.ended(), c.progress.total,
		status.States(c.progress.counts))
	var expected time.Time
	if left, known := c.timeLeft(); known {
		expected = time.Now().Add(left)
		headline += "  " + term.Duration(left) + " left"
	}
	c.Screen.Live(append([]string{headline}, term.Table(nil, rows)...))
	if due {
		c.progress.reported = time.Now()
		c.writer.Report(slots, expected)
	}
}

func (c *coordinator) activity(s *slot) string {
	var oldest *run
	for _, r := range s.running {
		if oldest == nil || r.attempt.started.Before(oldest.attempt.started) {
			oldest = r
		}
	}
	switch {
	case len(s.running) > 1:
		return fmt.Sprintf("%d runs; %s", len(s.running), c.describe(oldest, oldest.attempt))
	case oldest != nil:
		return c.describe(oldest, oldest.attempt)
	case s.retired != nil:
		return "benched: " + s.retired.Error()
	case s.waiting != "":
		return "waiting: " + s.waiting
	case s.claimed:
		return "starting"
	}
	return "idle"
}

// describe is a run's id, how far it is, and what sets it apart.
func (c *coordinator) describe(r *run, a *attempt) string {
	parts := []string{status.ShortID(r.id)}
	if r.state == results.Running && r.steps > 0 {
		parts = append(parts, fmt.Sprintf("epoch %d/%d", a.step, r.steps))
	}
	if a.objective != nil {
		parts = append(parts, c.Sweep.Metric.Name+"="+status.Number(float64(*a.objective)))
	}
	if params := status.Params(r.values(), c.progress.varyingNames()); params != "" {
		parts = append(parts, params)
	}
	return strings.Join(parts, "  ")
}

// printEnd gives a failure its lines, and every other end one unless the live
// view is showing.
func (c *coordinator) printEnd(r *run, a *attempt) {
	why := a.ended.Failure
	if final(r.state) && (why != nil || !c.Screen.IsTerminal()) {
		c.Screen.Printf("[%d/%d] %s %s  (%s, %s)", c.progress.ended(), c.progress.total, r.state,
			term.Clean(c.describe(r, a)), a.slot.label(), term.Duration(time.Since(a.started)))
	}
	if why != nil {
		c.printFailure(status.ShortID(r.id), why)
	}
}

func (c *coordinator) printFailure(subject string, why *failure.Failure) {
	c.Screen.Printf("%s %s", c.Screen.Paint(term.Red, subject+":"), term.Clean(why.Error()))
	if why.Hint != "" {
		c.Screen.Printf("  hint: %s", term.Clean(why.Hint))
	}
}

func (c *coordinator) printWait(s *slot, reason string) {
	if !c.Screen.IsTerminal() && s.waiting == "" {
		c.Screen.Printf("%s is waiting: %s", s.label(), term.Clean(reason))
	}
}
