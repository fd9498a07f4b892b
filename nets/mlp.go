package nets

import (
	"math"

	"github.com/sweep/sweep/gpuops"
	"github.com/sweep/sweep/internal/dataset"
	"github.com/sweep/sweep/internal/hyper"
)

// mlp is a ReLU layer for each width in hidden, then a linear one.
func mlp(b *builder, cfg hyper.Config, data *dataset.Set) []layer {
	var layers []layer
	inputs := data.Features()
	for _, width := range cfg.Hidden {
		layers = append(layers, newDense(b, inputs, width, gpuops.ReLU))
		inputs = width
	}
	return append(layers, newDense(b, inputs, data.Classes, gpuops.Identity))
}

// dense is torch.nn.Linear, with its layout and initial distribution, and an activation.
type dense struct {
	weight, bias gpuops.Param
	out          signal
}

func newDense(b *builder, inputs, outputs int, activation gpuops.Activation) *dense {
	bound := 1 / math.Sqrt(float64(inputs))
	return &dense{b.param(outputs, inputs, bound), b.param(1, outputs, bound), b.signal(outputs, activation)}
}

func (d *dense) output() *signal { return &d.out }

func (d *dense) forward(batch gpuops.Batch, below *signal) []gpuops.Op {
	return []gpuops.Op{gpuops.Linear{
		X: input(batch, below), W: d.weight.Value, Bias: d.bias.Value, Activation: d.out.activation, Y: d.out.value,
	}}
}

func (d *dense) backward(batch gpuops.Batch, below *signal) []gpuops.Op {
	update := gpuops.LinearUpdate{X: input(batch, below), DY: d.out.gradient, W: d.weight, Bias: d.bias}
	if below == nil {
		return []gpuops.Op{update}
	}
	return []gpuops.Op{gpuops.LinearBackward{
		DY: d.out.gradient, W: d.weight.Value, X: below.value, Activation: below.activation, DX: below.gradient,
	}, update}
}

func input(batch gpuops.Batch, below *signal) gpuops.Input {
	if below == nil {
		return gpuops.Input{Batch: batch}
	}
	return gpuops.Input{Matrix: below.value}
}
