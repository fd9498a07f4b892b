package executor

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

const pumpBytes = 64 << 10

var pumpBuffers = sync.Pool{New: func() any { return new([pumpBytes]byte) }}

// pump copies one of a command's output streams to its log and its parser.
type pump struct {
	pipe *os.File
	done chan struct{}
}

// startPump also returns the pipe's end for the child.
func startPump(log io.Writer, parser io.WriteCloser) (*pump, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	p := &pump{pipe: r, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.copyTo(io.MultiWriter(log, parser)) // neither of them ever fails
		_ = errors.Join(parser.Close(), r.Close())
	}()
	return p, w, nil
}

func (p *pump) copyTo(w io.Writer) {
	buffer := pumpBuffers.Get().(*[pumpBytes]byte)
	defer pumpBuffers.Put(buffer)
	for {
		n, err := p.pipe.Read(buffer[:])
		_, _ = w.Write(buffer[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return
		}
	}
	// Take what the pipe holds, which is at most a megabyte, without waiting.
	raw, err := p.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for taken := 0; taken < 1<<20; {
			n, _ := syscall.Read(int(fd), buffer[:])
			if n <= 0 {
				return
			}
			_, _ = w.Write(buffer[:n])
			taken += n
		}
	})
}

// finish copies what has been written so far. It does not wait for the pipe to
// close, as a process that is not ours may have been handed it.
func (p *pump) finish() {
	_ = p.pipe.SetReadDeadline(time.Now()) // fails if it has closed already
	<-p.done
}
