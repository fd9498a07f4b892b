// Package fakegpu gives tests a machine with simulated GPUs, through the fake
// NVML library in testdata/fakenvml. Only tests import it.
package fakegpu

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sweep/sweep/internal/atomicfile"
)

// NVML's numbers, for State.InitError and Card.Error.
const (
	NoPermission    = 4
	DriverNotLoaded = 9
	GPUIsLost       = 15
	VersionMismatch = 18
	UnknownError    = 999
)

// NVML's numbers, for Card.ComputeMode.
const (
	Prohibited       = 2
	ExclusiveProcess = 3
)

// State is what NVML reports about the machine.
type State struct {
	InitError   int
	Driver      string
	CUDAVersion int
	Cards       []Card
}

// Card is one simulated GPU.
type Card struct {
	UUID, Name   string
	Major, Minor int
	TotalBytes   int64 // 0 makes the query unsupported
	ComputeMode  int
	Error        int // what every call on the card returns
	MIG          bool
	Instances    []Instance // one with no UUID is an empty slot
}

// Instance is one MIG instance.
type Instance struct {
	UUID, Name string
	TotalBytes int64
}

// Machine is a simulated host. Its methods are safe for concurrent use.
type Machine struct {
	// LibDir holds libnvidia-ml.so.1. All machines share it; do not write there.
	LibDir string

	t     testing.TB
	dir   string
	mu    sync.Mutex
	state State
}

// New returns a machine with that many healthy 80 GiB cards of compute
// capability 9.0, whose UUIDs no other machine has.
func New(t testing.TB, cards int) *Machine {
	t.Helper()
	libDir, err := library()
	if err != nil {
		t.Fatalf("build the fake NVML: %v", err)
	}
	m := &Machine{LibDir: libDir, t: t, dir: t.TempDir()}
	m.Edit(func(s *State) {
		s.Driver, s.CUDAVersion = "550.54.15", 12040
		for i := range cards {
			h := sha256.Sum256(fmt.Append(nil, m.dir, i))
			s.Cards = append(s.Cards, Card{
				UUID: fmt.Sprintf("GPU-%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16]),
				Name: "NVIDIA Fake H100", Major: 9, TotalBytes: 80 << 30,
			})
		}
	})
	return m
}

// Env returns the NAME=value entries that put a new process on the machine,
// with a lock folder of its own. Leave CUDA_VISIBLE_DEVICES out of the rest.
func (m *Machine) Env() []string {
	path := m.LibDir
	if inherited := os.Getenv("LD_LIBRARY_PATH"); inherited != "" {
		path += ":" + inherited
	}
	return []string{
		"LD_LIBRARY_PATH=" + path,
		"FAKE_NVML_CONFIG=" + m.configFile(),
		"SWEEP_LOCK_DIR=" + filepath.Join(m.dir, "locks"),
	}
}

// UUID returns card i's UUID.
func (m *Machine) UUID(i int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state.Cards[i].UUID
}

// Edit changes the machine. Running processes see it at their next NVML call.
func (m *Machine) Edit(change func(*State)) {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.state)
	err := atomicfile.Write(m.configFile(), 0o644, func(w io.Writer) error {
		_, err := io.WriteString(w, m.state.config())
		return err
	})
	if err != nil {
		m.t.Error(err)
	}
}

// EditCard is Edit for card i.
func (m *Machine) EditCard(i int, change func(*Card)) {
	m.t.Helper()
	m.Edit(func(s *State) { change(&s.Cards[i]) })
}

func (m *Machine) configFile() string { return filepath.Join(m.dir, "nvml.txt") }

// config renders s in the format that nvml.c describes.
func (s *State) config() string {
	var b strings.Builder
	put := func(key string, value any) { fmt.Fprintln(&b, key, value) }
	identify := func(prefix, uuid, name string, totalBytes int64) {
		put(prefix+"uuid", uuid)
		put(prefix+"name", name)
		if totalBytes > 0 {
			put(prefix+"total_bytes", totalBytes)
		}
	}
	put("init_error", s.InitError)
	put("driver", s.Driver)
	put("cuda_version", s.CUDAVersion)
	put("cards", len(s.Cards))
	for i, c := range s.Cards {
		prefix := fmt.Sprintf("%d.", i)
		identify(prefix, c.UUID, c.Name, c.TotalBytes)
		put(prefix+"error", c.Error)
		put(prefix+"major", c.Major)
		put(prefix+"minor", c.Minor)
		put(prefix+"compute_mode", c.ComputeMode)
		if c.MIG {
			put(prefix+"mig", 1)
		}
		for j, instance := range c.Instances {
			if instance.UUID != "" {
				identify(fmt.Sprintf("%d.%d.", i, j), instance.UUID, instance.Name, instance.TotalBytes)
			}
		}
	}
	return b.String()
}
