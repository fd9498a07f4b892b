package executor

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/sweep/sweep/internal/build"
	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/proc"
	"github.com/sweep/sweep/internal/wire"
)

// tick is how often a supervisor looks at what it cannot wait on.
const tick = 100 * time.Millisecond

// runner runs one kind of job. Its methods are called on the supervisor's goroutine.
type runner interface {
	// ready returns the terms of a grant, or nil while it is still starting up.
	ready() *wire.Granted
	start(*wire.Start)
	// stop asks a run to end, and forces it to once the grace period is over.
	stop(run string)
	// poll is called on every tick.
	poll()
	// rest ends every process that it has.
	rest()
}

// supervisor is the state of one slot. One goroutine owns it; others hand that
// goroutine their work through post.
type supervisor struct {
	setup  wire.Setup
	outMu  sync.Mutex
	out    *json.Encoder
	inbox  chan func()
	cards  *cards
	runner runner
	active map[string]*attempt

	claim   int    // the open claim, or 0
	waiting string // the last reason given for holding it up
	wanted  bool   // claimed since the last release
}

type attempt struct {
	job      wire.Job
	started  time.Time
	stopped  time.Time // when it was told to end
	timedOut bool
}

// Supervise serves one slot until in closes, and then kills all its descendants.
func Supervise(in io.Reader, out io.Writer) error {
	if err := proc.Adopt(); err != nil {
		return err
	}
	// SIGPIPE is caught so that a dead coordinator cannot end this process
	// before it has cleaned up.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	requests := wire.Requests(in)
	first := <-requests
	if first.Setup == nil {
		return errors.New("this subcommand is started by `sweep run`, not by hand")
	}
	s := &supervisor{
		setup: *first.Setup, out: json.NewEncoder(out), inbox: make(chan func(), 64),
		cards: &cards{devices: first.Setup.Devices}, active: map[string]*attempt{},
	}
	if !build.Same(s.setup.Build, build.ID()) {
		s.fault(failure.New(failure.Exit, "the coordinator is build %s, but its supervisor is build %s", s.setup.Build, build.ID()).
			WithHint("sweep was replaced while it ran; run the file again"))
		return nil
	}
	s.runner = &builtin{supervisor: s}
	if s.setup.Commands != nil {
		commands, err := newCommands(s)
		if err != nil {
			s.fault(failure.From(err, failure.HostLimit))
			return nil
		}
		s.runner = commands
	}
	host, _ := os.Hostname()
	s.emit(wire.Event{Hello: &wire.Hello{Host: host}})
	s.loop(requests, signals)
	s.runner.rest()
	proc.KillOrphans(proc.Any, killPatience)
	return nil
}

func (s *supervisor) loop(requests <-chan wire.Request, signals <-chan os.Signal) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case req, open := <-requests:
			if !open {
				return
			}
			s.handle(req)
		case work := <-s.inbox:
			work()
		case <-ticker.C:
			s.enforceTimeout()
			s.runner.poll()
		case <-signals:
			return
		}
		s.advance()
	}
}

func (s *supervisor) post(work func()) { s.inbox <- work }

// emit may be called from any goroutine. It ignores errors: without a
// coordinator, the input closes too.
func (s *supervisor) emit(e wire.Event) {
	s.outMu.Lock()
	defer s.outMu.Unlock()
	_ = s.out.Encode(e)
}

func (s *supervisor) handle(req wire.Request) {
	switch {
	case req.Claim != 0:
		s.claim, s.waiting, s.wanted = req.Claim, "", true
	case req.Release:
		s.claim, s.wanted = 0, false
	case req.Start != nil:
		for _, job := range req.Start.Jobs {
			s.active[job.Run] = &attempt{job: job, started: time.Now()}
		}
		s.runner.start(req.Start)
	case req.Stop != nil && s.active[req.Stop.Run] != nil:
		s.stop(s.active[req.Stop.Run])
	}
}

func (s *supervisor) stop(a *attempt) {
	if a.stopped.IsZero() {
		a.stopped = time.Now()
		s.runner.stop(a.job.Run)
	}
}

func (s *supervisor) enforceTimeout() {
	for _, a := range s.active {
		if s.setup.Timeout > 0 && a.stopped.IsZero() && time.Since(a.started) >= s.setup.Timeout {
			a.timedOut = true
			s.stop(a)
		}
	}
}

// overdue reports whether a was told to end and has used up its grace period.
func (s *supervisor) overdue(a *attempt) bool {
	return !a.stopped.IsZero() && time.Since(a.stopped) >= s.setup.Grace
}

// advance frees the cards when they are not wanted, and grants a claim when it can.
func (s *supervisor) advance() {
	if !s.wanted && len(s.active) == 0 {
		s.rest()
	}
	if s.claim == 0 {
		return
	}
	reason, err := s.cards.acquire()
	switch {
	case err != nil:
		s.fault(failure.From(err, failure.HostLimit))
	case reason != "":
		s.wait(reason)
	default:
		if grant := s.runner.ready(); grant != nil {
			grant.Claim, s.claim = s.claim, 0
			s.emit(wire.Event{Granted: grant})
		}
	}
}

func (s *supervisor) rest() {
	s.runner.rest()
	s.cards.release()
}

func (s *supervisor) wait(reason string) {
	if reason != s.waiting {
		s.waiting = reason
		s.emit(wire.Event{Waiting: reason})
	}
}

func (s *supervisor) fault(f *failure.Failure) {
	s.claim, s.wanted = 0, false
	s.emit(wire.Event{Fault: f})
}

// end closes attempts.
func (s *supervisor) end(e *wire.Ended) {
	for _, run := range e.Runs {
		if e.Outcome == wire.Stopped && s.active[run].timedOut {
			e.Outcome, e.Failure = wire.Failed, failure.New(failure.Timeout, "it ran for longer than its timeout of %s", s.setup.Timeout)
		}
		delete(s.active, run)
	}
	if len(e.Runs) > 0 {
		s.emit(wire.Event{Ended: e})
	}
}
