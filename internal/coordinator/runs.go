package coordinator

import (
	"time"

	"github.com/sweep/sweep/internal/hyper"
	"github.com/sweep/sweep/internal/param"
	"github.com/sweep/sweep/internal/wire"
	"github.com/sweep/sweep/planner"
	"github.com/sweep/sweep/results"
)

// run is kept small: a sweep may have millions.
type run struct {
	id       string
	params   string // JSON
	state    results.State
	attempts int
	cost     float64
	steps    int      // how many it will log; 0 if unknown
	attempt  *attempt // the open one
}

type attempt struct {
	slot      *slot
	started   time.Time
	step      int64
	objective *wire.Float // the sweep's metric, as last logged
	ended     *wire.Ended // set while the planner's verdict is awaited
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
		r.attempt = &attempt{slot: s, started: time.Now()}
		s.running[id] = r
		c.move(r, results.Running)
		c.writer.Begin(results.Attempt{
			Run: id, Number: r.attempts, Host: s.host, Device: s.device(),
			Card: s.devices[0].Name, Driver: s.devices[0].Driver, Backend: s.backendFor(r),
		})
		config, _ := hyper.Decode(c.Sweep.Net, r.values()) // enqueue has checked it
		start.Jobs = append(start.Jobs, wire.Job{Run: id, Net: &config})
	}
	s.send(wire.Request{Start: start})
}

func (c *coordinator) logged(r *run, m *wire.Metrics) {
	values := make(map[string]float64, len(m.Values))
	for name, v := range m.Values {
		values[name] = float64(v)
	}
	c.writer.Log(r.id, m.Step, m.Counted, values)
	r.attempt.step = m.Step
	if v, ok := m.Values[c.Sweep.Metric.Name]; ok {
		r.attempt.objective = &v
	}
}

// ended settles runs whose fate is plain, and leaves the others to the planner,
// which answers with Requeue or Fail.
func (c *coordinator) ended(s *slot, e *wire.Ended) {
	for _, id := range e.Runs {
		s.running[id].attempt.ended = e
		delete(s.running, id)
	}
	switch id := e.Runs[0]; e.Outcome {
	case wire.Done, wire.Diverged:
		c.planner.Completed(s.number, id)
		c.settle(c.runs[id], results.State(e.Outcome), "")
	case wire.Stopped:
		c.planner.Withdrawn(s.number, id)
		c.settle(c.runs[id], results.Stopped, "")
	case wire.Failed:
		c.planner.Failed(s.number, id, e.Failure)
	case wire.Crashed:
		c.planner.Crashed(s.number, e.Runs, e.Failure)
	case wire.Returned:
		c.planner.Returned(s.number, e.Runs)
	}
}

// settle puts a run in a state, closing its attempt if it has one.
func (c *coordinator) settle(r *run, state results.State, reason string) {
	a := r.attempt
	r.attempt = nil
	c.move(r, state)
	if a == nil {
		c.writer.SetState(r.id, state, reason)
		return
	}
	c.writer.End(results.Ending{
		Run: r.id, Outcome: string(a.ended.Outcome), State: state, Reason: reason, Failure: a.ended.Failure,
	})
	c.printEnd(r, a)
}

func (c *coordinator) move(r *run, state results.State) {
	c.progress.move(r, state)
	r.state = state
}
