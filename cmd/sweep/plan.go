package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/internal/param"
	"github.com/sweep/sweep/internal/status"
	"github.com/sweep/sweep/internal/term"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", ArgsUsage: "FILE", Usage: "check a sweep file and list its runs",
		Description: "Needs no device, database or data. Example:\n\n   sweep plan grid.yaml --json",
		Flags: append(fileFlags(),
			&cli.IntFlag{Name: "count", Usage: "list at most `N` runs", DefaultText: "all"},
			&cli.BoolFlag{Name: "json", Usage: "print a JSON object for each run"},
		),
		Action: planSweep,
	}
}

// plannedRun is a line of plan --json.
type plannedRun struct {
	ID     string          `json:"id"`
	Params json.RawMessage `json:"params"`
	Argv   []string        `json:"argv"`
}

func planSweep(c *cli.Context) error {
	sweep, err := loadSweep(c)
	if err != nil {
		return err
	}
	if c.IsSet("count") && c.Int("count") < 1 {
		return usage("--count must be 1 or more")
	}
	var digest string
	if data, err := loadData(sweep); errors.Is(err, fs.ErrNotExist) {
		warn(c, "%v; run ids depend on the data, so these are not final", err)
	} else if err != nil {
		return err
	} else {
		digest = data.Digest
	}
	out := bufio.NewWriter(c.App.Writer)
	encoder := jsonEncoder(out)
	listed := 0
	for params := range sweep.Runs() {
		id := sweep.RunID(digest, params)
		if c.Bool("json") {
			err = encoder.Encode(plannedRun{ID: id, Params: param.JSON(params), Argv: []string{}})
		} else {
			_, err = fmt.Fprintf(out, "%s  %s\n", id, term.Clean(status.Params(params, slices.Sorted(maps.Keys(params)))))
		}
		if err != nil {
			return err
		}
		if listed++; listed == c.Int("count") {
			break
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	tell(c, "%s: %s", sweep.Name, status.Count(sweep.Count(), "run"))
	return nil
}
