package gpuops_test

import (
	"math"
	"slices"

	"github.com/sweep/sweep/gpuops"
)

// text returns the real tokens of the step's row.
func (r *reference) text(b gpuops.Batch, row int) []int32 {
	data := r.trial.tables[b.Table]
	ids := data.Tokens[r.tableRow(b, row)*data.Cols:][:data.Cols]
	if end := slices.Index(ids, 0); end >= 0 {
		return ids[:max(end, 1)]
	}
	return ids
}

// under returns the position under a tap of the window at a position, if it is in the text.
func under(text []int32, position, tap, taps int) (at int, ok bool) {
	at = position + tap - (taps-1)/2
	return at, at >= 0 && at < len(text)
}

func (r *reference) embedded(embedding gpuops.Matrix, text []int32, position, tap, taps, col int) float64 {
	at, ok := under(text, position, tap, taps)
	if !ok || text[at] == 0 {
		return 0
	}
	return r.at(embedding, int(text[at]), col)
}

func (r *reference) index(m gpuops.Matrix, row, col int) int {
	return int(math.Float32bits(r.values[place(m, row, col)]))
}

func (r *reference) setIndex(m gpuops.Matrix, row, col, index int) {
	r.values[place(m, row, col)] = math.Float32frombits(uint32(index))
}

func (r *reference) textConv(op gpuops.TextConv) {
	_, channels := shapeOf(op.Y)
	filters, width := shapeOf(op.W)
	taps := filters / channels
	for i := range r.count {
		text := r.text(op.Batch, i)
		for c := range channels {
			var best, bestSlope, slack float64
			var peak int
			for position := range text {
				x, xSlack := r.dot(taps*width, func(k int) float64 {
					return r.embedded(op.Embedding, text, position, k/width, taps, k%width) * r.at(op.W, c*taps+k/width, k%width)
				})
				y, slope := outputAndSlope(op.Activation, x+r.at(op.Bias, 0, c))
				if position == 0 || y > best {
					best, bestSlope, peak = y, slope, position
				}
				slack = max(slack, 2*xSlack+roundoff) // no activation or slope is steeper than 2
			}
			r.set(op.Y, i, c, best, slack)
			if op.Slope != (gpuops.Matrix{}) {
				r.set(op.Slope, i, c, bestSlope, slack)
			}
			if op.Peak != (gpuops.Matrix{}) {
				r.setIndex(op.Peak, i, c, peak)
			}
		}
	}
}

func (r *reference) textConvBackward(op gpuops.TextConvBackward) {
	_, channels := shapeOf(op.DY)
	filters, width := shapeOf(op.W)
	taps, tokens := filters/channels, 0
	for i := range r.count {
		text := r.text(op.Batch, i)
		for position, id := range text {
			for j := range width {
				dx, slack := r.fp32Sum(filters, func(k int) float64 {
					if at, _ := under(text, r.index(op.Peak, i, k/taps), k%taps, taps); at != position {
						return 0
					}
					return r.at(op.DY, i, k/taps) * r.at(op.W, k, j)
				})
				r.set(op.Gradients.DX, tokens, j, dx, slack)
			}
			tokens++
			r.setIndex(op.Gradients.IDs, 0, tokens, int(id))
		}
	}
	r.setIndex(op.Gradients.IDs, 0, 0, tokens)
}

// fp32Sum is dot for an op that has no matrix product, and so no TF32.
func (*reference) fp32Sum(n int, term func(k int) float64) (sum, slack float64) {
	for k := range n {
		v := term(k)
		sum, slack = sum+v, slack+roundoff*math.Abs(v)
	}
	return sum, slack
}

func (r *reference) textConvUpdate(op gpuops.TextConvUpdate) {
	_, channels := shapeOf(op.DY)
	filters, width := shapeOf(op.W.Value)
	taps := filters / channels
	texts := make([][]int32, r.count)
	for i := range texts {
		texts[i] = r.text(op.Batch, i)
	}
	for k := range filters {
		for j := range width {
			g, slack := r.fp32Sum(r.count, func(i int) float64 {
				return r.at(op.DY, i, k/taps) * r.embedded(op.Embedding, texts[i], r.index(op.Peak, i, k/taps), k%taps, taps, j)
			})
			r.update(op.W, k, j, g, slack)
		}
	}
	for c := range channels {
		g, slack := r.fp32Sum(r.count, func(i int) float64 { return r.at(op.DY, i, c) })
		r.update(op.Bias, 0, c, g, slack)
	}
}

func (r *reference) embeddingUpdate(op gpuops.EmbeddingUpdate) {
	vocabulary, width := shapeOf(op.Embedding.Value)
	uses := make([][]int, vocabulary)
	for k := range r.index(op.Gradients.IDs, 0, 0) {
		if id := r.index(op.Gradients.IDs, 0, 1+k); id != 0 {
			uses[id] = append(uses[id], k)
		}
	}
	for id, places := range uses {
		for j := range width {
			g, slack := r.fp32Sum(len(places), func(k int) float64 { return r.at(op.Gradients.DX, places[k], j) })
			r.update(op.Embedding, id, j, g, slack)
		}
	}
}

func outputAndSlope(a gpuops.Activation, x float64) (y, slope float64) {
	switch {
	case a == gpuops.GELU:
		share := math.Erfc(-x/math.Sqrt2) / 2
		return x * share, share + x*math.Exp(-x*x/2)/math.Sqrt(2*math.Pi)
	case a == gpuops.Tanh:
		return math.Tanh(x), math.Pow(math.Cosh(x), -2)
	case a == gpuops.ReLU && x <= 0:
		return 0, 0
	}
	return x, 1
}
