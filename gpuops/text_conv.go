package gpuops

import "math"

// TextConv looks up Batch's tokens in Embedding [vocabulary, width], convolves
// them as torch.nn.Conv1d does with padding='same', applies Activation, and sets
// Y [rows, channels] to the maximum over each row's real tokens. Id 0 pads a row
// at its end and stands for zeros; a row with nothing else has one position.
//
// W is [channels × taps, width], a channel's taps in adjacent rows; Bias is
// [1, channels]. Peak, if there is one, is set to the index of each maximum's
// position: the first of equals, or the first NaN. Slope, if there is one, is set
// to the activation's derivative there.
type TextConv struct {
	Batch              Batch
	Embedding, W, Bias Matrix
	Activation         Activation
	Y, Slope, Peak     Matrix
}

func (TextConv) name() string { return "text_conv" }

func (op TextConv) check(c *checker) {
	channels := op.Y.cols
	c.require(c.tokens(op.Batch) <= maxSide/textRows, "the rows are too long")
	c.matrix("Embedding", op.Embedding, op.Embedding.rows, op.W.cols)
	c.filters(op.W, channels)
	c.matrix("Bias", op.Bias, 1, channels)
	c.activation(op.Activation)
	c.batchMatrix("Y", op.Y, channels)
	if !op.Slope.none() {
		c.batchMatrix("Slope", op.Slope, channels)
	}
	if !op.Peak.none() {
		c.batchMatrix("Peak", op.Peak, channels)
	}
}

// textRows is the number of rows whose tokens a kernel counts together; see text_conv.cu.
const textRows = 8

func (c *checker) filters(w Matrix, channels int) {
	c.matrix("W", w, w.rows, w.cols)
	c.require(channels > 0 && w.rows%channels == 0, "W has %d rows, which is no multiple of %d channels", w.rows, channels)
	c.require(w.rows/max(channels, 1)*w.stride() <= maxSide, "a channel has too many weights")
}

// tapsBefore is the number of a kernel's taps that come before its position. As
// in PyTorch, an even kernel has one more after it.
func tapsBefore(taps int) int { return (taps - 1) / 2 }

func (op TextConv) cpu(s *cpuStep) error {
	channels, stride := op.Y.cols, op.W.stride()
	taps := op.W.rows / channels
	// With their padding, a channel's taps are one long row, and so is a window of x.
	filters := view{s.view(op.W).values, taps * stride, taps * stride}
	embedding, bias := s.view(op.Embedding), s.view(op.Bias).row(0)
	work := grow(&s.scratch.gradient, 3*channels)
	sums, inputs, peaks := work[:channels], work[channels:2*channels], work[2*channels:]
	for i := range s.count {
		ids, err := s.tokenRow(op.Batch, i)
		if err != nil {
			return err
		}
		x := grow(&s.scratch.rows, (len(ids)+taps-1)*stride)
		clear(x)
		for at, id := range ids {
			if err := s.checkToken(int(id), op.Embedding); err != nil {
				return err
			}
			if id != 0 {
				copy(x[(tapsBefore(taps)+at)*stride:], embedding.row(int(id)))
			}
		}
		y := s.view(op.Y).row(i)
		for at := range ids {
			dotRows(sums, x[at*stride:][:filters.cols], filters)
			for j, sum := range sums {
				sum += bias[j]
				if v := op.Activation.apply(sum); at == 0 || !(v <= y[j] || math.IsNaN(float64(y[j]))) {
					y[j], inputs[j], peaks[j] = v, sum, asValue(at)
				}
			}
		}
		if !op.Peak.none() {
			copy(s.view(op.Peak).row(i), peaks)
		}
		if !op.Slope.none() {
			slope := s.view(op.Slope).row(i)
			for j, v := range inputs {
				slope[j] = op.Activation.slope(v)
			}
		}
	}
	return nil
}

// TextConvBackward takes DY, the gradient of a TextConv's maxima before their
// activation, back through the windows at Peak to the tokens' embeddings.
type TextConvBackward struct {
	Batch       Batch
	DY, Peak, W Matrix
	Gradients   TokenGradients
}

func (TextConvBackward) name() string { return "text_conv_backward" }

func (op TextConvBackward) check(c *checker) {
	length := c.tokens(op.Batch)
	c.batchMatrix("DY", op.DY, op.DY.cols)
	c.batchMatrix("Peak", op.Peak, op.DY.cols)
	c.filters(op.W, op.DY.cols)
	c.tokenGradients(op.Gradients, c.pass.Batch*length, op.W.cols)
}

func (op TextConvBackward) cpu(s *cpuStep) error {
	w, dx, listed := s.view(op.W), s.view(op.Gradients.DX), s.view(op.Gradients.IDs).row(0)
	taps, earlier := op.W.rows/op.DY.cols, 0
	for i := range s.count {
		ids, err := s.tokenRow(op.Batch, i)
		if err != nil {
			return err
		}
		for at, id := range ids {
			listed[1+earlier+at] = asValue(int(id))
			clear(dx.row(earlier + at))
		}
		peaks := s.view(op.Peak).row(i)
		for channel, dy := range s.view(op.DY).row(i) {
			start := indexOf(peaks[channel]) - tapsBefore(taps)
			for at := max(start, 0); at < min(start+taps, len(ids)); at++ {
				addScaled(dx.row(earlier+at), dy, w.row(channel*taps+at-start))
			}
		}
		earlier += len(ids)
	}
	listed[0] = asValue(earlier)
	return nil
}

// TextConvUpdate takes a step of the member's optimizer on a TextConv's W and
// Bias, given DY and Peak as for TextConvBackward. No gradient is stored.
type TextConvUpdate struct {
	Batch               Batch
	Embedding, DY, Peak Matrix
	W, Bias             Param
}

func (TextConvUpdate) name() string { return "text_conv_update" }

func (op TextConvUpdate) check(c *checker) {
	w, channels := op.W.Value, op.DY.cols
	c.tokens(op.Batch)
	c.matrix("Embedding", op.Embedding, op.Embedding.rows, w.cols)
	c.batchMatrix("DY", op.DY, channels)
	c.batchMatrix("Peak", op.Peak, channels)
	c.filters(w, channels)
	c.param("W", op.W, w.rows, w.cols)
	c.param("Bias", op.Bias, 1, channels)
}

func (op TextConvUpdate) cpu(s *cpuStep) error {
	texts := make([][]int32, s.count)
	for i := range texts {
		var err error
		if texts[i], err = s.tokenRow(op.Batch, i); err != nil {
			return err
		}
	}
	embedding, dy, peak, rule := s.view(op.Embedding), s.view(op.DY), s.view(op.Peak), s.updateRule()
	taps, gradient := op.W.Value.rows/dy.cols, grow(&s.scratch.gradient, embedding.cols)
	for row := range op.W.Value.rows {
		channel, shift := row/taps, row%taps-tapsBefore(taps)
		clear(gradient)
		for i, ids := range texts {
			at := indexOf(peak.row(i)[channel]) + shift
			if at < 0 || at >= len(ids) || ids[at] == 0 {
				continue
			}
			if err := s.checkToken(int(ids[at]), op.Embedding); err != nil {
				return err
			}
			addScaled(gradient, dy.row(i)[channel], embedding.row(int(ids[at])))
		}
		rule.apply(s, op.W, row, gradient)
	}
	gradient = grow(&s.scratch.gradient, dy.cols)
	sumRows(gradient, dy, s.count, []float32{1}, 0)
	rule.apply(s, op.Bias, 0, gradient)
	return nil
}
