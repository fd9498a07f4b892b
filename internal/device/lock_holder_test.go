package device

import (
	"os"
	"os/exec"
	"testing"
)

func TestLockHolder(t *testing.T) {
	tempLockDir(t)
	holder := func(want int) {
		t.Helper()
		if h, ok := LockHolder("GPU-a"); h.PID != want || ok != (want != 0) || ok != (h.Name != "") {
			t.Errorf("got %v, %v; want pid %d", h, ok, want)
		}
	}
	holder(0)
	lock, err := TryLock("GPU-a")
	must(t, err)
	holder(os.Getpid())
	lock.Release()
	holder(0)

	// The process that takes the lock ends, and its heir lives on.
	file, err := os.Open(lockPath("GPU-a"))
	must(t, err)
	taker, heir := exec.Command("flock", "3"), exec.Command("sleep", "600")
	taker.ExtraFiles, heir.ExtraFiles = []*os.File{file}, []*os.File{file}
	must(t, taker.Run())
	must(t, heir.Start())
	defer func() { _, _ = heir.Process.Kill(), heir.Wait() }()
	must(t, file.Close())
	holder(heir.Process.Pid)
}
