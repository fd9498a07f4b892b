package planner

import "slices"

// Plan opens a claim on each slot that there is work for, and releases the rest.
func (p *Planner) Plan() {
	p.reviewCards()
	unclaimed, room, share := min(p.backlog(), p.spareRuns()), p.room(), p.share(nil)
	slots := slices.Clone(p.slots)
	slices.SortStableFunc(slots, func(a, b *slot) int { return a.rank() - b.rank() })
	for _, s := range slots {
		idle := len(s.running) == 0
		if unclaimed <= 0 || idle && room <= 0 || !p.wants(s, share) {
			if s.ticket != 0 || s.holding && idle {
				p.release(s)
			}
			continue
		}
		if s.ticket == 0 {
			p.tickets++
			s.ticket, s.holding = p.tickets, true
			p.emit(Action{Verb: Claim, Slot: s.id, Ticket: s.ticket})
		}
		if !s.waiting || s.absent() { // a cluster is not asked for more than there is work for
			unclaimed--
		}
		if !s.waiting && idle {
			room--
		}
	}
}

// rank orders slots for Plan. Open claims go first, so that they are kept. Then
// idle slots, so that runs spread over the cards before they share one, and of
// those the ones that are ready. A suspect comes after the others, so that it
// cannot keep the only place that MaxSlots allows. Last come those that have no
// card yet, so that no run waits for the scheduler while a card is free.
func (s *slot) rank() int {
	switch {
	case s.absent() && s.ticket != 0:
		return 5
	case s.absent():
		return 6
	case s.ticket != 0:
		return 0
	case len(s.running) > 0:
		return 4
	case s.suspicion >= s.threshold():
		return 3
	case s.holding:
		return 1
	}
	return 2
}

// room is how many idle slots may yet be put to work.
func (p *Planner) room() int {
	room := p.maxSlots()
	for _, s := range p.slots {
		if len(s.running) > 0 {
			room--
		}
	}
	return room
}

func (p *Planner) release(s *slot) {
	s.ticket, s.waiting, s.holding = 0, false, len(s.running) > 0
	p.emit(Action{Verb: Release, Slot: s.id})
}

// wants reports whether a grant of s would start something.
func (p *Planner) wants(s *slot, share share) bool {
	if p.halted || s.retired || !s.open() || p.spareRuns() <= 0 || p.paused(s) {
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
	room := p.room()
	if granted != nil && len(granted.running) == 0 {
		room--
	}
	return share{total / float64(max(min(slots, p.maxSlots()), 1)), max(min(idle, room), 0)}
}

// batchFor returns the index of the first special batch that s may take, or -1.
func (p *Planner) batchFor(s *slot) int {
	return slices.IndexFunc(p.special, func(b *batch) bool {
		return p.suits(b, s) && (len(s.running) == 0 || !b.alone && s.fits(b.runs[0]) && !p.draining(s))
	})
}

// suits applies a batch's wishes, each only while some slot can meet it.
func (p *Planner) suits(b *batch, s *slot) bool {
	r := b.runs[0]
	large := func(o *slot) bool { return o.Bytes >= r.needs }
	switch {
	case p.taken < b.after && p.fresh() > 0:
		return false
	case r.probing != nil && len(b.runs) == 1:
		return s.vouchesFor(r.probing)
	case !large(s) && p.anyUsable(large):
		return false
	case s == b.avoid && !s.CPU && p.maxSlots() > 1:
		return !p.anyUsable(func(o *slot) bool { return o != s && o.suspicion == 0 && large(o) })
	}
	return true
}

// anyUsable reports whether a slot that can be had meets a condition.
func (p *Planner) anyUsable(condition func(*slot) bool) bool {
	return slices.ContainsFunc(p.slots, func(s *slot) bool { return !s.retired && !s.blocked && !s.absent() && condition(s) })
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
	s.ticket, s.waiting, s.blocked, s.faults = 0, false, false, 0
	if len(s.running) == 0 && p.room() <= 0 {
		return
	}
	if freeBytes > 0 {
		s.budget = freeBytes / 10 * 9 // the driver's own needs grow with the work
	}
	start := Action{Verb: Start, Slot: id}
	if len(s.running) == 0 {
		s.isolated, s.sync = false, false
	}
	var last *run
	for share := p.share(s); p.wants(s, share); {
		var runs []*run
		if i := p.batchFor(s); i >= 0 {
			b := p.special[i]
			p.special = slices.Delete(p.special, i, i+1)
			runs, start.Sync, s.sync, s.isolated = b.runs, b.sync, b.sync, b.alone
		} else if p.queue.size == 0 {
			if drawn, ok := p.opts.Source.Draw(); ok {
				p.Add(drawn)
			}
		} else if last = p.queue.peek(last); s.fits(last) {
			p.queue.remove(last)
			if p.taken++; p.taken <= firstRuns {
				p.first = append(p.first, last)
			}
			runs = []*run{last}
		} else {
			s.full = true
		}
		for _, r := range runs {
			s.running[r.ID], r.shared = r, false
			p.running++
			start.Runs = append(start.Runs, r.ID)
		}
	}
	for _, r := range s.running {
		r.shared = r.shared || len(s.running) > 1
	}
	if len(start.Runs) > 0 {
		p.emit(start)
	}
}
