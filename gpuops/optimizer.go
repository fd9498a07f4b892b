package gpuops

import "math"

// Method is an optimizer's rule, as in torch.optim.
type Method int32

// The methods. Their numbers are shared with optimizer.cuh.
const (
	AdamW Method = iota
	Adam
	SGD
)

// PyTorch's defaults.
const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// Optimizer is how a member's update ops change its parameters.
type Optimizer struct {
	Method      Method
	LR          float32
	Momentum    float32 // SGD only
	WeightDecay float32
}

// Param is a trained matrix with its optimizer state: Adam's two moments, or
// SGD's momentum buffer in M.
type Param struct {
	Value, M, V Matrix
}

// Param adds a parameter's three matrices.
func (l *Layout) Param(rows, cols int) Param {
	return Param{l.Matrix(rows, cols), l.Matrix(rows, cols), l.Matrix(rows, cols)}
}

func (c *checker) param(name string, p Param, rows, cols int) {
	c.matrix(name+".Value", p.Value, rows, cols)
	c.matrix(name+".M", p.M, rows, cols)
	c.matrix(name+".V", p.V, rows, cols)
}

// updateRule is an optimizer at one step.
type updateRule struct {
	sgd      bool
	momentum float32
	l2       float32 // the share of a weight added to its gradient
	keep     float32 // the share of a weight that decoupled decay leaves
	rate     float32 // with Adam's first bias correction
	unbias   float32 // Adam's second, for the root of V
}

func (s *cpuStep) updateRule() updateRule {
	o := s.member.Optimizer
	r := updateRule{sgd: o.Method == SGD, momentum: o.Momentum, l2: o.WeightDecay, keep: 1, rate: o.LR}
	if o.Method == AdamW {
		r.l2, r.keep = 0, 1-o.LR*o.WeightDecay
	}
	if !r.sgd {
		t := float64(s.member.Steps + int64(s.number) + 1)
		r.rate /= float32(1 - math.Pow(beta1, t))
		r.unbias = float32(1 / math.Sqrt(1-math.Pow(beta2, t)))
	}
	return r
}

// apply updates one row of p.
func (r updateRule) apply(s *cpuStep, p Param, row int, gradient []float32) {
	n := len(gradient)
	w, m, v := s.view(p.Value).row(row)[:n], s.view(p.M).row(row)[:n], s.view(p.V).row(row)[:n]
	if r.sgd {
		for i, g := range gradient {
			g += r.l2 * w[i]
			if r.momentum != 0 {
				g = flush(r.momentum*m[i] + g)
				m[i] = g
			}
			w[i] -= r.rate * g
		}
		return
	}
	for i, g := range gradient {
		g += r.l2 * w[i]
		m[i] = flush(beta1*m[i] + (1-beta1)*g)
		v[i] = flush(beta2*v[i] + (1-beta2)*g*g)
		w[i] = w[i]*r.keep - r.rate*m[i]/(float32(math.Sqrt(float64(v[i])))*r.unbias+epsilon)
	}
}

// flush zeroes values on their way to being denormal. The moments of a dead
// unit decay there, and a CPU is many times slower on them.
func flush(x float32) float32 {
	const smallestExponent = 127 - 100
	if math.Float32bits(x)>>23&0xff < smallestExponent {
		return 0
	}
	return x
}
