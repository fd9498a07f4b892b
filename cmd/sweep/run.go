package main

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/executor"
	"github.com/sweep/sweep/internal/coordinator"
	"github.com/sweep/sweep/internal/dataset"
	"github.com/sweep/sweep/internal/device"
	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/status"
	"github.com/sweep/sweep/internal/term"
	"github.com/sweep/sweep/results"
	"github.com/sweep/sweep/spec"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "FILE", Usage: "do the runs of a sweep file that are still missing",
		Description: "Example:\n\n   sweep run grid.yaml --devices 0,2 --set epochs=5",
		Flags: append(fileFlags(), dbFlag(),
			&cli.StringFlag{Name: "devices", Value: "auto", Usage: "`WHICH`: auto, cpu, cpu:N, or GPUs by nvidia-smi's index or UUID, joined by commas"},
		),
		Action: runSweep,
	}
}

func runSweep(c *cli.Context) error {
	sweep, err := loadSweep(c)
	if err != nil {
		return err
	}
	o := coordinator.Options{Sweep: sweep, Screen: term.NewScreen(c.App.ErrWriter)}
	// NVML takes about as long to start as the data to load.
	var selection device.Selection
	selected := make(chan error, 1)
	go func() {
		var err error
		selection, err = selectDevices(c.String("devices"))
		selected <- err
	}()
	o.Data, err = loadData(sweep)
	if deviceErr := <-selected; err == nil {
		err = deviceErr
	}
	if err != nil {
		return err
	}
	o.Devices = selection.Devices
	if selection.Note != "" {
		tell(c, "%s", selection.Note)
	}
	for _, d := range selection.Skipped {
		warn(c, "skipping %s: %v", d.Label(), d.Problem)
	}
	tell(c, "data: %s", o.Data.Describe())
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

func loadData(sweep *spec.Sweep) (*dataset.Set, error) {
	data, err := dataset.Load(dataset.Source{Train: sweep.Data.Train})
	return data, blameUser(err)
}

// blameUser makes any error that is not a failure of the host one of usage.
func blameUser(err error) error {
	var why *failure.Failure
	if err == nil || errors.As(err, &why) {
		return err
	}
	return exit{exitUsage, err}
}

func selectDevices(flag string) (device.Selection, error) {
	selection, err := device.Select(flag, runtime.GOMAXPROCS(0))
	if err == nil && !selection.Devices[0].IsCPU() {
		_, err = executor.FindCUDATrainer()
	}
	return selection, blameUser(err)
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
	case result.Halt != nil:
		return exit{code: exitHost}
	case summary.Counts[results.Failed] > 0:
		return exit{code: exitFailed}
	}
	return err
}
