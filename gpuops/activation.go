package gpuops

// Activation is an elementwise function in a matrix product's epilogue.
type Activation int32

// The activations. Their numbers are shared with activation.cuh.
const (
	Identity Activation = iota
	ReLU
)

func (c *checker) activation(a Activation) {
	c.require(a == Identity || a == ReLU, "unknown activation %d", a)
}

// apply passes NaN on, so that divergence reaches the loss.
func (a Activation) apply(x float32) float32 {
	if a == ReLU && x < 0 {
		return 0
	}
	return x
}

// backward returns the gradient at the input, given the output y and its gradient.
func (a Activation) backward(y, dy float32) float32 {
	if a == ReLU && y <= 0 {
		return 0
	}
	return dy
}
