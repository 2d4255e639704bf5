package propagation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm"
)

const pilotPoints = 8 * replicates

// A frame makes a value's numbers of order one, t = (y − centre)/unit, so that no offset or scale costs their sums accuracy.
type frame struct{ centre, unit float64 }

// A pilot is a first small sample, which enters no estimate.
type pilot struct {
	frames     []frame
	histograms []histogram // empty
	excesses   []fnm.Excess
}

func (e *evaluator) runPilot(ctx context.Context, seed uint64) (p pilot, err error) {
	dim, values := e.Space.Dim(), make([]float64, len(e.chosen)*pilotPoints)
	p.excesses = make([]fnm.Excess, pilotPoints)
	_, err = e.sweep(ctx, newDesign(seed, forPilot, dim, pilotPoints), 0, func(ctx context.Context, w *worker, b block) error {
		x, y := w.parameters(b.u), resize(&w.ya, len(e.chosen)*b.rows)
		for row := range b.rows {
			p.excesses[b.first+row] = w.model.Excess(x[row*dim:][:dim])
		}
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
		p.frames = append(p.frames, frame{centre, cmp.Or(sample[len(sample)-1]-sample[0], math.Abs(centre), 1)})
		p.histograms = append(p.histograms, newHistogram(sample))
	}
	return p, nil
}

// extrapolation returns a warning if the prior leads well outside the training ranges, and otherwise "". Any new sample
// passes the ends of a training set a little, and so counts only by a tenth of a range often, or by half of one at times.
func (p pilot) extrapolation() string {
	worst := slices.MaxFunc(p.excesses, func(a, b fnm.Excess) int { return cmp.Compare(a.Fraction, b.Fraction) })
	for _, limit := range []struct{ fraction, share float64 }{{0.1, 0.1}, {0.5, 0.01}} {
		share := 0.0
		for _, excess := range p.excesses {
			if excess.Fraction > limit.fraction {
				share += 1.0 / pilotPoints
			}
		}
		if share > limit.share {
			return fmt.Sprintf("the model extrapolates: %.0f%% of the prior lies outside a range seen in training by over %.0f%% of its length; at worst, %v",
				100*share, 100*limit.fraction, worst)
		}
	}
	return ""
}
