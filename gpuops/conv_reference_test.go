package gpuops_test

import (
	"math"

	"github.com/sweep/sweep/gpuops"
)

// pixelCol is the column of a channel of a pixel in m, which may be flat or padded.
func pixelCol(m gpuops.Matrix, im gpuops.Image, y, x, channel int) int {
	_, cols := shapeOf(m)
	return (y*im.Width+x)*(cols/im.Height/im.Width) + channel
}

// eachValue calls do for every channel of every pixel in the step's images.
func (r *reference) eachValue(im gpuops.Image, do func(row, y, x, channel int)) {
	for i := range r.count * im.Flat() {
		pixel := i % im.Flat() / im.Channels
		do(i/im.Flat(), pixel/im.Width, pixel%im.Width, i%im.Channels)
	}
}

func (r *reference) clearRows(m gpuops.Matrix) {
	_, cols := shapeOf(m)
	for i := range r.count * cols {
		r.set(m, i/cols, i%cols, 0, 0)
	}
}

func (r *reference) pixel(in gpuops.Input, im gpuops.Image, row, y, x, channel int) float64 {
	switch {
	case y < 0 || y >= im.Height || x < 0 || x >= im.Width:
		return 0
	case in.Batch.Table != nil:
		return r.input(in, row, (channel*im.Height+y)*im.Width+x)
	}
	return r.at(in.Matrix, row, pixelCol(in.Matrix, im, y, x, channel))
}

// argmaxByte returns the word that holds a value's place, and the place's shift in it.
func (r *reference) argmaxByte(m gpuops.Matrix, pooled gpuops.Image, row, y, x, channel int) (*float32, int) {
	return &r.values[place(m, row, pixelCol(m, pooled, y, x, channel/4))], channel % 4 * 8
}

func (r *reference) conv(op gpuops.Conv) {
	depth, outputs := shapeOf(op.W)
	inputs, pooled := op.Image.Channels, op.Image.Pooled(outputs)
	for _, m := range []gpuops.Matrix{op.Y, op.Slope, op.Argmax} {
		r.clearRows(m)
	}
	r.eachValue(pooled, func(row, y, x, j int) {
		var best struct {
			place              int
			z, y, slope, slack float64
		}
		for p := range 4 {
			z, slack := r.dot(depth, func(k int) float64 {
				tap := k / inputs
				return r.at(op.W, k, j) * r.pixel(op.X, op.Image, row, 2*y+p/2+tap/3-1, 2*x+p%2+tap%3-1, k%inputs)
			})
			z += r.at(op.Bias, 0, j)
			if value, slope := outputAndSlope(op.Activation, z); p == 0 || value > best.y || value == best.y && z > best.z {
				best.place, best.z, best.y, best.slope, best.slack = p, z, value, slope, slack
			}
		}
		// No activation or slope is twice as steep as its input, and both are of order 1.
		col, slack := pixelCol(op.Y, pooled, y, x, j), 2*best.slack+roundoff
		r.set(op.Y, row, col, best.y, slack)
		if op.Slope != (gpuops.Matrix{}) {
			r.set(op.Slope, row, col, best.slope, slack)
		}
		if op.Argmax != (gpuops.Matrix{}) {
			word, shift := r.argmaxByte(op.Argmax, pooled, row, y, x, j)
			*word = math.Float32frombits(math.Float32bits(*word) | uint32(best.place)<<shift)
		}
	})
}

// unpooled is the gradient at a pixel of a convolution's output, before the pool.
func (r *reference) unpooled(dy, argmax gpuops.Matrix, pooled gpuops.Image, row, y, x, channel int) float64 {
	if y < 0 || y >= 2*pooled.Height || x < 0 || x >= 2*pooled.Width {
		return 0
	}
	word, shift := r.argmaxByte(argmax, pooled, row, y/2, x/2, channel)
	if int(math.Float32bits(*word)>>shift&0xff) != y%2*2+x%2 {
		return 0
	}
	return r.at(dy, row, pixelCol(dy, pooled, y/2, x/2, channel))
}

func (r *reference) convBackward(op gpuops.ConvBackward) {
	_, outputs := shapeOf(op.W)
	r.clearRows(op.DX)
	r.eachValue(op.Image, func(row, y, x, c int) {
		dx, slack := r.dot(9*outputs, func(k int) float64 {
			tap, j := k/outputs, k%outputs
			return r.at(op.W, tap*op.Image.Channels+c, j) *
				r.unpooled(op.DY, op.Argmax, op.Image.Pooled(outputs), row, y+1-tap/3, x+1-tap%3, j)
		})
		col, slope := pixelCol(op.DX, op.Image, y, x, c), 0.0
		if op.Slope != (gpuops.Matrix{}) {
			slope = r.at(op.Slope, row, col)
		} else {
			_, slope = outputAndSlope(op.Activation, r.at(op.X, row, col))
		}
		r.set(op.DX, row, col, dx*slope, slack*math.Abs(slope))
	})
}

func (r *reference) convGradient(op gpuops.ConvGradient) {
	allRows, outputs := shapeOf(op.Parts)
	inputs, pooled := op.Image.Channels, op.Image.Pooled(outputs)
	rows, perImage := 9*inputs+1, pooled.Height*pooled.Width
	windows, parts := r.count*perImage, allRows/rows
	span := (windows + parts - 1) / parts
	for i := range allRows * outputs {
		part, k, j := i/outputs/rows, i/outputs%rows, i%outputs
		sum, slack := r.dot(4*min(span, windows-part*span), func(n int) float64 {
			window := part*span + n/4
			row, y, x := window/perImage, window%perImage/pooled.Width*2+n%4/2, window%pooled.Width*2+n%2
			dy, tap := r.unpooled(op.DY, op.Argmax, pooled, row, y, x, j), k/inputs
			if tap == 9 || dy == 0 {
				return dy
			}
			return dy * r.pixel(op.X, op.Image, row, y+tap/3-1, x+tap%3-1, k%inputs)
		})
		r.set(op.Parts, part*rows+k, j, sum, slack)
	}
}

func (r *reference) convUpdate(op gpuops.ConvUpdate) {
	allRows, outputs := shapeOf(op.Parts)
	weightRows, _ := shapeOf(op.W.Value)
	for i := range (weightRows + 1) * outputs {
		k, j := i/outputs, i%outputs
		var sum, slack float64
		for row := k; row < allRows; row += weightRows + 1 {
			sum, slack = sum+r.at(op.Parts, row, j), slack+roundoff*math.Abs(r.at(op.Parts, row, j))
		}
		if k < weightRows {
			r.update(op.W, k, j, sum, slack)
		} else {
			r.update(op.Bias, 0, j, sum, slack)
		}
	}
}
