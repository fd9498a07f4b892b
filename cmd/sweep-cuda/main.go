//go:build cuda

// Command sweep-cuda trains built-in networks on one GPU, for sweep. It is a
// program of its own because it cannot start without the NVIDIA driver.
package main

import (
	"fmt"
	"os"

	"github.com/sweep/sweep/gpuops"
	"github.com/sweep/sweep/internal/build"
	"github.com/sweep/sweep/internal/trainer"
	"github.com/sweep/sweep/internal/wire"
)

func main() {
	if len(os.Args) != 2 || os.Args[1] != wire.TrainCommand {
		fmt.Fprintf(os.Stderr, "sweep-cuda %s is started by `sweep run`, not by hand\n", build.ID())
		os.Exit(2)
	}
	os.Exit(trainer.Serve(os.Stdin, os.Stdout, func(sync bool) (*gpuops.Device, error) {
		return gpuops.OpenCUDA(gpuops.CUDAOptions{Sync: sync})
	}))
}
