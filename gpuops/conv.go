package gpuops

import "math"

// Conv is a 3×3 convolution of X's images, padded with zeros to keep their
// size, then Bias, Activation and a 2×2 max pool. Only the pooled Y is stored,
// flat or padded.
//
// W has a column for each output channel, and a row for each input channel of
// each tap: [3, 3, inputs, outputs]. Of equal values in a window the first wins,
// and NaN beats all. Where the activation is level, and so passes no gradient,
// Argmax names the greatest input.
type Conv struct {
	X          Input
	Image      Image // of X
	W, Bias    Matrix
	Activation Activation
	Y          Matrix
	// Both are optional; the backward ops need Argmax.
	Slope, Argmax Matrix
}

func (Conv) name() string { return "conv" }

func (op Conv) pooled() Image { return op.Image.Pooled(op.W.cols) }

func (op Conv) check(c *checker) {
	if !c.image(op.Image, op.W.cols) {
		return
	}
	c.imageInput(op.X, op.Image)
	c.matrix("W", op.W, taps*op.Image.Channels, op.W.cols)
	c.matrix("Bias", op.Bias, 1, op.W.cols)
	c.activation(op.Activation)
	c.pooledMatrix("Y", op.Y, op.pooled())
	if !op.Slope.none() {
		c.batchMatrix("Slope", op.Slope, op.Y.cols)
	}
	if !op.Argmax.none() {
		c.batchMatrix("Argmax", op.Argmax, op.pooled().Padded()/4)
	}
}

func (op Conv) cpu(s *cpuStep) error {
	x, err := s.gather(op.X)
	if err != nil {
		return err
	}
	pooled, filters, bias := op.pooled(), s.filters(op.W), s.view(op.Bias).row(0)
	pitch, argmaxPitch := pooled.pitch(op.Y), roundUp(pooled.Channels, 4)
	image, around := s.frame(op.Image), s.neighbourhoods(op.Image)
	for i := range s.count {
		image.fill(op.X, x.row(i))
		y, slope, argmax := s.cleared(op.Y, i), s.cleared(op.Slope, i), s.cleared(op.Argmax, i)
		for window := range pooled.pixels() {
			image.read(window, &around)
			for j, b := range bias {
				z0, z1, z2, z3 := dot4(filters.row(j), around[0], around[1], around[2], around[3])
				z := [4]float32{z0 + b, z1 + b, z2 + b, z3 + b}
				place, value := op.Activation.pool(&z)
				y[window*pitch+j] = value
				if slope != nil {
					slope[window*pitch+j] = op.Activation.slope(z[place])
				}
				if at := window*argmaxPitch + j; argmax != nil {
					argmax[at/4] = math.Float32frombits(math.Float32bits(argmax[at/4]) | uint32(place)<<(at%4*8))
				}
			}
		}
	}
	return nil
}

// pool returns the greatest activation of a window, and its place. GELU falls
// and then rises, so it is greatest at the greatest or the least input.
func (a Activation) pool(z *[4]float32) (place int, y float32) {
	place = extreme(z, 1)
	y = a.apply(z[place])
	if a == GELU && z[place] < 0 {
		least := extreme(z, -1)
		if other := a.apply(z[least]); other > y {
			return least, other
		}
	}
	return place, y
}

// extreme returns the place of the first greatest of sign·z, or of a NaN.
func extreme(z *[4]float32, sign float32) (place int) {
	best := max(sign*z[0], sign*z[1], sign*z[2], sign*z[3])
	for i := 3; i >= 0; i-- {
		if sign*z[i] == best || math.IsNaN(float64(z[i])) {
			place = i
		}
	}
	return place
}

// cleared zeroes a row of m and returns it, or nil if there is no m.
func (s *cpuStep) cleared(m Matrix, i int) []float32 {
	if m.none() {
		return nil
	}
	row := s.view(m).row(i)
	clear(row)
	return row
}

// filters returns w with a row for each output channel.
func (s *cpuStep) filters(w Matrix) view {
	filters := view{grow(&s.scratch.filters, w.Size()), w.rows, w.rows}
	transpose(filters, s.view(w))
	return filters
}

func transpose(to, from view) {
	for i := range to.cols {
		for j, v := range from.row(i) {
			to.values[j*to.stride+i] = v
		}
	}
}

// ConvBackward takes DY back through a Conv, and through the Activation that
// produced its padded input X. DY has the form of Y, and is the gradient before
// the activation at the places that Argmax names. If there is a Slope, that is
// the derivative, and X and Activation are not used.
type ConvBackward struct {
	Image      Image // of X
	DY, Argmax Matrix
	W, X       Matrix
	Activation Activation
	Slope      Matrix
	DX         Matrix
}

func (ConvBackward) name() string { return "conv_backward" }

func (op ConvBackward) pooled() Image { return op.Image.Pooled(op.W.cols) }

func (op ConvBackward) check(c *checker) {
	if !c.image(op.Image, op.W.cols) {
		return
	}
	c.pooledMatrix("DY", op.DY, op.pooled())
	c.batchMatrix("Argmax", op.Argmax, op.pooled().Padded()/4)
	c.matrix("W", op.W, taps*op.Image.Channels, op.W.cols)
	if op.Slope.none() {
		c.batchMatrix("X", op.X, op.Image.Padded())
		c.require(op.Activation == Identity || op.Activation == ReLU, "activation %d needs a Slope", op.Activation)
	} else {
		c.batchMatrix("Slope", op.Slope, op.Image.Padded())
	}
	c.batchMatrix("DX", op.DX, op.Image.Padded())
}

func (op ConvBackward) cpu(s *cpuStep) error {
	pooled, filters, around := op.pooled(), s.filters(op.W), s.neighbourhoods(op.Image)
	pitch, argmaxPitch := pooled.pitch(op.DY), roundUp(pooled.Channels, 4)
	for i := range s.count {
		image, dy, argmax := s.frame(op.Image), s.view(op.DY).row(i), s.view(op.Argmax).row(i)
		for window := range pooled.pixels() {
			for _, values := range around {
				clear(values)
			}
			for j, g := range dy[window*pitch:][:pooled.Channels] {
				if g != 0 {
					addScaled(around[argmaxAt(argmax, window*argmaxPitch+j)], g, filters.row(j))
				}
			}
			image.add(window, &around)
		}
		dx := s.cleared(op.DX, i)
		image.store(dx)
		if op.Slope.none() {
			for j, v := range s.view(op.X).row(i) {
				dx[j] = op.Activation.backward(v, dx[j])
			}
			continue
		}
		for j, slope := range s.view(op.Slope).row(i) {
			dx[j] = flush(dx[j] * slope)
		}
	}
	return nil
}
