package planner

import (
	"fmt"
	"slices"
	"testing"
)

// bench plays the slots: each grants a claim at once, unless it is blocked.
type bench struct {
	*Planner
	t       *testing.T
	free    int64
	blocked map[int]bool
	open    map[int]int      // claims that blocked slots have yet to answer
	started map[int][]string // all runs that each slot was given
	seen    []Action
}

func newBench(t *testing.T, opts Options, slots, runs int) *bench {
	b := &bench{Planner: New(opts), t: t, blocked: map[int]bool{}, open: map[int]int{}, started: map[int][]string{}}
	for range slots {
		b.Join(SlotInfo{})
	}
	for i := range runs {
		b.Add(Run{ID: fmt.Sprint("r", i), Bytes: 100})
	}
	return b
}

func (b *bench) settle() {
	b.t.Helper()
	for range 1000 {
		b.Plan()
		actions := b.Actions()
		if len(actions) == 0 {
			return
		}
		b.seen = append(b.seen, actions...)
		for _, a := range actions {
			switch {
			case a.Verb == Claim && b.blocked[a.Slot]:
				b.open[a.Slot] = a.Ticket
				b.Waiting(a.Slot)
			case a.Verb == Claim:
				b.Granted(a.Slot, a.Ticket, b.free)
			case a.Verb == Start:
				b.started[a.Slot] = append(b.started[a.Slot], a.Runs...)
			}
		}
	}
	b.t.Fatal("the planner does not come to rest")
}

// expect settles, and checks all runs that each slot has been given.
func (b *bench) expect(want string) {
	b.t.Helper()
	b.settle()
	if got := fmt.Sprint(b.started); got != "map["+want+"]" {
		b.t.Fatalf("got %s, want map[%s]", got, want)
	}
}

func (b *bench) count(verb Verb) (n int) {
	for _, a := range b.seen {
		if a.Verb == verb {
			n++
		}
	}
	return n
}

func TestNextRunGoesToTheFirstFreeSlot(t *testing.T) {
	b := newBench(t, Options{RunsPerSlot: 1}, 2, 4)
	b.expect("0:[r0] 1:[r1]")
	b.Completed(1, "r1")
	b.expect("0:[r0] 1:[r1 r2]")
	b.Completed(1, "r2")
	b.expect("0:[r0] 1:[r1 r2 r3]")
	b.Completed(0, "r0")
	b.settle()
	if last := b.seen[len(b.seen)-1]; last.Verb != Release || last.Slot != 0 || b.Finished() {
		t.Fatalf("an idle slot keeps its card: %+v", last)
	}
	b.Completed(1, "r3")
	if !b.Finished() {
		t.Fatal("not finished")
	}
}

func TestOneRunClaimsOneCard(t *testing.T) {
	b := newBench(t, Options{Packs: true}, 8, 1)
	b.expect("0:[r0]")
	if n := b.count(Claim); n != 1 {
		t.Fatalf("%d claims", n)
	}
}

func TestPacksStarveNoSlot(t *testing.T) {
	newBench(t, Options{Packs: true}, 3, 6).expect("0:[r0 r1] 1:[r2 r3] 2:[r4 r5]")
	newBench(t, Options{Packs: true}, 4, 5).expect("0:[r0 r1] 1:[r2] 2:[r3] 3:[r4]")
}

func TestPacksFitMemoryAndRefill(t *testing.T) {
	b := newBench(t, Options{Packs: true}, 1, 5)
	b.free = 350
	b.expect("0:[r0 r1 r2]")
	b.Completed(0, "r1")
	b.expect("0:[r0 r1 r2 r3]")
}

func TestPacksKeepToOneShape(t *testing.T) {
	b := newBench(t, Options{Packs: true}, 2, 0)
	for _, id := range []string{"a1", "b1", "a2", "b2"} {
		b.Add(Run{ID: id, Shape: id[:1]})
	}
	b.expect("0:[a1 a2] 1:[b1 b2]")
}

func TestBlockedSlotsShareGoesToOthers(t *testing.T) {
	b := newBench(t, Options{Packs: true}, 2, 4)
	b.blocked[0] = true
	b.expect("1:[r0 r1 r2 r3]")
	b.Add(Run{ID: "late"})
	b.Granted(0, b.open[0], 0) // the answer to a claim that was withdrawn
	if slices.ContainsFunc(b.Actions(), func(a Action) bool { return a.Verb == Start }) {
		t.Fatal("a stale grant started a run")
	}
}
