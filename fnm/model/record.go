package model

import (
	"fmt"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/units"
)

// A DeviationRecorder is a [Fitted] model whose [Runner] can Deviate, and which can record that too.
type DeviationRecorder interface {
	// RecordDeviations is Record, with the standard deviation of each result's error, or nil if there are none.
	RecordDeviations(numbers []*graph.Node) (results, deviations []*graph.Node)
}

// Record returns the physical outputs of a model for a sample of its physical inputs, or why it cannot be exported.
func (t Task) Record(fitted Fitted, u *units.Units, inputs []*graph.Node) ([]*graph.Node, error) {
	var ok bool
	outputs := u.Record(inputs, units.Regridding{}, func(numbers []*graph.Node) (results []*graph.Node) {
		if results, ok = fitted.Record(numbers); !ok {
			return graph.Inputs(t.Outputs)
		}
		return results
	})
	if !ok {
		return nil, fmt.Errorf("a %s model cannot be exported: its prediction is no fixed list of operations",
			fitted.Name())
	}
	return outputs, nil
}
