//go:build cuda

package gpuops

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// laneMembers is the most members that one launch serves. A larger pack
	// is split over streams, so that one part's small kernels run beside
	// another's large ones.
	laneMembers = 8
	// maxStreams is the most lanes that run at once.
	maxStreams = 16
	// graphSteps is the number of steps in a graph: enough to hide the cost of
	// launching it, and few enough to build it in a moment.
	graphSteps = 16
	// fewBlocks is how many blocks, over all members, leave a card nearly idle.
	fewBlocks = 32
)

// seat is what a lane's launches depend on, besides its program.
type seat struct {
	size  int // its members
	crowd int // the members of all lanes, as far as it matters
	// haste is 0 for the lanes with the fewest launches, and 1 or 2 for those with
	// twice or four times as many, which would otherwise end long after them.
	haste int
}

// lane runs a program for part of a pack, on one stream. Its graphs refer to
// its device memory and not to any member, so they serve whichever come next.
type lane struct {
	backend *cudaBackend
	program *cudaProgram
	table   devicePtr // laneMembers memberArgs
	cursors devicePtr // an int32 for each pass: the steps that its graph has made
	graphs  []graph   // for each pass; nil where there is none
	seat              // that the graphs were made for

	// During a call of run:
	members    []*Member
	stream     stream
	pass, step int // what to queue next
	queued     int // steps, over all passes
	total      int
}

func (b *cudaBackend) run(packs []Pack) error {
	// All that can run out of memory comes before the first launch.
	lanes, err := b.prepareLanes(packs)
	if err != nil {
		return err
	}
	// A launch blocks while the driver's queue is full, so the lane that is
	// furthest behind goes next and no stream runs dry.
	for waiting := slices.Clone(lanes); ; {
		waiting = slices.DeleteFunc(waiting, func(l *lane) bool { return l.queued == l.total })
		if len(waiting) == 0 {
			break
		}
		next := slices.MinFunc(waiting, func(x, y *lane) int { return cmp.Compare(x.queued*y.total, y.queued*x.total) })
		if err := next.queueNext(); err != nil {
			return err
		}
	}
	if err := b.synchronize("cuCtxSynchronize"); err != nil {
		return err
	}
	for _, l := range lanes {
		if err := l.collect(); err != nil {
			return err
		}
	}
	return nil
}

func (b *cudaBackend) prepareLanes(packs []Pack) ([]*lane, error) {
	var lanes []*lane
	used, crowd, fewest := map[*cudaProgram]int{}, 0, math.MaxInt
	for _, pack := range packs {
		crowd = min(crowd+len(pack.Members), fewBlocks+1)
		fewest = min(fewest, b.programs[pack.Program].launches)
	}
	for _, pack := range packs {
		p := b.programs[pack.Program]
		haste := min(2, int(math.Round(math.Log2(float64(1+p.launches)/float64(1+fewest)))))
		for n, i := tiles(len(pack.Members), laneMembers), 0; i < n; i++ {
			if used[p] == len(p.lanes) {
				p.lanes = append(p.lanes, &lane{backend: b, program: p, graphs: make([]graph, len(p.passes))})
			}
			l := p.lanes[used[p]]
			used[p]++
			s, err := b.stream(len(lanes) % maxStreams)
			if err != nil {
				return nil, err
			}
			members := pack.Members[i*len(pack.Members)/n : (i+1)*len(pack.Members)/n]
			if err := l.prepare(members, seat{len(members), crowd, haste}, s); err != nil {
				return nil, err
			}
			lanes = append(lanes, l)
		}
	}
	return lanes, nil
}

func (b *cudaBackend) stream(i int) (stream, error) {
	for len(b.streams) <= i {
		s, err := b.newStream()
		if err != nil {
			return s, err
		}
		b.streams = append(b.streams, s)
	}
	return b.streams[i], nil
}

