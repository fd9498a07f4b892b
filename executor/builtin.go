package executor

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/proc"
	"github.com/sweep/sweep/internal/wire"
)

// builtin runs built-in networks, all in one trainer process.
type builtin struct {
	*supervisor
	trainer *Peer
	sync    bool
	terms   *wire.Granted    // set once the trainer is up
	cause   *failure.Failure // what the trainer said before it exited
}

// FindCUDATrainer returns the path of sweep-cuda, beside this program or on PATH.
func FindCUDATrainer() (string, error) {
	const name = "sweep-cuda"
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return "", failure.New(failure.NoDevice, "this machine has GPUs, but %s, which trains on them, is neither beside sweep nor on PATH", name).
		WithHint("build it with `make install CUDA_HOME=/path/to/cuda` (it needs the CUDA 12 or 13 headers), or train on the CPU with --devices cpu")
}

func (b *builtin) ready() *wire.Granted {
	if b.trainer != nil && b.sync && len(b.active) == 0 {
		b.rest() // it was slowed down to find a fault
	}
	if b.trainer == nil {
		b.launch(false)
	}
	return b.terms
}

func (b *builtin) start(start *wire.Start) {
	if start.Sync != b.sync {
		b.rest()
	}
	if b.trainer == nil {
		b.launch(start.Sync)
	}
	if b.trainer != nil {
		b.trainer.Send(wire.Request{Start: start})
	}
}

func (b *builtin) stop(run string) { b.trainer.Send(wire.Request{Stop: &wire.Stop{Run: run}}) }

// poll ends the trainer if a run is overdue: it hears requests only between epochs.
func (b *builtin) poll() {
	if !slices.ContainsFunc(slices.Collect(maps.Values(b.active)), b.overdue) {
		return
	}
	b.rest()
	for run, a := range b.active {
		if !a.stopped.IsZero() {
			b.end(&wire.Ended{Runs: []string{run}, Outcome: wire.Stopped})
		}
	}
	b.endAll(wire.Returned, nil)
}

func (b *builtin) rest() {
	if t := b.trainer; t != nil {
		b.trainer, b.terms, b.cause = nil, nil, nil
		t.Kill() // it holds nothing that is not yet stored
		t.child.Wait(killPatience)
	}
}

func (b *builtin) launch(sync bool) {
	env := inherited()
	env["CUDA_VISIBLE_DEVICES"] = b.cards.visible(false)
	find := FindCUDATrainer
	if b.cards.cpu() {
		find, env["GOMAXPROCS"] = os.Executable, "2" // one to train, one to listen
	}
	path, err := find()
	if err == nil {
		setup := b.setup
		setup.Sync, b.sync = sync, sync
		var t *Peer
		// A trainer that was put to rest may still have events on their way.
		ifCurrent := func(work func()) {
			b.post(func() {
				if b.trainer == t {
					work()
				}
			})
		}
		options := proc.Options{Path: path, Argv: []string{path, wire.TrainCommand}, Env: env.list(), Files: b.cards.files()}
		t, err = startPeer(options, setup,
			func(e wire.Event) { ifCurrent(func() { b.handle(e) }) },
			func(exit Exit) { ifCurrent(func() { b.gone(exit) }) })
		b.trainer = t
	}
	if err != nil {
		b.cannotStart(failure.From(err, failure.HostLimit))
	}
}

func (b *builtin) handle(e wire.Event) {
	switch {
	case e.Granted != nil:
		b.terms = e.Granted
	case e.Fault != nil:
		b.cause = e.Fault
	case e.Ended != nil:
		b.end(e.Ended)
	case e.Metrics != nil:
		b.emit(e)
	}
}

func (b *builtin) gone(exit Exit) {
	why, wasUp := b.cause, b.terms != nil
	if why == nil {
		why = explainExit(exit)
	}
	b.trainer, b.terms, b.cause = nil, nil, nil
	if wasUp {
		b.endAll(wire.Crashed, why)
	} else {
		b.cannotStart(why)
	}
}

func (b *builtin) cannotStart(why *failure.Failure) {
	b.fault(why)
	b.endAll(wire.Returned, nil)
}

func (b *builtin) endAll(outcome wire.Outcome, why *failure.Failure) {
	b.end(&wire.Ended{Runs: slices.Sorted(maps.Keys(b.active)), Outcome: outcome, Failure: why})
}

// explainExit names the cause of death of a trainer that could not report one.
func explainExit(exit Exit) *failure.Failure {
	if f := failure.AtStartUp(exit.Output); f != nil {
		return f
	}
	if exit.Status.Signal == syscall.SIGKILL || exit.Status.Signal != 0 && exit.Output == "" {
		return failure.New(failure.Signal, "the trainer %s", exit.Status)
	}
	return failure.New(failure.Exit, "the trainer %s: %s", exit.Status, exit.Output).
		WithHint("this may be a bug in sweep; please report it with this message")
}
