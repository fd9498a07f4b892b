package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/internal/coordinator"
	"github.com/sweep/sweep/internal/device"
	"github.com/sweep/sweep/internal/program"
	"github.com/sweep/sweep/internal/status"
	"github.com/sweep/sweep/internal/term"
	"github.com/sweep/sweep/results"
	"github.com/sweep/sweep/spec"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: fileAndCommand, Usage: "do the runs of a sweep file that are still missing",
		Description: "Examples:\n\n" +
			"   sweep run grid.yaml --devices 0,2 --set epochs=5\n" +
			"   sweep run wandb-sweep.yaml --count 20 -- python train.py",
		Flags: append(fileFlags(), dbFlag(),
			&cli.StringFlag{Name: "devices", Value: "auto", Usage: "`WHICH`: auto, cpu, cpu:N, or GPUs by nvidia-smi's index or UUID, joined by commas"},
			&cli.BoolFlag{Name: "rerun", Usage: "run everything again, in empty folders; the old attempts are kept"},
			&cli.BoolFlag{Name: "retry-failed", Usage: "try failed and cancelled runs again"},
			&cli.BoolFlag{Name: "keep-going", Usage: "go on even if the first runs all fail or log no metric"},
		),
		Action: runSweep,
	}
}

func runSweep(c *cli.Context) error {
	sweep, err := loadSweep(c)
	if err != nil {
		return err
	}
	o := coordinator.Options{
		Sweep: sweep, Screen: term.NewScreen(c.App.ErrWriter), Count: c.Int("count"),
		Rerun: c.Bool("rerun"), RetryFailed: c.Bool("retry-failed"), KeepGoing: c.Bool("keep-going"),
	}
	// NVML takes about as long to start as the data to load.
	var selection device.Selection
	selected := make(chan error, 1)
	go func() {
		var err error
		selection, err = selectDevices(c.String("devices"), sweep)
		selected <- err
	}()
	if sweep.Command == nil {
		o.Data, err = loadData(sweep)
	} else if o.Program, err = program.New(sweep); err == nil {
		err = checkProgram(o.Program, sweep)
	}
	if deviceErr := <-selected; err == nil {
		err = deviceErr
	}
	if err != nil {
		return err
	}
	if o.Slots, err = formSlots(c, selection, sweep); err != nil {
		return err
	}
	if o.Data != nil {
		tell(c, "data: %s", o.Data.Describe())
	}
	o.DB, err = results.Create(dbPath(c), func() { tell(c, "waiting for another program to unlock the database") })
	if err != nil {
		return err
	}
	defer o.DB.Close()
	o.Signals = catchSignals()
	result, err := coordinator.Run(o)
	if err != nil {
		return err
	}
	return conclude(c, o.DB, sweep, result)
}

// catchSignals leaves alone those that were ignored, as nohup does SIGHUP.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 2)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if sig != syscall.SIGHUP || !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	// Losing the reader of the progress lines must not end a sweep.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals
}

// conclude prints where the sweep stands and picks the exit code.
func conclude(c *cli.Context, db *results.DB, sweep *spec.Sweep, result coordinator.Result) error {
	summary, err := db.Summary(sweep.Name, bestRuns)
	if err != nil {
		return err
	}
	err = printLines(c.App.Writer, status.Lines(term.NewScreen(c.App.Writer), summary))
	switch {
	case result.Signal != nil:
		return exit{code: 128 + int(result.Signal.(syscall.Signal))}
	case result.Halt != nil && result.Halt.Blame != coordinator.Nobody:
		return exit{code: map[coordinator.Blame]int{
			coordinator.Runs: exitFailed, coordinator.SweepFile: exitUsage, coordinator.Host: exitHost,
		}[result.Halt.Blame]}
	case summary.Counts[results.Failed] > 0:
		return exit{code: exitFailed}
	}
	return err
}
