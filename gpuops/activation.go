package gpuops

import "math"

// Activation is an elementwise function in a matrix product's epilogue.
//
// A forward op may have a Slope, shaped like its output, where it stores the
// derivative. Only Identity and ReLU can be differentiated without one.
type Activation int32

// The activations. Their numbers are shared with activation.cuh.
const (
	Identity Activation = iota
	ReLU
	GELU // exact: z·Φ(z)
	Tanh
)

func (c *checker) activation(a Activation) {
	c.require(a >= Identity && a <= Tanh, "unknown activation %d", a)
}

// apply passes NaN on, so that divergence reaches the loss.
func (a Activation) apply(z float32) float32 {
	switch {
	case a == ReLU && z < 0:
		return 0
	case a <= ReLU:
		return z
	}
	return a.curve(float64(z))
}

// curve is apart from apply so that the compiler inlines the ReLU.
func (a Activation) curve(z float64) float32 {
	if a == GELU {
		return flush(float32(z * normalCDF(z)))
	}
	return float32(math.Tanh(z))
}

// slope is the derivative at z.
func (a Activation) slope(z float32) float32 {
	switch x := float64(z); {
	case a == GELU:
		return flush(float32(normalCDF(x) + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)))
	case a == Tanh:
		y := math.Tanh(x)
		return float32(1 - y*y)
	case a == ReLU && z <= 0:
		return 0
	}
	return 1
}

func normalCDF(z float64) float64 { return (1 + math.Erf(z/math.Sqrt2)) / 2 }

// backward returns the gradient at the input of Identity or ReLU, given the
// output y and its gradient.
func (a Activation) backward(y, dy float32) float32 {
	if a == ReLU && y <= 0 {
		return 0
	}
	return dy
}
