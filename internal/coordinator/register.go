package coordinator

import (
	"fmt"

	"github.com/sweep/sweep/internal/hyper"
	"github.com/sweep/sweep/internal/param"
	"github.com/sweep/sweep/nets"
	"github.com/sweep/sweep/planner"
	"github.com/sweep/sweep/results"
)

// register brings the database in line with the sweep file, and queues the runs
// that have work left.
func (c *coordinator) register() error {
	stored, err := c.writer.Stored()
	if err != nil {
		return err
	}
	unseen := make(map[string]results.Stored, len(stored))
	for _, old := range stored {
		unseen[old.ID] = old
	}
	for params := range c.Sweep.Runs() {
		id := c.Sweep.RunID(c.Data.Digest, params)
		old, known := unseen[id]
		delete(unseen, id)
		if !known {
			old = results.Stored{ID: id, State: results.Pending, Params: string(param.JSON(params))}
		}
		if !old.Current {
			c.writer.AddRun(id, old.Params)
		}
		c.progress.note(params, old.State)
		if old.State == results.Pending {
			if err := c.enqueue(old, params); err != nil {
				return err
			}
		}
	}
	for id, old := range unseen {
		if old.Current {
			c.writer.SetCurrent(id, false)
			c.progress.leftBehind++
		}
	}
	return nil
}

func (c *coordinator) enqueue(stored results.Stored, params param.Set) error {
	config, err := hyper.Decode(c.Sweep.Net, params)
	if err != nil {
		return fmt.Errorf("run %s: %w", stored.ID, err)
	}
	planned := planner.Run{ID: stored.ID, Shape: shape(config), Bytes: nets.Footprint(config, c.Data)}
	// A step reads and writes about all of a run's memory.
	steps := (c.Data.Train.Rows + config.BatchSize - 1) / config.BatchSize
	planned.Cost = float64(planned.Bytes) * float64(steps) * float64(config.Epochs)
	c.runs[stored.ID] = &run{
		id: stored.ID, params: stored.Params, state: results.Pending, attempts: stored.Attempts,
		cost: planned.Cost, steps: config.Epochs,
	}
	c.progress.cost += planned.Cost
	c.planner.Add(planned)
	return nil
}

// shape is equal for runs that one launch can serve.
func shape(config hyper.Config) string {
	return fmt.Sprint(config.Hidden, config.BatchSize, config.Optimizer, config.Precision)
}
