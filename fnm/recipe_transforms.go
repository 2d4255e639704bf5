package fnm

import (
	"context"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/pilot"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// pilotValues bounds the values that are held to choose or to correct transforms, unless the rows are very long.
const pilotValues = 1 << 16

func (m *Model) pilotRows() int {
	return min(max(pilotValues/pilot.Width(m.Inputs, m.Outputs), pilot.Rows/4), pilot.Rows)
}

// pilotMemory returns the bytes of the pilot's rows, of their copies, and of its Gaussian process.
func (m *Model) pilotMemory() int {
	const copies, matrices = 4, 3
	return 8 * m.pilotRows() * (copies*pilot.Width(m.Inputs, m.Outputs) + matrices*m.pilotRows())
}

// accuracy returns roughly the least error that the kind of model reaches, over the spread of an output.
func (m *Model) accuracy() float64 {
	if m.Kind == GaussianProcess {
		return 1e-7
	}
	return 3e-3
}

// chooseTransforms compresses the inputs that a log-uniform prior draws, and the channels that a pilot finds to gain.
func (j *job) chooseTransforms(ctx context.Context, rows trainset.Draw) error {
	m := j.model
	m.transforms = transforms{}
	// A scaling law, a symmetry and the equation of a fixed point all hold for the values themselves.
	if !j.recipe.transforms || m.homogeneous || j.recipe.symmetries != nil || m.projection.FixedPoint {
		return nil
	}
	quantities, declared := slices.Concat(m.Inputs, m.Outputs), m.priorLogarithms()
	p := pilot.New(m.Inputs, m.Outputs)
	for _, c := range p.Inputs {
		if f, ok := declared.logarithmic(quantities[c.Column].Name, c.Channel); ok {
			c.Transform, c.Chosen = f, true
		}
	}
	err := rows.First(m.pilotRows()).Scan(ctx, quantity.Names(quantities), func(sample [][]float64) error {
		p.Add(sample)
		return nil
	})
	if err != nil {
		return err
	}
	var outputs []*train.Summary
	found := p.Propose(func(c *pilot.Channel) (least, greatest float64) {
		if outputs == nil {
			outputs, err = summariesOf(ctx, rows.Selection, m.Outputs)
		}
		return outputs[c.Column-len(m.Inputs)].Range(c.Channel)
	}, m.Kind == Polynomial)
	if err != nil {
		return err
	}
	if found {
		p.Choose(ctx, m.accuracy())
	}
	var names []string
	for _, c := range slices.Concat(p.Inputs, p.Outputs) {
		if q := quantities[c.Column]; c.Chosen {
			m.transforms[q.Name] = append(m.transforms[q.Name], c.Transform)
			names = append(names, q.ChannelName(c.Channel))
		}
	}
	const mostNamed = 8
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "…")
	}
	if names != nil {
		logrus.Infof("transforming values that span decades: %s", strings.Join(names, ", "))
	}
	return ctx.Err()
}

// summariesOf returns the summary of each quantity, which is incomplete if there is an error.
func summariesOf(
	ctx context.Context, rows trainset.Selection, quantities []quantity.Quantity,
) ([]*train.Summary, error) {
	var summaries []*train.Summary
	for _, q := range quantities {
		summaries = append(summaries, train.NewSummary(q))
	}
	return summaries, rows.Scan(ctx, quantity.Names(quantities), func(sample [][]float64) error {
		for i, values := range sample {
			summaries[i].Add(values)
		}
		return nil
	})
}
