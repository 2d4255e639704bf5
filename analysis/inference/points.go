package inference

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"fnmflow/artifacts/importer"
	"fnmflow/quantity"
)

// atPoints returns the outputs with each field on the points of a table, whose header names their directions.
func atPoints(ctx context.Context, outputs []quantity.Quantity, path string) ([]quantity.Quantity, error) {
	if !slices.ContainsFunc(outputs, quantity.Quantity.IsField) {
		return nil, fmt.Errorf("%s: the model predicts no field to evaluate at points, only %v", path, outputs)
	}
	outputs = slices.Clone(outputs)
	for i, q := range outputs {
		if !q.IsField() {
			continue
		}
		directions := slices.Sorted(maps.Keys(q.Positions()))
		positions, err := importer.ReadColumns(ctx, path, directions)
		if err != nil {
			return nil, err
		}
		count := len(positions[directions[0]])
		weights := slices.Repeat([]float64{1 / float64(count)}, count)
		outputs[i].Axes = []quantity.Axis{quantity.ScatteredAxis("point", positions, weights)}
	}
	return outputs, nil
}
