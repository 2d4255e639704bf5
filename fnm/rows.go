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
func (m *Model) readRows(ctx context.Context, file *artifacts.Dataset, chosen []int, r recipe) (data train.Data, err error) {
	quantities, rows := slices.Concat(m.Inputs, m.Outputs), slices.Sorted(slices.Values(chosen))
	scan := func(visit func(sample [][]float64) error) error {
		sample := make([][]float64, len(quantities))
		return file.Scan(quantity.Names(quantities), rows, func(b *artifacts.Batch) error {
			for row := range b.Len() {
				for c := range sample {
					sample[c] = b.Sample(c, row)
				}
				if err := visit(sample); err != nil {
					return fmt.Errorf("%s: id %d: %w", file.Path, b.IDs[row], err)
				}
			}
			return ctx.Err()
		})
	}
	if r.usesPhysics {
		if data.Symmetries, err = train.Group(m.Physics.Symmetries, quantities); err != nil {
			return data, fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	if err := m.summarise(scan, r, data.Symmetries); err != nil {
		return data, err
	}
	if r.vectorScaling == PriorScaling {
		if err := m.weightByPrior(); err != nil {
			return data, fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	m.design.rescale(m.inputs, m.outputs)

	columns, normaliser, next := make([]train.Column, len(quantities)), m.newNormaliser(quantities), 0
	for c, known := range slices.Concat(m.inputs, m.outputs) {
		columns[c] = train.Column{Quantity: quantities[c], Scaling: known.Scaling, Numbers: make([]float32, len(rows)*quantities[c].Size())}
	}
	data.Inputs, data.Outputs = columns[:len(m.Inputs)], columns[len(m.Inputs):]
	data.Training, data.Validation = split(chosen, rows, r.validation)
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
	slices.Sort(m.seen)
	for c, s := range raw {
		if c < len(m.Inputs) {
			m.inputs = append(m.inputs, statistics{r.scaleInput(seen[c]), s.Mean, s.Min, s.Max})
		} else {
			m.outputs = append(m.outputs, statistics{r.scaleOutput(seen[c]), s.Mean, s.Min, s.Max})
		}
	}
	return nil
}

// split returns the indices in sorted of the training and the validation rows. The latter are spread evenly through
// the random order, so that fewer rows hold out a subset of what more do.
func split(order, sorted []int, fraction float64) (training, validation []int) {
	for i, position := range order {
		row, _ := slices.BinarySearch(sorted, position)
		if math.Floor(float64(i+1)*fraction) > math.Floor(float64(i)*fraction) {
			validation = append(validation, row)
		} else {
			training = append(training, row)
		}
	}
	return training, validation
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
