// Package space describes the parameters that a search chooses.
package space

// Kind is the distribution of a dimension.
type Kind int

// The kinds. W&B's distributions are these, some with a Q.
const (
	Categorical Kind = iota // one of Values, by Weights if there are any
	IntUniform              // a whole number from Min to Max, both included
	Uniform                 // from Min to Max
	LogUniform              // from Min to Max, both above 0, uniform in the logarithm
	Normal                  // mean Mu, deviation Sigma
	LogNormal               // e to the power of a Normal
	Beta                    // shapes A and B, from 0 to 1
)

// Dim is one parameter that varies. Its values are those of package param.
type Dim struct {
	Name string
	Kind Kind

	Values  []any     // no two are equal
	Weights []float64 // nil, or one for each value, adding up to 1

	Min, Max  float64
	Mu, Sigma float64
	A, B      float64

	// Q, if above 0, rounds a sample x to round(x/Q)·Q, halves to even.
	Q float64
	// Whole makes the rounded value an int64 rather than a float64.
	Whole bool
}
