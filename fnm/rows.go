package fnm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/quantity"

	"gonum.org/v1/gonum/floats"
)

// readRows reads the model's columns twice: for their statistics, which it stores in the model, then to scale them.
// Only the scaled numbers, in single precision, stay in memory.
func (m *Model) readRows(ctx context.Context, rows draw, r recipe) (data train.Data, err error) {
	quantities := slices.Concat(m.Inputs, m.Outputs)
	scan := func(visit func(sample [][]float64) error) error {
		return rows.scan(ctx, quantity.Names(quantities), visit)
	}
	m.seen = make([]uint64, 0, rows.len())
	if r.usesPhysics {
		if data.Symmetries, err = train.Group(m.Physics.Symmetries, quantities); err != nil {
			return data, fmt.Errorf("%v: %w", rows.files, err)
		}
	}
	if err := m.summarise(scan, r, data.Symmetries); err != nil {
		return data, err
	}
	if r.vectorScaling == PriorScaling {
		if err := m.weightByPrior(); err != nil {
			return data, fmt.Errorf("%v: %w", rows.files, err)
		}
	}
	m.design.rescale(m.inputs, m.outputs)

	columns, normaliser, next := make([]train.Column, len(quantities)), m.newNormaliser(quantities), 0
	for c, known := range slices.Concat(m.inputs, m.outputs) {
		columns[c] = train.Column{Quantity: quantities[c], Scaling: known.Scaling, Numbers: make([]float32, rows.len()*quantities[c].Size())}
	}
	data.Inputs, data.Outputs = columns[:len(m.Inputs)], columns[len(m.Inputs):]
	data.Training, data.Validation = rows.split(m.seen)
	slices.Sort(m.seen)
	return data, scan(func(sample [][]float64) error {
		if _, err := normaliser.apply(sample); err != nil {
			return err
		}
		for c, values := range sample {
			columns[c].Encode(columns[c].Numbers[next*len(values):], values)
		}
		next++
		return nil
	})
}

// summarise stores the hashes, statistics and scalings of the rows. The scalings are those of the samples that the
// network will see: normalised, and under the symmetries.
func (m *Model) summarise(scan func(visit func(sample [][]float64) error) error, r recipe, symmetries [][]quantity.Transform) error {
	quantities := slices.Concat(m.Inputs, m.Outputs)
	var raw, seen []*train.Summary
	for _, q := range quantities {
		raw = append(raw, train.NewSummary(q))
	}
	transformed := m.homogeneous || symmetries != nil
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
