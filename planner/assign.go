package planner

import "slices"

// Plan opens a claim on each slot that there is work for, and releases the rest.
func (p *Planner) Plan() {
	unclaimed, share := p.backlog(), p.share(nil)
	// Open claims go first, so that they are kept. Then idle slots, so that runs
	// spread over the cards before they share one.
	for rank := range 3 {
		for _, s := range p.slots {
			if s.retired || s.rank() != rank {
				continue
			}
			if unclaimed <= 0 || !p.wants(s, share) {
				if s.ticket != 0 || s.holding && len(s.running) == 0 {
					p.release(s)
				}
				continue
			}
			if s.ticket == 0 {
				p.tickets++
				s.ticket, s.holding = p.tickets, true
				p.emit(Action{Verb: Claim, Slot: s.id, Ticket: s.ticket})
			}
			if !s.waiting {
				unclaimed--
			}
		}
	}
}

// rank orders slots for Plan.
func (s *slot) rank() int {
	switch {
	case s.ticket != 0:
		return 0
	case len(s.running) == 0:
		return 1
	default:
		return 2
	}
}

func (p *Planner) release(s *slot) {
	s.ticket, s.waiting, s.holding = 0, false, len(s.running) > 0
	p.emit(Action{Verb: Release, Slot: s.id})
}

// wants reports whether a grant of s would start something.
func (p *Planner) wants(s *slot, share share) bool {
	if p.halted || !s.open() {
		return false
	}
	if p.batchFor(s) >= 0 {
		return true
	}
	if len(s.running) == 0 {
		return p.fresh() > 0
	}
	return !p.draining(s) && p.fresh() > share.idle && p.load(s) < share.load
}

func (s *slot) open() bool {
	return len(s.running) == 0 || len(s.running) < s.capacity && !s.full && !s.isolated
}

// byCost reports whether the runs to come are known, so that their cost can be
// spread. Otherwise their number is.
func (p *Planner) byCost() bool { return p.opts.Source == nil && p.opts.Limit == 0 }

func (p *Planner) load(s *slot) (sum float64) {
	if !p.byCost() {
		return float64(len(s.running))
	}
	for _, r := range s.running {
		sum += r.Cost
	}
	return sum
}

// fits reports whether s has memory for r. An idle slot tries anything: only
// the device can say for certain that a run is too large.
func (s *slot) fits(r *run) bool {
	left := s.budget
	for _, other := range s.running {
		left -= other.Bytes
	}
	return len(s.running) == 0 || r.Bytes <= left
}

// share bounds what a busy slot takes, so that one large pack cannot leave
// other cards with little or nothing to do.
type share struct {
	load float64 // the work that each slot would hold if all were spread evenly
	idle int     // how many other slots have yet to get a run
}

// share is worked out for the slot that is being granted, if there is one.
func (p *Planner) share(granted *slot) share {
	total, slots, idle := float64(p.fresh()), 0, 0
	if p.byCost() {
		total = p.queue.cost
	}
	for _, s := range p.slots {
		if !s.retired && !s.waiting {
			total += p.load(s)
			slots++
			if len(s.running) == 0 && s != granted {
				idle++
			}
		}
	}
	return share{total / float64(max(slots, 1)), idle}
}

// batchFor returns the index of the first special batch that s may take, or -1.
func (p *Planner) batchFor(s *slot) int {
	return slices.IndexFunc(p.special, func(b *batch) bool {
		return len(s.running) == 0 || !b.alone && s.fits(b.runs[0]) && !p.draining(s)
	})
}

func (p *Planner) draining(s *slot) bool {
	return slices.ContainsFunc(p.special, func(b *batch) bool { return b.alone && b.home == s })
}

// Granted reports that a slot holds its cards, with freeBytes of memory for
// runs when idle (0 if unknown). An answer to a withdrawn claim is ignored.
func (p *Planner) Granted(id, ticket int, freeBytes int64) {
	s := p.slots[id]
	if s.ticket != ticket {
		return
	}
	s.ticket, s.waiting = 0, false
	if freeBytes > 0 {
		s.budget = freeBytes / 10 * 9 // the driver's own needs grow with the work
	}
	start := Action{Verb: Start, Slot: id}
	s.isolated = s.isolated && len(s.running) > 0
	var last *run
	for share := p.share(s); p.wants(s, share); {
		var runs []*run
		if i := p.batchFor(s); i >= 0 {
			b := p.special[i]
			p.special = slices.Delete(p.special, i, i+1)
			runs, start.Sync, s.isolated = b.runs, b.sync, b.alone
		} else if p.queue.size == 0 {
			if drawn, ok := p.opts.Source.Draw(); ok {
				p.Add(drawn)
			}
		} else if last = p.queue.peek(last); s.fits(last) {
			p.queue.remove(last)
			p.taken++
			runs = []*run{last}
		} else {
			s.full = true
		}
		for _, r := range runs {
			s.running[r.ID] = r
			start.Runs = append(start.Runs, r.ID)
		}
	}
	if len(start.Runs) > 0 {
		p.emit(start)
	}
}
