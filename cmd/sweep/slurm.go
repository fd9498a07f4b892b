package main

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sweep/sweep/internal/coordinator"
	"github.com/sweep/sweep/internal/slurm"
	"github.com/sweep/sweep/results"
)

// submittedFlag marks the coordinator that --slurm --detach submits.
const submittedFlag = "submitted"

// checkSlurm returns how many GPUs an executor takes, and how many executors there are.
func checkSlurm(c *cli.Context, o *coordinator.Options) (gpus, slots int, err error) {
	gpus = o.Sweep.GPUsPerRun
	switch devices := strings.ToLower(c.String("devices")); {
	case c.IsSet("max-gpus"):
		return 0, 0, usage("--slurm N already says how many GPUs to use; leave --max-gpus out")
	case devices != "auto" && devices != "cpu":
		return 0, 0, usage("Slurm chooses the devices; with --slurm, --devices is auto or cpu")
	case c.Int("slurm") < gpus || c.Int("slurm") > maxSlurmGPUs:
		return 0, 0, usage("--slurm must be from %d to %d", gpus, maxSlurmGPUs)
	case devices == "cpu":
		return 0, c.Int("slurm"), nil
	}
	return gpus, c.Int("slurm") / gpus, nil
}

// maxSlurmGPUs is bounded by the login node, which has an srun for each.
const maxSlurmGPUs = 1024

func joinCluster(c *cli.Context, o *coordinator.Options) error {
	gpus, slots, err := checkSlurm(c, o)
	if err != nil {
		return err
	}
	if c.Bool(submittedFlag) && slurm.Restarted() { // the first start has seen to these
		o.Rerun, o.RetryFailed = false, false
	}
	o.MaxSlots = slots
	o.Cluster, err = slurm.New(o.Sweep, o.DB.Folder(), gpus, !c.Bool("detach"))
	return err
}

// submit hands this command to Slurm, as a job of its own.
func submit(c *cli.Context, o coordinator.Options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := o.Cluster.Check(); err != nil {
		return err
	}
	if job := submittedJob(o.DB, o.Sweep.Name); job != "" {
		return usage("sweep %q is already running or queued, as Slurm job %s; see `sweep status`", o.Sweep.Name, job)
	}
	if err := coordinator.Reserve(o); err != nil {
		return err
	}
	out, err := openOutput(o.DB, o.Sweep.Name)
	if err != nil {
		return err
	}
	defer out.Close()
	path := out.Name()
	id, err := o.Cluster.Submit(slices.Concat([]string{self, "--" + submittedFlag}, os.Args[1:]), path)
	if err == nil {
		tell(c, "%s is submitted as Slurm job %s; see `sweep status`, or its output in %s", o.Sweep.Name, id, path)
	}
	return err
}

// submittedJob is the id of a sweep's coordinator in Slurm, or "". Slurm is asked
// only of a sweep that has been detached.
func submittedJob(db *results.DB, sweep string) string {
	if _, err := os.Stat(outputPath(db, sweep)); err != nil {
		return ""
	}
	return slurm.Submitted(db.Folder(), sweep)
}
