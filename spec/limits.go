package spec

// The limits that docs/sweep-file.md states. Each is checked before the work
// that it bounds.
const (
	maxFileBytes     = 1 << 20
	maxNesting       = 32
	maxExpandedBytes = 8 << 20 // with aliases expanded; a node counts as its text plus nodeBytes
	nodeBytes        = 8
	maxCombinations  = 2_000_000
	maxComparisons   = 200_000_000 // combinations times entries of exclude and include
	maxRunsPerGPU    = 4096
	maxNameRunes     = 200
)
