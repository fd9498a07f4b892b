package device

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func tempLockDir(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "locks")
	t.Setenv("SWEEP_LOCK_DIR", dir)
	return dir
}

func free(t *testing.T, id string) bool {
	t.Helper()
	l, err := TryLock(id)
	must(t, err)
	l.Release()
	return l != nil
}

func TestOneOfManyGetsTheLock(t *testing.T) {
	tempLockDir(t)
	var winners atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			l, err := TryLock("MIG-GPU-a/1/0")
			if err != nil {
				t.Error(err)
			}
			if l != nil {
				winners.Add(1)
				t.Cleanup(l.Release)
			}
		})
	}
	wg.Wait()
	if winners.Load() != 1 || !free(t, "GPU-b") {
		t.Errorf("%d holders; another card free: %t", winners.Load(), free(t, "GPU-b"))
	}
}

func TestChildKeepsTheLock(t *testing.T) {
	tempLockDir(t)
	l, err := TryLock("GPU-a")
	must(t, err)
	child := exec.Command("cat")
	child.ExtraFiles = []*os.File{l.File()}
	stdin, err := child.StdinPipe()
	must(t, err)
	must(t, child.Start())
	l.Release()
	if free(t, "GPU-a") {
		t.Error("the card is free while a child lives")
	}
	must(t, stdin.Close())
	must(t, child.Wait())
	if !free(t, "GPU-a") {
		t.Error("the card is taken after the child ended")
	}
}

func TestEntryIsOpenToOtherUsersAndStays(t *testing.T) {
	dir := tempLockDir(t)
	defer syscall.Umask(syscall.Umask(0o077))
	free(t, "GPU-a")
	for path, want := range map[string]fs.FileMode{
		dir:                                    fs.ModeDir | fs.ModeSticky | 0o777,
		filepath.Join(dir, "sweep-GPU-a.lock"): 0o444,
	} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode() != want {
			t.Errorf("%s has mode %v; want %v", path, info.Mode(), want)
		}
	}
}

func TestLinkIsNotFollowed(t *testing.T) {
	dir := tempLockDir(t)
	free(t, "GPU-a")
	must(t, os.Symlink("sweep-GPU-a.lock", filepath.Join(dir, "sweep-GPU-b.lock")))
	_, err := TryLock("GPU-b")
	expect(t, outcome(Selection{}, err), "host_limit: *is a symbolic link*SWEEP_LOCK_DIR*")
}

func TestDefaultLockDirIsOneThatAllCanWrite(t *testing.T) {
	t.Setenv("SWEEP_LOCK_DIR", "")
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, "run/lock"), 0o755))
	expect(t, lockDir(root), filepath.Join(root, "tmp"))
	must(t, os.Chmod(filepath.Join(root, "run/lock"), 0o777|fs.ModeSticky))
	expect(t, lockDir(root), filepath.Join(root, "run/lock"))
}
