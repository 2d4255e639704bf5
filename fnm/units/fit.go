package units

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/transform"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Recipe says how a model wants its rows.
type Recipe struct {
	// Validation is the fraction of the rows that is held out.
	Validation float64
	// CrossValidates says that the model can score itself on all its rows, so that none need be held out.
	CrossValidates bool
	// UsesPhysics lets training draw on the symmetries and the scaling law that the problem declares.
	UsesPhysics bool
	// Adapts lets the data keep outputs positive or constant, and choose the sizes that a relative loss divides by.
	Adapts bool
	// Accuracy is roughly the least error that the model reaches, over the spread of an output. Unless it is 0, values
	// that span decades are transformed where a pilot model gains by it.
	Accuracy float64
	// TriesPowerLaws also tries the logarithms of values that span less. OmitsSlips leaves out the rows that a slipped
	// decimal point explains.
	TriesPowerLaws, OmitsSlips bool
	// Smooth says that the model cannot follow the steps that a transform may make of a field's zeros.
	Smooth bool
	// WeightsByPrior shows the model each component of a prior's parameters in proportion to its weight √τ.
	WeightsByPrior bool

	ScaleInput, ScaleOutput func(*train.Summary) train.Scaling
	// Rescale, if set, corrects the scalings once they are all known.
	Rescale func(u *Units)
}

// Rows are those that units are fitted to, with what their problem declares.
type Rows struct {
	trainset.Selection
	Priors []quantity.Prior
	// Symmetries is as in [train.Data]. Seed chooses the one under which each row is summarised.
	Symmetries [][]quantity.Transform
	Seed       uint64
}

// Fit sets the statistics and the scalings, once any logarithms are chosen. It returns summaries of the samples that
// the model will see: transformed, at scale 1, and under the symmetries.
func (u *Units) Fit(ctx context.Context, rows Rows, r Recipe) ([]*train.Summary, error) {
	raw, prepared, err := u.summarise(ctx, rows)
	if err != nil {
		return nil, err
	}
	if err := u.Settle(raw, prepared, rows.Priors, r); err != nil {
		return nil, fmt.Errorf("%v: %w", rows.Files, err)
	}
	for _, c := range u.Outputs {
		if err := c.smoothScale(rows.Files); err != nil {
			return nil, err
		}
	}
	if r.Rescale != nil {
		r.Rescale(u)
	}
	return prepared, nil
}

// Settle sets the statistics from summaries of the physical values, and the scalings from those of what the model sees.
func (u *Units) Settle(raw, prepared []*train.Summary, priors []quantity.Prior, r Recipe) error {
	for i, c := range u.Columns() {
		c.Mean, c.Least, c.Greatest = raw[i].Mean, raw[i].Min, raw[i].Max
	}
	for i, c := range u.Inputs {
		c.Scaling = r.ScaleInput(prepared[i])
		if r.WeightsByPrior {
			if err := c.weightByPrior(priors); err != nil {
				return err
			}
		}
	}
	for i, c := range u.Outputs {
		summary := prepared[len(u.Inputs)+i]
		c.Scaling = r.ScaleOutput(summary)
		if r.Adapts {
			summary.Pin(c.Scaling)
		}
		if r.Adapts && u.Law == nil { // a bound of a fixed size would break the law
			c.keepPositive(summary)
		}
	}
	return nil
}

func (u *Units) summarise(ctx context.Context, rows Rows) (raw, prepared []*train.Summary, err error) {
	quantities := Quantities(u.Columns())
	raw = NewSummaries(quantities)
	prepared = raw
	isTransformed := func(c *Column) bool { return c.Transforms != nil }
	differ := u.Law != nil || rows.Symmetries != nil || slices.ContainsFunc(u.Columns(), isTransformed)
	if differ {
		prepared = NewSummaries(quantities)
	}
	preparing, random := u.preparing(), rand.New(rand.NewPCG(rows.Seed, 3))
	var image []float64
	err = rows.Scan(ctx, quantity.Names(quantities), func(sample [][]float64) error {
		for c, values := range sample {
			raw[c].Add(values)
		}
		if !differ {
			return nil
		}
		sample, err := preparing.Run(sample)
		chosen := random.IntN(max(1, len(rows.Symmetries)))
		for c, values := range sample {
			if rows.Symmetries != nil {
				image = lists.Resized(image, len(values))
				rows.Symmetries[chosen][c].Apply(image, values)
				values = image
			}
			prepared[c].Add(values)
		}
		return err
	})
	return raw, prepared, err
}

// NewSummaries returns an empty summary of each quantity.
func NewSummaries(quantities []quantity.Quantity) (summaries []*train.Summary) {
	for _, q := range quantities {
		summaries = append(summaries, train.NewSummary(q))
	}
	return summaries
}

func (c *Column) weightByPrior(priors []quantity.Prior) error {
	for _, prior := range priors {
		if prior.Column != c.Name || prior.Dim != c.Size() {
			continue
		}
		if err := prior.Validate(); err != nil {
			return err
		}
		weights := prior.Weights()
		floats.Scale(1/floats.Max(weights), weights)
		floats.Div(c.Scaling.Scale, weights)
	}
	return nil
}

// keepPositive bounds each plain channel that was always positive. The bound bends predictions only far below the least
// value seen, so it changes nothing in training.
func (c *Column) keepPositive(seen *train.Summary) {
	const below = 0.01
	isTransformed := make([]bool, c.Channels())
	for _, f := range c.Transforms {
		isTransformed[f.Channel] = true
	}
	for channel := range isTransformed {
		least, _ := seen.Range(channel)
		bound := transform.Transform{Channel: channel, Kind: transform.Positive, Unit: below * least}
		if !isTransformed[channel] && bound.Unit > 0 {
			c.Transforms = append(c.Transforms, bound)
		}
	}
}
