package gpuops

// Place returns where m's values are in its arena.
func (m Matrix) Place() (offset, rows, cols, stride int) {
	return int(m.offset), m.rows, m.cols, m.stride()
}

// Whole returns a matrix that covers all of l, padding and gaps included.
func (l *Layout) Whole() Matrix { return Matrix{0, 1, int(l.floats)} }

// Draw is the hash behind every random number.
var Draw = draw
