package nets

import (
	"fmt"
	"slices"

	"github.com/sweep/sweep/gpuops"
	"github.com/sweep/sweep/internal/dataset"
	"github.com/sweep/sweep/internal/hyper"
)

// networks builds the layers of each net. The last layer gives the logits.
var networks = map[string]func(*builder, hyper.Config, *dataset.Set) []layer{
	"mlp": mlp,
}

// layer declares its ops. They read the layer below, or the batch if below is nil.
type layer interface {
	output() *signal
	forward(batch gpuops.Batch, below *signal) []gpuops.Op
	// backward sets below's gradient from the output's, then updates the layer.
	backward(batch gpuops.Batch, below *signal) []gpuops.Op
}

// signal is a layer's output for the rows of a step.
type signal struct {
	value      gpuops.Matrix
	activation gpuops.Activation // what produced value
	gradient   gpuops.Matrix     // of the loss, before the activation
}

// validBatch is the number of rows in a validation step: enough to fill a card
// with a small pack, without making the activations dominate a run's memory.
const validBatch = 1024

// The members' tallies.
const (
	trainTally = iota
	validTally
)

// builder gives layers their place in a run's arena.
type builder struct {
	layout                 gpuops.Layout
	trainBatch, validBatch int
	params                 []gpuops.Param
	initOps                []gpuops.Op
}

// param adds a trained matrix that starts uniform in ±bound.
func (b *builder) param(rows, cols int, bound float64) gpuops.Param {
	p := b.layout.Param(rows, cols)
	b.initOps = append(b.initOps, gpuops.Uniform{Y: p.Value, Bound: float32(bound), Stream: uint32(len(b.params))})
	b.params = append(b.params, p)
	return p
}

func (b *builder) signal(width int, activation gpuops.Activation) signal {
	return signal{
		value:      b.layout.Matrix(max(b.trainBatch, b.validBatch), width),
		activation: activation,
		gradient:   b.layout.Matrix(b.trainBatch, width),
	}
}

// network is the arena and ops of a run, apart from any device.
type network struct {
	builder
	data   *dataset.Set
	layers []layer
	order  gpuops.Matrix
}

func newNetwork(cfg hyper.Config, data *dataset.Set) (*network, error) {
	build, ok := networks[cfg.Net]
	switch {
	case !ok:
		return nil, fmt.Errorf("unknown net %q", cfg.Net)
	case cfg.BatchSize < 1:
		return nil, fmt.Errorf("batch_size is %d; it must be at least 1", cfg.BatchSize)
	case slices.ContainsFunc(cfg.Hidden, func(width int) bool { return width < 1 }):
		return nil, fmt.Errorf("hidden is %v; each width must be at least 1", cfg.Hidden)
	}
	n := &network{data: data}
	n.trainBatch, n.validBatch = min(cfg.BatchSize, data.Train.Rows), min(validBatch, data.Valid.Rows)
	n.layers = build(&n.builder, cfg, data)
	n.order = n.layout.Matrix(1, data.Train.Rows)
	return n, nil
}

// epoch declares an epoch: shuffle, train, validate.
func (n *network) epoch(train, valid *gpuops.Table) []gpuops.Pass {
	logits := n.layers[len(n.layers)-1].output()

	batch := gpuops.Batch{Table: train, Order: n.order}
	training := append(n.forward(batch),
		gpuops.CrossEntropy{Logits: logits.value, Batch: batch, Tally: trainTally, Gradient: logits.gradient})
	for i, l := range slices.Backward(n.layers) {
		training = append(training, l.backward(batch, n.below(i))...)
	}

	batch = gpuops.Batch{Table: valid}
	validation := append(n.forward(batch), gpuops.CrossEntropy{Logits: logits.value, Batch: batch, Tally: validTally})

	return []gpuops.Pass{
		gpuops.Once(gpuops.Shuffle{Order: n.order}),
		{Rows: n.data.Train.Rows, Batch: n.trainBatch, Ops: training},
		{Rows: n.data.Valid.Rows, Batch: n.validBatch, Ops: validation},
	}
}

// steps is the number of optimizer steps in an epoch.
func (n *network) steps() int {
	return gpuops.Pass{Rows: n.data.Train.Rows, Batch: n.trainBatch}.Steps()
}

func (n *network) forward(batch gpuops.Batch) []gpuops.Op {
	var ops []gpuops.Op
	for i, l := range n.layers {
		ops = append(ops, l.forward(batch, n.below(i))...)
	}
	return ops
}

func (n *network) below(i int) *signal {
	if i == 0 {
		return nil
	}
	return n.layers[i-1].output()
}

// Footprint is an upper bound on the device bytes that a run of cfg needs,
// besides the data. It is 0 for a cfg that Trainer.Add refuses as invalid.
func Footprint(cfg hyper.Config, data *dataset.Set) int64 {
	n, err := newNetwork(cfg, data)
	if err != nil {
		return 0
	}
	return n.layout.Bytes()
}
