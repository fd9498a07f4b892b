package coordinator

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweep/sweep/internal/param"
	"github.com/sweep/sweep/internal/wire"
	"github.com/sweep/sweep/planner"
	"github.com/sweep/sweep/results"
)

// run is kept small: a sweep may have millions.
type run struct {
	id        string
	params    string // JSON
	state     results.State
	attempts  int
	since     int // its first attempt after the last rerun
	cost      float64
	steps     int      // how many it will log; 0 if unknown
	measured  bool     // it has logged the sweep's metric
	objective float64  // that metric's last value, or NaN
	attempt   *attempt // the open one
}

type attempt struct {
	slot    *slot
	started time.Time
	step    int64           // the last at which it logged the sweep's metric
	others  map[string]bool // some of the other names that it has logged
	// stopAs is the state that it was told to stop for, and reason says why.
	stopAs results.State
	reason string
	ended  *wire.Ended
}

// values returns the run's parameters.
func (r *run) values() param.Set {
	params, _ := param.ParseJSON([]byte(r.params)) // param.JSON wrote it
	return params
}

func (c *coordinator) start(s *slot, a planner.Action) {
	start := &wire.Start{Sync: a.Sync}
	for _, id := range a.Runs {
		r := c.runs[id]
		r.attempts++
		r.attempt = &attempt{slot: s, started: time.Now(), others: map[string]bool{}}
		s.running[id] = r
		c.move(r, results.Running)
		job := wire.Job{Run: id, Attempt: r.attempts, Dir: c.DB.RunDir(id, r.since), Log: c.DB.LogPath(id, r.attempts)}
		record := results.Attempt{Run: id, Number: r.attempts, Host: s.host, Device: s.device(), Backend: s.backend}
		if d := s.devices[0]; !d.IsCPU() {
			record.Card, record.Driver = d.Name, d.Driver
		}
		c.work.prepare(&job, &record, r.values())
		c.writer.Begin(record)
		start.Jobs = append(start.Jobs, job)
	}
	s.send(wire.Request{Start: start})
}

func (c *coordinator) logged(r *run, m *wire.Metrics) {
	a := r.attempt
	values := make(map[string]float64, len(m.Values))
	for name, v := range m.Values {
		values[name] = float64(v)
		if !r.measured && len(a.others) < 12 {
			a.others[name] = true
		}
	}
	c.writer.Log(r.id, m.Step, m.Counted, values)
	if v, ok := values[c.Sweep.Metric.Name]; ok {
		r.measured, r.objective, a.step = true, v, m.Step
		c.everMeasured = true
		c.judge(r, m.Step, v)
	}
}

// stop tells a running run to end, and says what it will then be.
func (c *coordinator) stop(r *run, as results.State, reason string) {
	if a := r.attempt; a.stopAs == "" {
		a.stopAs, a.reason = as, reason
		a.slot.send(wire.Request{Stop: &wire.Stop{Run: r.id}})
	}
}

// ended settles runs whose fate is plain, and leaves the others to the planner,
// which answers with Requeue or Fail.
func (c *coordinator) ended(s *slot, e *wire.Ended) {
	for _, id := range e.Runs {
		s.running[id].attempt.ended = e
		delete(s.running, id)
	}
	switch r := c.runs[e.Runs[0]]; e.Outcome {
	case wire.Done, wire.Diverged:
		c.planner.Completed(s.number, r.id)
		c.complete(r)
	case wire.Stopped:
		c.planner.Withdrawn(s.number, r.id)
		if r.attempt.stopAs == results.Stopped && r.diverged() {
			r.attempt.stopAs = results.Diverged
		}
		c.settle(r, r.attempt.stopAs, r.attempt.reason)
	case wire.Failed:
		c.planner.Failed(s.number, r.id, e.Failure)
	case wire.Crashed:
		c.planner.Crashed(s.number, e.Runs, e.Failure)
	case wire.Returned:
		c.planner.Returned(s.number, e.Runs)
	}
}

func (r *run) diverged() bool { return r.measured && !wire.Float(r.objective).Finite() }

// complete settles a run that came to its own end.
func (c *coordinator) complete(r *run) {
	metric := c.Sweep.Metric.Name
	switch {
	case r.attempt.ended.Outcome == wire.Diverged || r.diverged():
		c.settle(r, results.Diverged, "")
	case r.measured || metric == "":
		c.settle(r, results.Done, "")
	default:
		logged := "no metric at all"
		if names := slices.Sorted(maps.Keys(r.attempt.others)); len(names) > 0 {
			logged = strings.Join(names, ", ")
		}
		c.settle(r, results.Done, fmt.Sprintf("it exited with code 0 without logging %s; it logged %s", metric, logged))
		if c.unmeasured++; c.unmeasured == 3 && !c.everMeasured && !c.KeepGoing {
			c.halt(&Halt{Blame: SweepFile, Reason: fmt.Sprintf("the first three runs ended without logging %s; correct metric.name, "+
				"or have the program print %[1]s=VALUE and use --rerun (--keep-going goes on regardless)", metric)})
		}
	}
}

// settle puts a run in a state, closing its attempt if it has one.
func (c *coordinator) settle(r *run, state results.State, reason string) {
	a := r.attempt
	r.attempt = nil
	c.move(r, state)
	if final(state) {
		defer c.learn(r) // what it prints comes after the run's own line
	}
	if a == nil {
		c.writer.SetState(r.id, state, reason)
		return
	}
	c.writer.End(results.Ending{
		Run: r.id, Outcome: string(a.ended.Outcome), State: state, Reason: reason, Failure: a.ended.Failure,
	})
	c.printEnd(r, a, reason)
}

func (c *coordinator) move(r *run, state results.State) {
	c.progress.move(r, state)
	r.state = state
}
