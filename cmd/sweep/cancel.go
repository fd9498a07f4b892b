package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/results"
)

func cancelCommand() *cli.Command {
	return &cli.Command{
		Name: "cancel", ArgsUsage: "RUN|SWEEP", Usage: "cancel a run, or all of a sweep's runs that have not ended",
		Description: "`sweep run --retry-failed` takes cancelled runs up again. Examples:\n\n" +
			"   sweep cancel 3fb9\n" +
			"   sweep cancel digits",
		Flags:  []cli.Flag{dbFlag()},
		Action: cancel,
	}
}

func cancel(c *cli.Context) error {
	if err := arguments(c, 1, 1); err != nil {
		return err
	}
	sweep, run, err := findTarget(dbPath(c), c.Args().First())
	if err != nil {
		return err
	}
	if run.ID != "" && run.State != results.Pending && run.State != results.Running {
		tell(c, "run %s is already %s", run.ID, run.State)
		return nil
	}
	db, err := openForWriting(c)
	if err != nil {
		return err
	}
	defer db.Close()
	if run.ID == "" {
		if err := withdraw(db, sweep); err != nil {
			return err
		}
	}
	if err := db.Cancel(sweep, run.ID); err != nil {
		return err
	}
	if run.ID != "" {
		tell(c, "cancelled run %s of %s", run.ID, sweep)
	} else {
		tell(c, "cancelled %s", sweep)
	}
	return nil
}

// findTarget takes name for a sweep's if there is one, and else for a run's.
func findTarget(path, name string) (sweep string, run results.Run, err error) {
	db, err := results.Open(path)
	if err != nil {
		return "", run, err
	}
	defer db.Close()
	if sweeps, err := db.Sweeps(); err != nil || slices.Contains(sweeps, name) {
		return name, run, err
	}
	run, err = db.Run(name)
	return run.Sweep, run, err
}
