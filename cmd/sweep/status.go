package main

import (
	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/internal/status"
	"github.com/sweep/sweep/internal/term"
	"github.com/sweep/sweep/results"
)

// bestRuns is how many runs a summary ranks.
const bestRuns = 5

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", ArgsUsage: "[SWEEP]", Usage: "show progress, devices, the best runs and failures",
		Description: "Changes nothing, and works while a sweep runs. Example:\n\n   sweep status digits",
		Flags:       []cli.Flag{dbFlag(), &cli.BoolFlag{Name: "json", Usage: "print one JSON object"}},
		Action:      showStatus,
	}
}

func showStatus(c *cli.Context) error {
	if err := arguments(c, 0, 1); err != nil {
		return err
	}
	db, err := results.Open(dbPath(c))
	if err != nil {
		return err
	}
	defer db.Close()
	names := c.Args().Slice()
	if len(names) == 0 {
		if names, err = db.Sweeps(); err != nil {
			return err
		}
	}
	summaries := make([]*results.Summary, len(names))
	for i, name := range names {
		if summaries[i], err = db.Summary(name, bestRuns); err != nil {
			return err
		}
	}
	if c.Bool("json") {
		return jsonEncoder(c.App.Writer).Encode(map[string]any{"sweeps": summaries})
	}
	var lines []string
	for i, summary := range summaries {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, status.Lines(term.NewScreen(c.App.Writer), summary)...)
	}
	return printLines(c.App.Writer, lines)
}
