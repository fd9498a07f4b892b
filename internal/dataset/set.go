// Package dataset reads users' data once and lays it out for the trainers.
package dataset

// Set is a decoded data set. Its slices are read-only.
type Set struct {
	// Digest identifies the content and the mapping; it is part of run ids.
	Digest string
	// File holds the decoded set; another process gets the same set from Open(File).
	File string
	// Shape is one row's shape: [features], or [channels, height, width].
	Shape []int
	// Classes is the number of classes.
	Classes int
	// Scale turns a stored byte into the network's input.
	Scale float32

	Train, Valid Part
}

// Part is the training or the validation rows. Exactly one of Bytes and Floats
// is set, the same one in both parts, to Rows × Features values in row order.
type Part struct {
	Rows   int
	Bytes  []byte
	Floats []float32
	Labels []int32
}

// Features is the number of values in a row.
func (s *Set) Features() int {
	n := 1
	for _, d := range s.Shape {
		n *= d
	}
	return n
}