// prepare writes the members' table and builds any graphs that are missing.
func (l *lane) prepare(members []*Member, at seat, s stream) (err error) {
	b := l.backend
	l.members, l.stream = members, s
	l.pass, l.step, l.queued, l.total = 0, 0, 0, 0

	table := make([]memberArgs, laneMembers)
	for i, m := range members {
		table[i] = memberArgs{
			Arena: m.Arena.block.(cudaBlock).base, Seed: m.Seed, Epoch: int64(m.Epoch), Steps: m.Steps,
			Optimizer: m.Optimizer, Dropout: m.Dropout,
		}
	}
	cursorBytes := 4 * int64(max(1, len(l.program.passes)))
	if l.table == 0 {
		if l.table, err = b.malloc(sizeOf(table) + cursorBytes); err != nil {
			return err
		}
		l.cursors = l.table + devicePtr(sizeOf(table))
	}
	if err := toDevice(&b.driver, l.table, table); err != nil {
		return err
	}
	if err := b.zero(l.cursors, cursorBytes); err != nil {
		return err
	}

	if l.seat != at {
		l.dropGraphs()
		l.seat = at
	}
	for i, pass := range l.program.passes {
		l.total += pass.steps
		if l.graphs[i] == nil && pass.steps >= graphSteps && !b.options.Sync {
			if l.graphs[i], err = b.capture(s, func() error { return l.recordGraph(i) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lane) recordGraph(pass int) error {
	for offset := range graphSteps {
		if err := l.launchStep(pass, offset); err != nil {
			return err
		}
	}
	return l.backend.launch(l.program.advance, 1, l.stream, l.urgency(l.program.advance), [4]uint64{0, 0, l.cursor(pass), graphSteps})
}

// urgency lets the short kernels pass the updates, which are bound by memory.
// In order of arrival, all lanes would soon be at the same kernel, with the
// memory idle during the short ones.
func (l *lane) urgency(k kernel) int {
	if strings.HasPrefix(k.name, LinearUpdate{}.name()) {
		return 2 * l.haste
	}
	return 2*l.haste + 1
}

func (l *lane) cursor(pass int) uint64 { return uint64(l.cursors) + 4*uint64(pass) }

// launchStep queues the step that is offset steps past the pass's cursor.
func (l *lane) launchStep(pass, offset int) error {
	b := l.backend
	for _, k := range l.program.passes[pass].kernels {
		if k.idle != nil && k.blocks*l.crowd <= fewBlocks {
			k = *k.idle
		}
		args := [4]uint64{uint64(l.program.args) + uint64(k.argsAt), uint64(l.table), l.cursor(pass), uint64(offset)}
		if err := b.launch(k, l.size, l.stream, l.urgency(k), args); err != nil {
			return err
		}
		if b.options.Sync {
			if err := b.synchronize(k.name); err != nil {
				return err
			}
		}
	}
	return nil
}

// queueNext queues a graph of steps, or a single step where no graph fits.
func (l *lane) queueNext() (err error) {
	steps, g, n := l.program.passes[l.pass].steps, l.graphs[l.pass], 1
	switch {
	case g == nil:
		err = l.launchStep(l.pass, l.step)
	case steps-l.step < graphSteps:
		err = l.launchStep(l.pass, l.step%graphSteps)
	default:
		err, n = l.backend.replay(g, l.stream), graphSteps
	}
	l.queued += n
	if l.step += n; l.step == steps {
		l.pass, l.step = l.pass+1, 0
	}
	return err
}

// collect reads back the members' tallies and faults.
func (l *lane) collect() error {
	table := make([]memberArgs, len(l.members))
	if err := toHost(&l.backend.driver, table, l.table); err != nil {
		return err
	}
	for i, m := range table {
		switch f := m.Fault; f.Kind {
		case faultNone:
			l.members[i].Tallies = m.Tallies
		case faultRow:
			return badRow(l.program.opNames[f.Op], int(f.Index), int(f.Size))
		case faultToken:
			return badToken(l.program.opNames[f.Op], int(f.Index), int(f.Size))
		case faultLabel:
			return badLabel(l.program.opNames[f.Op], int(f.Index), int(f.Size))
		}
	}
	return nil
}

func (l *lane) dropGraphs() {
	for _, g := range l.graphs {
		l.backend.freeGraph(g)
	}
	clear(l.graphs)
}

func (l *lane) release() {
	l.dropGraphs()
	l.backend.free(l.table)
}
