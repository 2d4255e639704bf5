package fnm

import (
	"context"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/recall"
	"fnmflow/fnm/support"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// An Excess says how far a sample lies from the rows that a model saw in training, and in what way.
type Excess = support.Excess

// Excess compares one sample, a slice for each input on any grid, with the rows seen in training. Its Fraction is 0 if
// the sample is near them.
func (m *Model) Excess(inputs [][]float64) Excess { return m.support.Excess(inputs) }

// Support returns the region in which Excess is 0.
func (m *Model) Support() *support.Support { return m.support }

// Range returns the least and the greatest that training saw of each value of an input.
func (m *Model) Range(input int) (least, greatest []float64) {
	return slices.Clone(m.inputs[input].least), slices.Clone(m.inputs[input].greatest)
}

// remember learns where the rows lie, and how to know them again. The statistics must be there.
func (m *Model) remember(ctx context.Context, rows trainset.Selection) error {
	names, parameters := quantity.Names(m.Inputs), m.parameters(rows.Files...)
	survey, inputs := support.NewSurvey(m.Inputs), len(m.Inputs)
	m.rounded = recall.New(m.inputSizes())
	if parameters != nil {
		m.draws = make([]float64, 0, rows.Len())
	}
	row, every := 0, (rows.Len()+recall.MostRows-1)/recall.MostRows
	err := rows.Scan(ctx, slices.Concat(names, parameters), func(sample [][]float64) error {
		survey.Add(sample[:inputs])
		if row%every == 0 {
			m.rounded.Add(sample[:inputs])
		}
		if parameters != nil {
			m.draws = append(m.draws, drawHash(parameters, sample[inputs:]))
		}
		row++
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(m.draws)
	m.rounded.Finish()
	failed := 0
	if rows.Len() < rows.Rows() {
		if failed, err = rows.ScanFailed(ctx, names, survey.AddFailed); err != nil {
			return err
		}
	}
	m.support = survey.Support(rows.Rows() - failed)
	return nil
}

// drawsArray is the name of a model's draws in its file.
const drawsArray = "training_draws"

// memories returns what remember learnt, as a model file holds it.
func (m *Model) memories() []artifacts.Array {
	arrays := append(m.support.Arrays(), m.rounded.Array())
	if m.draws != nil {
		arrays = append(arrays, artifacts.Array{Name: drawsArray, Shape: []int{len(m.draws)}, Float64: m.draws})
	}
	return arrays
}

// recollect reads what remember learnt. A file from before that has only the ranges.
func (m *Model) recollect(arrays map[string]artifacts.Array) (err error) {
	m.draws = arrays[drawsArray].Float64
	if m.rounded, err = recall.Open(m.inputSizes(), arrays); err != nil {
		return err
	}
	if m.support, err = support.Open(m.Inputs, arrays); m.support != nil || err != nil {
		return err
	}
	var least, greatest [][]float64
	for _, known := range m.inputs {
		least, greatest = append(least, known.least), append(greatest, known.greatest)
	}
	logarithmic := func(input, value int) bool {
		_, ok := m.transforms.logarithmic(m.Inputs[input].Name, value)
		return ok
	}
	m.support = support.FromRanges(m.Inputs, least, greatest, m.Training.Rows, logarithmic)
	return nil
}
