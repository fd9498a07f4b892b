package wire

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
)

// Float is a metric's value. JSON has no NaN or infinity, so they travel as text.
type Float float64

// MarshalJSON implements json.Marshaler.
func (f Float) MarshalJSON() ([]byte, error) {
	text := strconv.FormatFloat(float64(f), 'g', -1, 64)
	if !f.Finite() {
		text = `"` + text + `"`
	}
	return []byte(text), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Float) UnmarshalJSON(b []byte) error {
	v, err := strconv.ParseFloat(strings.Trim(string(b), `"`), 64)
	*f = Float(v)
	return err
}

// Finite reports whether f is neither NaN nor infinite.
func (f Float) Finite() bool {
	return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0)
}

// Read calls handle with each message until r ends. Lines that are no message,
// such as a library's complaints or one cut short by a kill, go to other.
func Read[T any](r io.Reader, other io.Writer, handle func(T)) {
	lines := bufio.NewReaderSize(r, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		var message T
		if json.Unmarshal(line, &message) == nil {
			handle(message)
		} else {
			_, _ = other.Write(line)
		}
		if err != nil {
			return
		}
	}
}

// Requests returns the requests that arrive on r, and is closed when r ends.
func Requests(r io.Reader) <-chan Request {
	requests := make(chan Request, 256)
	go func() {
		defer close(requests)
		Read(r, io.Discard, func(req Request) { requests <- req })
	}()
	return requests
}

// Outbox sends requests without ever blocking its caller, so a parent cannot
// deadlock with a child that is itself blocked on writing events.
type Outbox struct {
	w       io.WriteCloser
	mu      sync.Mutex
	queue   []Request
	sending bool
}

// NewOutbox returns an outbox that writes to w.
func NewOutbox(w io.WriteCloser) *Outbox { return &Outbox{w: w} }

// Send queues a request. It is lost if the child has died, which the parent
// learns from the child's exit.
func (o *Outbox) Send(req Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = append(o.queue, req)
	if !o.sending {
		o.sending = true
		go o.drain()
	}
}

func (o *Outbox) drain() {
	encoder := json.NewEncoder(o.w)
	for {
		o.mu.Lock()
		queue := o.queue
		o.queue, o.sending = nil, len(queue) > 0
		o.mu.Unlock()
		if len(queue) == 0 {
			return
		}
		for _, req := range queue {
			_ = encoder.Encode(req)
		}
	}
}

// Close closes the child's input, dropping what has not been sent.
func (o *Outbox) Close() { _ = o.w.Close() }
