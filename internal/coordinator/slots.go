package coordinator

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweep/sweep/executor"
	"github.com/sweep/sweep/internal/build"
	"github.com/sweep/sweep/internal/device"
	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/proc"
	"github.com/sweep/sweep/internal/wire"
	"github.com/sweep/sweep/planner"
)

// exitPatience is how long supervisors get to clean up before they are killed.
const exitPatience = 45 * time.Second

// slot is the devices that one supervisor serves.
type slot struct {
	number  int
	devices []device.Device
	peer    *executor.Peer // nil until the slot is first claimed
	host    string
	backend string
	running map[string]*run
	claimed bool
	waiting string // why its claim is held up
	retired *failure.Failure
}

func (c *coordinator) addSlots() {
	for _, devices := range c.Slots {
		number := c.planner.Join(planner.SlotInfo{CPU: devices[0].IsCPU()})
		c.slots = append(c.slots, &slot{number: number, devices: devices, running: map[string]*run{}})
	}
}

// device is the slot's value of attempts.device.
func (s *slot) device() string { return s.join(func(d device.Device) string { return d.ID }) }

func (s *slot) label() string { return s.join(device.Device.Label) }

func (s *slot) join(field func(device.Device) string) string {
	parts := make([]string, len(s.devices))
	for i, d := range s.devices {
		parts[i] = field(d)
	}
	return strings.Join(parts, ",")
}

// send drops the request if the supervisor has gone; gone has dealt with its work.
func (s *slot) send(req wire.Request) {
	if s.peer != nil {
		s.peer.Send(req)
	}
}

func (s *slot) release() {
	s.claimed, s.waiting = false, ""
	s.send(wire.Request{Release: true})
}

func (c *coordinator) claim(s *slot, ticket int) {
	s.claimed = true
	if s.peer == nil {
		setup := wire.Setup{Build: build.ID(), Devices: s.devices, Timeout: c.Sweep.Timeout, Grace: c.Sweep.Grace}
		c.work.setUp(&setup)
		var err error
		s.peer, err = executor.Launch(setup,
			func(e wire.Event) { c.inbox <- func() { c.handle(s, e) } },
			func(exit executor.Exit) { c.inbox <- func() { c.gone(s, exit) } })
		if err != nil {
			c.fault(s, failure.New(failure.HostLimit, "cannot start a supervisor: %v", err))
		}
	}
	s.send(wire.Request{Claim: ticket})
}

func (c *coordinator) handle(s *slot, e wire.Event) {
	switch {
	case e.Hello != nil:
		s.host = e.Hello.Host
	case e.Granted != nil:
		s.claimed, s.waiting, s.backend = false, "", e.Granted.Backend
		c.planner.Granted(s.number, e.Granted.Claim, e.Granted.FreeBytes)
	case e.Waiting != "" && s.claimed:
		c.printWait(s, e.Waiting)
		s.waiting = e.Waiting
		c.planner.Waiting(s.number)
	case e.Metrics != nil:
		c.logged(s.running[e.Metrics.Run], e.Metrics)
	case e.Ended != nil:
		c.ended(s, e.Ended)
	case e.Fault != nil:
		c.fault(s, e.Fault)
	}
}

func (c *coordinator) fault(s *slot, why *failure.Failure) {
	s.claimed, s.waiting = false, ""
	c.writer.Fault(s.device(), why)
	c.printFailure(s.label(), why)
	c.planner.Fault(s.number, why)
}

// gone deals with a supervisor that ended before it was told to.
func (c *coordinator) gone(s *slot, exit executor.Exit) {
	s.peer = nil
	proc.KillOrphans(proc.Any, exitPatience)
	if s.retired != nil && len(s.running) == 0 {
		return
	}
	if runs := slices.Sorted(maps.Keys(s.running)); len(runs) > 0 {
		c.ended(s, &wire.Ended{Runs: runs, Outcome: wire.Returned})
	}
	c.fault(s, failure.New(failure.Signal, "the supervisor %s", strings.TrimSuffix(exit.Status.String()+": "+exit.Output, ": ")))
}

func (c *coordinator) retire(s *slot, why *failure.Failure) {
	s.retired = why
	s.release()
	c.Screen.Printf("%s gets no more runs", s.label())
}

// closeSlots ends every supervisor, and whatever one leaves behind.
func (c *coordinator) closeSlots() {
	for _, s := range c.slots {
		if s.peer != nil {
			s.peer.Close()
		}
	}
	deadline := time.After(exitPatience)
	for _, s := range c.slots {
		for s.peer != nil {
			select {
			case <-c.inbox: // what comes now is of runs that are pending again
			case <-s.peer.Exited():
				s.peer = nil
			case <-deadline:
				deadline = time.After(0)
				s.peer.Kill()
				s.peer = nil
			}
		}
	}
	proc.KillOrphans(proc.Any, exitPatience)
}
