// Package solvetest writes parameter files for the tests of the solver stages.
package solvetest

import (
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// WriteParams writes a file of one column, with ids from 0.
func WriteParams(path string, q quantity.Quantity, samples [][]float64, priors ...quantity.Prior) error {
	w, err := artifacts.Create(path, artifacts.Header{Columns: artifacts.ColumnsOf(q), Priors: priors})
	if err != nil {
		return err
	}
	defer w.Discard()
	for i := range samples {
		if err := w.Append(artifacts.Row{ID: int64(i), Values: samples[i : i+1]}); err != nil {
			return err
		}
	}
	return w.Commit()
}
