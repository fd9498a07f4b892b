package main

import (
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/executor"
	"github.com/sweep/sweep/internal/device"
	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/status"
	"github.com/sweep/sweep/spec"
)

func selectDevices(flag string, sweep *spec.Sweep) (device.Selection, error) {
	// A built-in trainer uses one core; a program may use them all, and much memory.
	cpus := runtime.GOMAXPROCS(0)
	if sweep.Command != nil {
		cpus = 1
	}
	selection, err := device.Select(flag, cpus)
	if err == nil && sweep.Command == nil && !selection.Devices[0].IsCPU() {
		_, err = executor.FindCUDATrainer()
	}
	return selection, blameUser(err)
}

// formSlots gives each slot the GPUs of one run. Neighbours go together, as they
// tend to have the fastest links.
func formSlots(c *cli.Context, selection device.Selection, sweep *spec.Sweep) ([][]device.Device, error) {
	if selection.Note != "" {
		tell(c, "%s", selection.Note)
	}
	for _, d := range selection.Skipped {
		warn(c, "skipping %s: %v", d.Label(), d.Problem)
	}
	devices, size := selection.Devices, sweep.GPUsPerRun
	switch {
	case devices[0].IsCPU():
		size = 1
	case len(devices) < size:
		return nil, failure.New(failure.NoDevice, "gpus_per_run is %d, but only %s can be used", size, status.Count(len(devices), "GPU")).
			WithHint("lower gpus_per_run, or widen --devices and CUDA_VISIBLE_DEVICES")
	case size > 1 && slices.ContainsFunc(devices, device.Device.IsMIG):
		return nil, failure.New(failure.NoDevice, "gpus_per_run is %d, but CUDA gives a process only one MIG instance", size).
			WithHint("choose whole cards with --devices")
	}
	if spare := len(devices) % size; spare > 0 {
		warn(c, "with gpus_per_run: %d, %s will stay idle", size, status.Count(spare, "GPU"))
		devices = devices[:len(devices)-spare]
	}
	return slices.Collect(slices.Chunk(devices, size)), nil
}
