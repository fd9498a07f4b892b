package trainer

import (
	"slices"

	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/pulse"
	"github.com/sweep/sweep/internal/weights"
)

// keep stores the weights of those ending runs that are among the best that this
// trainer has seen. The sweep's best are among them, and the coordinator deletes
// the others.
func (s *server) keep(ending ...*run) error {
	ending = slices.DeleteFunc(slices.Clone(ending), func(r *run) bool { return len(r.history) == 0 })
	result := func(r *run) weights.Result {
		return weights.Result{Run: r.job.Run, Objective: float64(r.history[len(r.history)-1][s.setup.Keep.Metric])}
	}
	slices.SortFunc(ending, func(a, b *run) int { return s.podium.Compare(result(a), result(b)) })
	for _, r := range ending {
		if s.podium.Add(result(r)) == r.job.Run {
			continue
		}
		tensors, err := r.Weights()
		if err != nil {
			return err
		}
		model := &weights.Model{Run: r.job.Run, Config: *r.job.Net, Preprocessing: s.data.Recipe, Tensors: tensors}
		if err := weights.Write(weights.Path(r.job.Dir), model); err != nil {
			return failure.OfHost(err)
		}
		pulse.Beat()
	}
	return nil
}
