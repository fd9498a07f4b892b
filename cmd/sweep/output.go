package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/internal/term"
)

// tell prints one line of progress.
func tell(c *cli.Context, format string, args ...any) {
	fmt.Fprintln(c.App.ErrWriter, term.Clean(fmt.Sprintf(format, args...)))
}

func warn(c *cli.Context, format string, args ...any) { tell(c, "warning: "+format, args...) }

func printLines(w io.Writer, lines []string) error {
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func jsonEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
