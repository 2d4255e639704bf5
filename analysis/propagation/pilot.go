package propagation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
)

const pilotPoints = 8 * replicates

// A scaling makes a value's numbers of order one, t = (y − centre)/unit, so that their sums stay accurate.
type scaling struct{ centre, unit float64 }

// A pilot is a first small sample, which enters no estimate.
type pilot struct {
	scalings   []scaling
	histograms []histogram // empty
}

func (e *evaluator) runPilot(ctx context.Context, seed uint64) (p pilot, err error) {
	values := make([]float64, len(e.chosen)*pilotPoints)
	points := newDesign(seed, forPilot, e.Space.Dim(), pilotPoints)
	_, err = e.sweep(ctx, points, 0, func(ctx context.Context, w *worker, b block) error {
		x, y := w.parameters(b.u), resize(&w.ya, len(e.chosen)*b.rows)
		err := w.evaluate(ctx, y, x)
		for v := range e.chosen {
			copy(values[v*pilotPoints+b.first:], y[v*b.rows:][:b.rows])
		}
		return err
	})
	if err != nil {
		return p, err
	}
	for sample := range slices.Chunk(values, pilotPoints) {
		if sample = slices.DeleteFunc(sample, math.IsNaN); len(sample) == 0 {
			return p, errors.New("the model fails at every point tried")
		}
		slices.Sort(sample)
		centre := sample[len(sample)/2]
		p.scalings = append(p.scalings, scaling{centre, cmp.Or(sample[len(sample)-1]-sample[0], math.Abs(centre), 1)})
		p.histograms = append(p.histograms, newHistogram(sample))
	}
	return p, nil
}
