package main

import (
	"errors"

	"github.com/sweep/sweep/internal/dataset"
	"github.com/sweep/sweep/internal/failure"
	"github.com/sweep/sweep/internal/program"
	"github.com/sweep/sweep/internal/sequence"
	"github.com/sweep/sweep/spec"
)

func loadData(sweep *spec.Sweep) (*dataset.Set, error) {
	data, err := dataset.Load(dataset.Source{Train: sweep.Data.Train})
	return data, blameUser(err)
}

// checkProgram tries the first runs, as a parameter may name the program.
func checkProgram(p *program.Program, sweep *spec.Sweep) error {
	const enough = 100
	checked := 0
	for r := range sequence.Runs(sweep, "") {
		if err := p.Check(r.Params); err != nil {
			return usage("%w", err)
		}
		if checked++; checked == enough || sweep.Method != "grid" {
			break
		}
	}
	return nil
}

// blameUser makes any error that is not a failure of the host one of usage.
func blameUser(err error) error {
	var why *failure.Failure
	if err == nil || errors.As(err, &why) {
		return err
	}
	return exit{exitUsage, err}
}
