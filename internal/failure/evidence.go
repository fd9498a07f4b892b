package failure

import (
	"bytes"
	"strings"

	"github.com/sweep/sweep/internal/proc"
)

// Evidence gathers what a user's program printed about its own failure.
type Evidence struct {
	last []byte
}

// Add takes the next line of output.
func (e *Evidence) Add(line []byte) {
	if line = bytes.TrimSpace(line); len(line) > 0 {
		e.last = append(e.last[:0], line[:min(len(line), maxQuote)]...)
	}
}

const maxQuote = 500

// Explain returns the failure of a program that did not exit with code 0.
func (e *Evidence) Explain(status proc.Status) *Failure {
	if status.Signal != 0 {
		return New(Signal, "it %s", status)
	}
	return New(Exit, "%s", strings.TrimSuffix("it "+status.String()+": "+strings.ToValidUTF8(string(e.last), "?"), ": "))
}
