package seen

import (
	"context"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Saw reports whether a sample with these inputs, on the model's grids, was among its training or validation rows.
// The values may have been rounded since.
func (r *Rows) Saw(inputs [][]float64) bool {
	isWhole := func(q quantity.Quantity, values []float64) bool { return len(values) == q.Size() }
	_, found := slices.BinarySearch(r.Hashes, artifacts.SampleHash(quantity.Names(r.inputs), inputs))
	return found || slices.EqualFunc(r.inputs, inputs, isWhole) && r.rounded.Has(inputs)
}

// drawHash returns as much of the hash of a row's parameters as a float64 holds.
func drawHash(names []string, values [][]float64) float64 {
	return float64(artifacts.SampleHash(names, values) >> 11)
}

// SawOnOtherGrid returns the positions of the rows of a data set that are the model's own, solved again on another
// grid. It knows them by the parameters that drew their fields, or else by the points that a finer grid shares with
// the model's. It need not find the rows that [Rows.Saw] knows.
func (r *Rows) SawOnOtherGrid(ctx context.Context, data *artifacts.Dataset) (positions []int, err error) {
	names := quantity.Names(r.inputs)
	if data, err = data.Arranged(r.inputs...); err != nil {
		return nil, err
	}
	given, err := data.Quantities(names...)
	if err != nil {
		return nil, err
	}
	saw := r.sawSharedPoints(given)
	if parameters := r.parameters(data); parameters != nil && r.draws != nil {
		names = parameters
		saw = func(sample [][]float64) bool {
			_, found := slices.BinarySearch(r.draws, drawHash(parameters, sample))
			return found
		}
	}
	if saw == nil {
		return nil, nil
	}
	sample := make([][]float64, len(names))
	err = data.Scan(names, nil, func(b *artifacts.Batch) error {
		for row, position := range b.Rows {
			for c := range sample {
				sample[c] = b.Sample(c, row)
			}
			if b.Failures[row] == "" && saw(sample) {
				positions = append(positions, position)
			}
		}
		return ctx.Err()
	})
	return positions, err
}

// parameters returns the columns that decide the model's inputs on any grid, if it reads a field and the files have
// them all, drawn from its priors.
func (r *Rows) parameters(files ...*artifacts.Dataset) (names []string) {
	for _, p := range r.priors {
		names = append(names, p.Column)
	}
	for _, q := range r.inputs {
		isDrawn := slices.ContainsFunc(r.priors, func(p quantity.Prior) bool { return p.Field == q.Name })
		if !q.IsField() {
			names = append(names, q.Name)
		} else if !isDrawn && !r.isBuiltIn {
			return nil
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	lacks := func(file *artifacts.Dataset) bool {
		_, err := file.Quantities(names...)
		return err != nil || !slices.Equal(file.Priors, r.priors)
	}
	readsField := slices.ContainsFunc(r.inputs, quantity.Quantity.IsField)
	if r.priors == nil || !readsField || slices.ContainsFunc(files, lacks) {
		return nil
	}
	return names
}

// sawSharedPoints returns Saw for samples of the given inputs, or nil unless their grids are finer than the model's
// and have all its points.
func (r *Rows) sawSharedPoints(given []quantity.Quantity) func(sample [][]float64) bool {
	if slices.EqualFunc(given, r.inputs, quantity.Quantity.Equal) {
		return nil
	}
	picks, own := make([][]int, len(given)), make([][]float64, len(given))
	for i, q := range given {
		if picks[i] = sharedValues(r.inputs[i], q); picks[i] == nil {
			return nil
		}
	}
	return func(sample [][]float64) bool {
		for i := range own {
			own[i] = lists.Pick(own[i][:0], sample[i], picks[i])
		}
		return r.Saw(own)
	}
}

// sharedValues returns where each value of a coarse quantity lies in a fine one, or nil if one does not.
func sharedValues(coarse, fine quantity.Quantity) []int {
	if len(coarse.Axes) != len(fine.Axes) || coarse.Channels() != fine.Channels() {
		return nil
	}
	positions := []int{0}
	extend := func(length int, picks []int) {
		var longer []int
		for _, outer := range positions {
			for _, inner := range picks {
				longer = append(longer, outer*length+inner)
			}
		}
		positions = longer
	}
	for a, axis := range coarse.Axes {
		var picks []int
		tolerance, others := quantity.SingleRounding*axis.Length(), fine.Axes[a].Coordinates
		for _, x := range axis.Coordinates {
			at, _ := slices.BinarySearch(others, x-tolerance)
			if at == len(others) || others[at] > x+tolerance {
				return nil
			}
			picks = append(picks, at)
		}
		extend(fine.Axes[a].Len(), picks)
	}
	channels := make([]int, coarse.Channels())
	for c := range channels {
		channels[c] = c
	}
	extend(len(channels), channels)
	return positions
}
