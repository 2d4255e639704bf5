package pilot

import (
	"context"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/transform"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// Values bounds the values that are held to choose or to correct transforms, unless the rows are very long.
const Values = 1 << 16

func rowsFor(inputs, outputs []quantity.Quantity) int {
	return min(max(Values/Width(inputs, outputs), Rows/4), Rows)
}

// Memory returns the bytes of a pilot's rows, of their copies, and of its Gaussian process.
func Memory(inputs, outputs []quantity.Quantity) int {
	const copies, matrices = 4, 3
	rows := rowsFor(inputs, outputs)
	return 8 * rows * (copies*Width(inputs, outputs) + matrices*rows)
}

// ChooseTransforms compresses the inputs that a log-uniform prior draws, and the channels that a pilot finds to gain.
func ChooseTransforms(
	ctx context.Context, u *units.Units, rows trainset.Draw, priors []quantity.Prior, r units.Recipe,
) error {
	columns, inputs, outputs := u.Columns(), units.Quantities(u.Inputs), units.Quantities(u.Outputs)
	p := New(inputs, outputs)
	for _, c := range p.Inputs {
		if isLogUniform(inputs[c.Column], c.Channel, priors) {
			c.Kind, c.Unit, c.Chosen = transform.Log, 1, true
		}
	}
	err := p.read(ctx, rows.First(rowsFor(inputs, outputs)))
	if err != nil {
		return err
	}
	var summaries []*train.Summary
	ranges := func(c *Channel) (least, greatest float64) {
		if summaries == nil {
			summaries, err = summariesOf(ctx, rows.Selection, outputs)
		}
		return summaries[c.Column-len(inputs)].Range(c.Channel)
	}
	found := p.Propose(ranges, r.Smooth)
	if r.TriesPowerLaws {
		found = p.ProposePowerLaws(ranges) || found
	}
	if err != nil {
		return err
	}
	if found {
		p.Choose(ctx, r.Accuracy)
	}
	var chosen []string
	for _, c := range slices.Concat(p.Inputs, p.Outputs) {
		if c.Chosen {
			column := columns[c.Column]
			column.Transforms = append(column.Transforms, c.Transform)
			chosen = append(chosen, column.ChannelName(c.Channel))
		}
	}
	const mostNamed = 8
	if len(chosen) > mostNamed {
		chosen = append(chosen[:mostNamed], "…")
	}
	if chosen != nil && r.TriesPowerLaws {
		logrus.Infof("working on a logarithmic scale for %s", strings.Join(chosen, ", "))
	} else if chosen != nil {
		logrus.Infof("transforming values that span decades: %s", strings.Join(chosen, ", "))
	}
	return ctx.Err()
}

// isLogUniform reports whether a log-uniform prior draws a value of a vector. Its priors fill it one after another.
func isLogUniform(q quantity.Quantity, value int, priors []quantity.Prior) bool {
	for _, p := range priors {
		if p.Column != q.Name || q.IsField() {
			continue
		}
		if value < p.Size() {
			return p.Kind == quantity.LogUniform
		}
		value -= p.Size()
	}
	return false
}

// summariesOf returns the summary of each quantity, which is incomplete if there is an error.
func summariesOf(
	ctx context.Context, rows trainset.Selection, quantities []quantity.Quantity,
) ([]*train.Summary, error) {
	summaries := units.NewSummaries(quantities)
	return summaries, rows.Scan(ctx, quantity.Names(quantities), func(sample [][]float64) error {
		for i, values := range sample {
			summaries[i].Add(values)
		}
		return nil
	})
}
