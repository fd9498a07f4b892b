package gpuops

import "math"

// Method is an optimizer's rule, as in torch.optim.
type Method int32

// The methods. Their numbers are shared with optimizer.cuh.
const (
	AdamW Method = iota
	Adam
	SGD
	Rprop
)

// PyTorch's defaults.
const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8

	rpropShrink, rpropGrow = 0.5, 1.2
	rpropLeast, rpropMost  = 1e-6, 50
)

// Optimizer is how a member's update ops change its parameters.
type Optimizer struct {
	Method      Method
	LR          float32
	Momentum    float32 // SGD only
	WeightDecay float32 // AdamW shrinks the weights; the others add it to the gradient
	L1          float32 // times a weight's sign is added to its gradient
	// The rate rises in a line to LR over WarmupSteps. Then it stays, or if
	// CosineEnd is not 0, falls along half a cosine to 0 at that step. Rprop uses
	// only the first step's rate, as every weight's first step size.
	WarmupSteps, CosineEnd float32
}

// rate is the learning rate after so many steps.
func (o Optimizer) rate(steps float64) float32 {
	warmup, end := float64(o.WarmupSteps), float64(o.CosineEnd)
	switch {
	case steps < warmup:
		return o.LR * float32(min(1, (steps+1)/warmup))
	case end == 0:
		return o.LR
	case steps >= end:
		return 0
	}
	return o.LR * float32((1+math.Cos(math.Pi*(steps-warmup)/(end-warmup)))/2)
}

// Param is a trained matrix with its optimizer state: Adam's two moments,
// SGD's momentum buffer in M, or Rprop's last gradient in M and step size in V.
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
	method   Method
	momentum float32
	l1       float32
	l2       float32 // the share of a weight added to its gradient
	keep     float32 // the share of a weight that decoupled decay leaves
	rate     float32 // with Adam's first bias correction
	unbias   float32 // Adam's second, for the root of V
}

func (s *cpuStep) updateRule() updateRule {
	o, steps := s.member.Optimizer, float64(s.member.Steps+int64(s.number))
	r := updateRule{method: o.Method, momentum: o.Momentum, l1: o.L1, l2: o.WeightDecay, keep: 1, rate: o.rate(steps)}
	switch o.Method {
	case Rprop:
		r.rate = o.rate(0)
	case AdamW:
		r.l2, r.keep = 0, 1-r.rate*o.WeightDecay
		fallthrough
	case Adam:
		r.rate /= float32(1 - math.Pow(beta1, steps+1))
		r.unbias = float32(1 / math.Sqrt(1-math.Pow(beta2, steps+1)))
	}
	return r
}

// apply updates one row of p. It does not change gradient.
func (r updateRule) apply(s *cpuStep, p Param, row int, gradient []float32) {
	n := len(gradient)
	w, m, v := s.view(p.Value).row(row)[:n], s.view(p.M).row(row)[:n], s.view(p.V).row(row)[:n]
	if r.l1 != 0 {
		penalised := grow(&s.scratch.penalised, n)
		for i, g := range gradient {
			penalised[i] = g + r.l1*sign(w[i])
		}
		gradient = penalised[:n]
	}
	if r.method == Rprop {
		for i, g := range gradient {
			r.rprop(g+r.l2*w[i], &w[i], &m[i], &v[i])
		}
		return
	}
	if r.method == SGD {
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

// rprop updates one weight. Its size stays 0 until its first gradient, so the
// state starts as zeros and padding stays so.
func (r updateRule) rprop(g float32, w, last, size *float32) {
	if g == 0 {
		*last = 0
		return
	}
	if *size == 0 {
		*size = r.rate
	}
	switch sign(g) * sign(*last) {
	case 1:
		*size *= rpropGrow
	case -1:
		*size *= rpropShrink
		g = 0
	}
	*size = min(max(*size, rpropLeast), rpropMost)
	*w -= sign(g) * *size
	*last = g
}

func sign(x float32) float32 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return 0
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
