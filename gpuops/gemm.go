package gpuops

// The CPU's matrix products are built from two loops. Each takes four rows of
// a matrix at a time, so that a loaded value is used four times.

// dotRows sets out[j] to the dot product of x and row j of m.
func dotRows(out, x []float32, m view) {
	j := 0
	for ; j+4 <= len(out); j += 4 {
		out[j], out[j+1], out[j+2], out[j+3] = dot4(x, m.row(j), m.row(j+1), m.row(j+2), m.row(j+3))
	}
	for ; j < len(out); j++ {
		var sum float32
		for k, v := range m.row(j)[:len(x)] {
			sum += x[k] * v
		}
		out[j] = sum
	}
}

func dot4(x, m0, m1, m2, m3 []float32) (s0, s1, s2, s3 float32) {
	m0, m1, m2, m3 = m0[:len(x)], m1[:len(x)], m2[:len(x)], m3[:len(x)]
	for k, v := range x {
		s0 += v * m0[k]
		s1 += v * m1[k]
		s2 += v * m2[k]
		s3 += v * m3[k]
	}
	return s0, s1, s2, s3
}

// sumRows sets out to the sum of m's first n rows, row k weighted by weights[k*stride].
func sumRows(out []float32, m view, n int, weights []float32, stride int) {
	clear(out)
	k := 0
	for ; k+4 <= n; k += 4 {
		w := weights[k*stride:]
		add4(out, m.row(k), m.row(k+1), m.row(k+2), m.row(k+3), w[0], w[stride], w[2*stride], w[3*stride])
	}
	for ; k < n; k++ {
		w := weights[k*stride]
		for j, v := range m.row(k)[:len(out)] {
			out[j] += w * v
		}
	}
}

// add4 is kept out of line so that its loop has the registers to itself.
//
//go:noinline
func add4(out, m0, m1, m2, m3 []float32, w0, w1, w2, w3 float32) {
	m0, m1, m2, m3 = m0[:len(out)], m1[:len(out)], m2[:len(out)], m3[:len(out)]
	for j := range out {
		out[j] += (w0*m0[j] + w1*m1[j]) + (w2*m2[j] + w3*m3[j])
	}
}
