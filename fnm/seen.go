package fnm

import (
	"context"
	"math"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Saw reports whether a sample with these inputs, on the model's grids, was among its training or validation rows.
// The values may have been rounded since.
func (m *Model) Saw(inputs [][]float64) bool {
	isWhole := func(q quantity.Quantity, values []float64) bool { return len(values) == q.Size() }
	_, found := slices.BinarySearch(m.seen, artifacts.SampleHash(quantity.Names(m.Inputs), inputs))
	return found || slices.EqualFunc(m.Inputs, inputs, isWhole) && m.rounded.Has(inputs)
}

// drawHash returns as much of the hash of a row's parameters as a float64 holds.
func drawHash(names []string, values [][]float64) float64 {
	return float64(artifacts.SampleHash(names, values) >> 11)
}

// SawOnOtherGrid returns the positions of the rows of a data set that are the model's own, solved again on another
// grid. It knows them by the parameters that drew their fields, or else by the points that a finer grid shares with
// the model's. It need not find the rows that [Model.Saw] knows.
func (m *Model) SawOnOtherGrid(ctx context.Context, data *artifacts.Dataset) (positions []int, err error) {
	names := quantity.Names(m.Inputs)
	if data, err = data.Arranged(m.Inputs...); err != nil {
		return nil, err
	}
	given, err := data.Quantities(names...)
	if err != nil {
		return nil, err
	}
	saw := m.sawSharedPoints(given)
	if parameters := m.parameters(data); parameters != nil && m.draws != nil {
		names = parameters
		saw = func(sample [][]float64) bool {
			_, found := slices.BinarySearch(m.draws, drawHash(parameters, sample))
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
func (m *Model) parameters(files ...*artifacts.Dataset) (names []string) {
	for _, p := range m.Priors {
		names = append(names, p.Column)
	}
	for _, q := range m.Inputs {
		isDrawn := slices.ContainsFunc(m.Priors, func(p quantity.Prior) bool { return p.Field == q.Name })
		if !q.IsField() {
			names = append(names, q.Name)
		} else if !isDrawn && m.Physics.Problem == "" {
			return nil
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	lacks := func(file *artifacts.Dataset) bool {
		_, err := file.Quantities(names...)
		return err != nil || !slices.Equal(file.Priors, m.Priors)
	}
	if m.Priors == nil || !hasField(m.Inputs) || slices.ContainsFunc(files, lacks) {
		return nil
	}
	return names
}

// sawSharedPoints returns Saw for samples of the given inputs, or nil unless their grids are finer than the model's
// and have all its points.
func (m *Model) sawSharedPoints(given []quantity.Quantity) func(sample [][]float64) bool {
	if slices.EqualFunc(given, m.Inputs, quantity.Quantity.Equal) {
		return nil
	}
	picks, own := make([][]int, len(given)), make([][]float64, len(given))
	for i, q := range given {
		if picks[i] = sharedValues(m.Inputs[i], q); picks[i] == nil {
			return nil
		}
	}
	return func(sample [][]float64) bool {
		for i := range own {
			own[i] = lists.Pick(own[i][:0], sample[i], picks[i])
		}
		return m.Saw(own)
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

// inputSizes returns the greatest magnitude that training saw in each channel of each input.
func (m *Model) inputSizes() (sizes [][]float64) {
	for i, known := range m.inputs {
		own := make([]float64, m.Inputs[i].Channels())
		for at := range known.least {
			own[at%len(own)] = max(own[at%len(own)], math.Abs(known.least[at]), math.Abs(known.greatest[at]))
		}
		sizes = append(sizes, own)
	}
	return sizes
}
