// Package status puts a sweep's summary into words and tables.
package status

import (
	"fmt"
	"strings"
	"time"

	"github.com/sweep/sweep/internal/param"
	"github.com/sweep/sweep/internal/term"
	"github.com/sweep/sweep/results"
)

// Lines renders a summary. Users' text in it is safe to print.
func Lines(screen *term.Screen, s *results.Summary) []string {
	lines := []string{headline(screen, s)}
	if s.Halt != "" {
		lines = append(lines, "stopped short: "+term.Clean(s.Halt))
	}
	for _, warning := range warnings(s) {
		lines = append(lines, screen.Paint(term.Yellow, "warning: "+term.Clean(warning)))
	}
	section := func(title string, body []string) {
		if len(body) > 0 {
			lines = append(lines, "", screen.Paint(term.Bold, title))
			for _, line := range body {
				lines = append(lines, "  "+line)
			}
		}
	}
	section("Devices", devices(s))
	section("Best runs", best(s))
	section("Failures", failures(s))
	return lines
}

func headline(screen *term.Screen, s *results.Summary) string {
	state := s.State
	switch {
	case s.SecondsLeft != nil:
		state += ", " + term.Duration(time.Duration(*s.SecondsLeft)*time.Second) + " left"
	case s.State == "dead":
		state = fmt.Sprintf("its coordinator (process %d on %s) is dead; run the file again to go on", s.PID, term.Clean(s.Host))
	case s.State == "unfinished" && s.Halt == "":
		state += "; run the file again to go on"
	}
	counts := Count(s.Total, "run")
	if s.Total > 0 {
		counts += " (" + States(s.Counts) + ")"
	}
	return fmt.Sprintf("%s: %s, %s", screen.Paint(term.Bold, term.Clean(s.Name)), counts, state)
}

func warnings(s *results.Summary) []string {
	var all []string
	if s.Unmeasured > 0 {
		all = append(all, fmt.Sprintf("%s ended without logging %s", Count(s.Unmeasured, "run"), s.Metric))
	}
	if len(s.Versions) > 1 {
		var parts []string
		for _, v := range s.Versions {
			parts = append(parts, fmt.Sprintf("%s from %s", Count(v.Runs, "run"), ShortID(v.Code)))
		}
		all = append(all, fmt.Sprintf("this sweep mixes %d versions of the code (%s); --rerun runs everything again",
			len(parts), strings.Join(parts, ", ")))
	}
	return all
}

func devices(s *results.Summary) []string {
	var rows [][]string
	for _, d := range s.Devices {
		rows = append(rows, []string{d.Label, d.Activity})
	}
	return term.Table(nil, rows)
}

func best(s *results.Summary) []string {
	if len(s.Best) == 0 {
		return nil
	}
	var rows [][]string
	for _, r := range s.Best {
		params, _ := param.ParseJSON(r.Params) // a damaged row shows empty cells
		rows = append(rows, append([]string{ShortID(r.ID), Number(r.Score)}, Cells(params, s.Varying)...))
	}
	return term.Table(append([]string{"run", s.Metric}, s.Varying...), rows)
}

// Cells is a table row of the named parameters.
func Cells(params param.Set, names []string) []string {
	cells := make([]string, len(names))
	for i, name := range names {
		if v, ok := param.Lookup(params, name); ok {
			cells[i] = Value(v)
		}
	}
	return cells
}

func failures(s *results.Summary) []string {
	var lines []string
	for _, g := range s.Failures {
		cause, where := g.Kind, g.Device
		if g.Op != "" {
			cause += " in " + g.Op
		}
		if g.Warning {
			cause = "warning of " + cause
		}
		if g.Run != "" {
			where = "run " + ShortID(g.Run)
		}
		if where != "" {
			cause += " (first: " + where + ")"
		}
		lines = append(lines, term.Clean(fmt.Sprintf("%d× %s: %s", g.Count, cause, g.Message)))
		if g.Hint != "" {
			lines = append(lines, "   hint: "+term.Clean(g.Hint))
		}
	}
	return lines
}
