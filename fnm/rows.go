package fnm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/quantity"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"
)

// chooseRows returns the positions of n rows that did not fail (all of them if n is 0), in the seed's random order.
func chooseRows(data *artifacts.Dataset, n int, seed int64) ([]int, error) {
	all, err := data.Read(nil, nil)
	if err != nil {
		return nil, err
	}
	rows := all.Usable()
	failed := data.Rows() - len(rows)
	if len(rows) < max(n, 1) {
		return nil, fmt.Errorf("%s: training needs %d rows, but there are %d usable and %d failed ones", data.Path, max(n, 1), len(rows), failed)
	}
	if failed > 0 {
		logrus.Warnf("leaving out %d failed rows of %d", failed, data.Rows())
	}
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if n > 0 {
		rows = rows[:n]
	}
	return rows, nil
}

// readRows reads the model's columns twice: for their statistics, which it stores in the model, then to scale them.
// Only the scaled numbers, in single precision, stay in memory.
func (m *Model) readRows(ctx context.Context, file *artifacts.Dataset, chosen []int, r recipe, vectorScaling string) (train.Data, error) {
	quantities, rows := slices.Concat(m.Inputs, m.Outputs), slices.Sorted(slices.Values(chosen))
	names := quantity.Names(quantities)
	scan := func(visit func(b *artifacts.Batch, row int)) error {
		return file.Scan(names, rows, func(b *artifacts.Batch) error {
			for row := range b.Len() {
				visit(b, row)
			}
			return ctx.Err()
		})
	}
	summaries := make([]*train.Summary, len(quantities))
	for c, q := range quantities {
		summaries[c] = train.NewSummary(q)
	}
	err := scan(func(b *artifacts.Batch, row int) {
		m.seen = append(m.seen, b.Hash(row, names[:len(m.Inputs)]))
		for c, summary := range summaries {
			summary.Add(b.Sample(c, row))
		}
	})
	if err != nil {
		return train.Data{}, err
	}
	slices.Sort(m.seen)

	known, columns := make([]statistics, len(quantities)), make([]train.Column, len(quantities))
	m.inputs, m.outputs = known[:len(m.Inputs)], known[len(m.Inputs):]
	for c, s := range summaries {
		scale := r.scaleOutput
		if c < len(m.Inputs) {
			scale = r.scaleInput
		}
		known[c] = statistics{scale(s), s.Mean, s.Min, s.Max}
		columns[c] = train.Column{Quantity: s.Quantity, Scaling: known[c].Scaling, Numbers: make([]float32, len(rows)*s.Size())}
	}
	if vectorScaling == PriorScaling {
		if err := m.weightByPrior(); err != nil {
			return train.Data{}, fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	next := 0
	err = scan(func(b *artifacts.Batch, row int) {
		for c, column := range columns {
			column.Encode(column.Numbers[next*column.Size():], b.Sample(c, row))
		}
		next++
	})

	data := train.Data{Inputs: columns[:len(m.Inputs)], Outputs: columns[len(m.Inputs):]}
	for i, position := range chosen {
		row, _ := slices.BinarySearch(rows, position)
		// Validation rows are spread evenly through the order, so that fewer rows hold out a subset of what more do.
		if math.Floor(float64(i+1)*r.validation) > math.Floor(float64(i)*r.validation) {
			data.Validation = append(data.Validation, row)
		} else {
			data.Training = append(data.Training, row)
		}
	}
	return data, err
}

// weightByPrior makes the network see each component of a prior's parameters in proportion to its weight √τ.
func (m *Model) weightByPrior() error {
	found := false
	for _, prior := range m.Priors {
		i := slices.Index(quantity.Names(m.Inputs), prior.Column)
		if i < 0 || m.Inputs[i].Size() != prior.Dim {
			continue
		}
		if err := prior.Validate(); err != nil {
			return err
		}
		weights := prior.Weights()
		floats.Scale(1/floats.Max(weights), weights)
		floats.Div(m.inputs[i].Scale, weights)
		found = true
	}
	if !found {
		return fmt.Errorf("none of the inputs %v is drawn from a prior with weights", quantity.Names(m.Inputs))
	}
	return nil
}
