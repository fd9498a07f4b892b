// Package hyper defines the parameters of the built-in networks: their names,
// defaults and valid values, and the typed form that the trainer reads.
package hyper

// Config is one run of a built-in network, with defaults filled in.
type Config struct {
	Net         string  `json:"net"`
	Epochs      int     `json:"epochs"`
	BatchSize   int     `json:"batch_size"`
	LR          float64 `json:"lr"`
	Optimizer   string  `json:"optimizer"` // adamw, adam or sgd
	Momentum    float64 `json:"momentum"`
	WeightDecay float64 `json:"weight_decay"`
	Hidden      []int   `json:"hidden"`
	Seed        int64   `json:"seed"`
	Precision   string  `json:"precision"` // tf32 (where the card has it) or fp32
}
