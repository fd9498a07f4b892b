package gpuops_test

import (
	"testing"

	"github.com/sweep/sweep/gpuops"
)

func TestCompileRefusesBadShapes(t *testing.T) {
	var l gpuops.Layout
	x := gpuops.Input{Matrix: l.Matrix(4, 3)}
	dev := gpuops.CPU()
	tokens := gpuops.Batch{Table: must(dev.NewTable(gpuops.TableData{Cols: 1, Tokens: make([]int32, 8)}))}
	pass := func(op gpuops.Op) gpuops.Pass { return gpuops.Pass{Rows: 8, Batch: 4, Ops: []gpuops.Op{op}} }
	for want, p := range map[string]gpuops.Pass{
		"a pass cannot take 3 rows in batches of 0":                       {Rows: 3},
		"linear: W is 2×5, not 2×3":                                       pass(gpuops.Linear{X: x, W: l.Matrix(2, 5)}),
		"linear: Y is 3×2, not 4×2":                                       pass(gpuops.Linear{X: x, W: l.Matrix(2, 3), Bias: l.Matrix(1, 2), Y: l.Matrix(3, 2)}),
		"linear_update: Bias.Value cannot be 0×0":                         pass(gpuops.LinearUpdate{X: x, DY: l.Matrix(4, 2), W: l.Param(2, 3)}),
		"linear: X is tokens, not numbers":                                pass(gpuops.Linear{X: gpuops.Input{Batch: tokens}}),
		"linear_backward: activation 2 needs a Slope":                     pass(gpuops.LinearBackward{DY: x.Matrix, W: l.Matrix(3, 3), X: x.Matrix, Activation: gpuops.GELU}),
		"cross_entropy: the table has no labels":                          pass(gpuops.CrossEntropy{Logits: x.Matrix, Batch: tokens}),
		"squared_error: the table has no targets":                         pass(gpuops.SquaredError{Outputs: l.Matrix(4, 1), Batch: tokens}),
		"cross_entropy: the table is missing, freed or on another device": pass(gpuops.CrossEntropy{Logits: x.Matrix}),
	} {
		if _, err := dev.Compile(gpuops.FP32, p); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRunRefusesUnfitArenas(t *testing.T) {
	var small, large gpuops.Layout
	small.Matrix(1, 1)
	dev := gpuops.CPU()
	program := must(dev.Compile(gpuops.FP32, gpuops.Once(gpuops.Shuffle{Order: large.Matrix(1, 100)})))
	good, freed := must(dev.NewArena(&large)), must(dev.NewArena(&large))
	freed.Free()
	for name, arena := range map[string]*gpuops.Arena{
		"too small": must(dev.NewArena(&small)),
		"foreign":   must(gpuops.CPU().NewArena(&large)),
		"freed":     freed,
		"shared":    good,
	} {
		if dev.Run(gpuops.Pack{Program: program, Members: []*gpuops.Member{{Arena: good}, {Arena: arena}}}) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
