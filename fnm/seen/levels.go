package seen

import (
	"cmp"
	"context"
	"slices"

	"fnmflow/fnm/support"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// BridgeRows is the number of rows from which a model tells whether a sweep's levels resolve the response.
const BridgeRows = 24

// HoldOutLevels makes whole levels the validation rows, if the rows are a factorial sweep. Any other rows are all kept
// for training if the recipe CrossValidates, and it reports whether they are.
func HoldOutLevels(
	ctx context.Context, rows trainset.Draw, inputs []string, r units.Recipe, seed int64,
) (crossValidates bool, err error) {
	sweep, err := rows.Sweep(ctx, inputs)
	if err != nil {
		return false, err
	}
	levels := sweep.HoldOut(r.Validation, uint64(seed))
	if levels == nil && !r.CrossValidates {
		return false, nil
	}
	return levels == nil, rows.HoldOut(ctx, inputs, levels.Has)
}

// BridgeLevels counts the gaps between levels as near, where some rows show the trained model to be smooth.
func (r *Rows) BridgeLevels(
	ctx context.Context, some trainset.Selection, outputs []quantity.Quantity, predict units.Predict,
) error {
	var rows []support.Row
	err := some.Scan(ctx, quantity.Names(slices.Concat(r.inputs, outputs)), func(sample [][]float64) error {
		row := support.Row{Outputs: byChannel(outputs, sample[len(r.inputs):])}
		for _, values := range sample[:len(r.inputs)] {
			row.Inputs = append(row.Inputs, slices.Clone(values))
		}
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return err
	}
	r.support.Bridge(rows, func(inputs [][]float64) [][]float64 {
		predicted, failure := predict(inputs)
		err = cmp.Or(err, failure)
		return byChannel(outputs, predicted)
	})
	return err
}

// byChannel returns a copy of the values of each channel of each quantity.
func byChannel(quantities []quantity.Quantity, sample [][]float64) (channels [][]float64) {
	for i, q := range quantities {
		own := make([][]float64, q.Channels())
		for at, v := range sample[i] {
			own[at%len(own)] = append(own[at%len(own)], v)
		}
		channels = append(channels, own...)
	}
	return channels
}
