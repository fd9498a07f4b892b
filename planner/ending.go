package planner

import "github.com/sweep/sweep/internal/failure"

// take removes runs from their slot.
func (p *Planner) take(id int, names ...string) (*slot, []*run) {
	s := p.slots[id]
	s.full = false
	var runs []*run
	for _, name := range names {
		if r := s.running[name]; r != nil {
			delete(s.running, name)
			runs = append(runs, r)
		}
	}
	return s, runs
}

// Completed reports that a run came to its own end, diverged or not.
func (p *Planner) Completed(slot int, run string) { p.take(slot, run) }

// Withdrawn reports that a run ended because it was told to.
func (p *Planner) Withdrawn(slot int, run string) { p.take(slot, run) }

// Returned reports that runs were cut short, or never began, through no fault
// of theirs. Their slot takes no more until another of its runs ends.
func (p *Planner) Returned(slot int, names []string) {
	s, runs := p.take(slot, names...)
	s.full = len(s.running) > 0
	p.requeue(runs...)
}

// Failed reports that a run failed.
func (p *Planner) Failed(slot int, run string, _ *failure.Failure) {
	_, runs := p.take(slot, run)
	r := runs[0]
	if r.failures++; r.failures <= p.opts.Retries {
		p.requeue(r)
	} else {
		p.emit(Action{Verb: Fail, Runs: ids(runs)})
	}
}

// Crashed reports that the process which served these runs died.
func (p *Planner) Crashed(slot int, names []string, why *failure.Failure) {
	for _, name := range names {
		p.Failed(slot, name, why)
	}
}

// Fault reports that a slot cannot work.
func (p *Planner) Fault(slot int, why *failure.Failure) {
	p.retire(p.slots[slot], why)
}

// requeue puts runs back, ahead of those that have not been tried.
func (p *Planner) requeue(runs ...*run) {
	for _, r := range runs {
		p.again(&batch{runs: []*run{r}})
	}
}

func (p *Planner) again(b *batch) {
	p.special = append(p.special, b)
	p.emit(Action{Verb: Requeue, Runs: ids(b.runs)})
}

func (p *Planner) retire(s *slot, why *failure.Failure) {
	if s.retired {
		return
	}
	s.retired, s.ticket = true, 0
	p.emit(Action{Verb: Retire, Slot: s.id, Why: why})
	for _, other := range p.slots {
		if !other.retired {
			return
		}
	}
	p.halt(why)
}

func (p *Planner) halt(why *failure.Failure) {
	if !p.halted {
		p.halted = true
		p.emit(Action{Verb: Halt, Why: why})
	}
}
