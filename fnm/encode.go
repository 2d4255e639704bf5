package fnm

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"

	"gonum.org/v1/gonum/floats"
)

// readRows reads the model's columns twice: for their statistics, which it stores in the model, then to scale them.
// Only the scaled numbers are kept, in single precision: in the spill, or in memory if that is nil.
func (m *Model) readRows(ctx context.Context, rows trainset.Draw, r recipe, spill *train.Spill) (data train.Data, err error) {
	quantities := slices.Concat(m.Inputs, m.Outputs)
	scan := func(visit func(sample [][]float64) error) error {
		runtime.GC() // so that its buffers take the place of earlier ones
		return rows.Scan(ctx, quantity.Names(quantities), visit)
	}
	m.seen, data.Symmetries, data.Spill = make([]uint64, 0, rows.Len()), r.symmetries, spill
	if err := m.summarise(scan, r, data.Symmetries); err != nil {
		return data, err
	}
	if err := m.smoothScales(rows.Files); err != nil {
		return data, err
	}
	if r.vectorScaling == PriorScaling {
		if err := m.weightByPrior(); err != nil {
			return data, fmt.Errorf("%v: %w", rows.Files, err)
		}
	}
	m.design.rescale(m.inputs, m.outputs)
	data.Training, data.Validation = rows.Split(m.seen)
	slices.Sort(m.seen)
	if m.Kind == Mean {
		return data, nil
	}

	columns, width := make([]train.Column, len(quantities)), 0
	for c, known := range slices.Concat(m.inputs, m.outputs) {
		columns[c], width = train.Column{Quantity: quantities[c], Scaling: known.Scaling, Start: width}, width+quantities[c].Size()
		if spill == nil {
			columns[c].Numbers = make([]float32, 0, rows.Len()*quantities[c].Size())
		}
	}
	data.Inputs, data.Outputs = columns[:len(m.Inputs)], columns[len(m.Inputs):]
	normaliser, row := m.newNormaliser(quantities), make([]float32, width)
	err = scan(func(sample [][]float64) error {
		if _, err := normaliser.apply(sample); err != nil {
			return err
		}
		for c, values := range sample {
			numbers := row[columns[c].Start:][:len(values)]
			if columns[c].Encode(numbers, values); spill == nil {
				columns[c].Numbers = append(columns[c].Numbers, numbers...)
			}
		}
		if spill == nil {
			return nil
		}
		return spill.Append(row)
	})
	if spill != nil {
		err = cmp.Or(spill.Flush(), err) // a full disk is not the fault of a row
	}
	return data, err
}

// summarise stores the hashes, statistics and scalings of the rows. The scalings are those of the samples that the
// network will see: normalised, and under the symmetries.
func (m *Model) summarise(scan func(visit func(sample [][]float64) error) error, r recipe, symmetries [][]quantity.Transform) error {
	quantities := slices.Concat(m.Inputs, m.Outputs)
	var raw, seen []*train.Summary
	for _, q := range quantities {
		raw = append(raw, train.NewSummary(q))
	}
	transformed := m.homogeneous || len(m.logarithms) > 0 || symmetries != nil
	if seen = raw; transformed {
		seen = nil
		for _, q := range quantities {
			seen = append(seen, train.NewSummary(q))
		}
	}
	normaliser, names, rng := m.newNormaliser(quantities), quantity.Names(m.Inputs), rand.New(rand.NewPCG(r.Seed, 3))
	var image []float64
	err := scan(func(sample [][]float64) error {
		m.seen = append(m.seen, artifacts.SampleHash(names, sample[:len(names)]))
		for c, values := range sample {
			raw[c].Add(values)
		}
		if !transformed {
			return nil
		}
		if _, err := normaliser.apply(sample); err != nil {
			return err
		}
		chosen := rng.IntN(max(1, len(symmetries)))
		for c, values := range sample {
			if symmetries != nil {
				image = slices.Grow(image[:0], len(values))[:len(values)]
				symmetries[chosen][c].Apply(image, values)
				values = image
			}
			seen[c].Add(values)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for c, s := range raw {
		if c < len(m.Inputs) {
			m.inputs = append(m.inputs, statistics{r.scaleInput(seen[c]), s.Mean, s.Min, s.Max})
		} else {
			m.outputs = append(m.outputs, statistics{r.scaleOutput(seen[c]), s.Mean, s.Min, s.Max})
		}
	}
	return nil
}

// weightByPrior makes the network see each component of a prior's parameters in proportion to its weight √τ.
func (m *Model) weightByPrior() error {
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
	}
	return nil
}
