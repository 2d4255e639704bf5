package propagation

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm"
)

// Shares of the prior far from the data: one that is warned of, and the most that a study takes.
const notableFarShare, mostFarShare = 0.01, 0.1

// A farShare is the part of the prior that lies far from the data, where the model's values say nothing.
type farShare struct {
	share float64
	worst fnm.Excess
	// unknown is the share that the intervals allow for: as much as the sample leaves possible.
	unknown float64
	// unseen is the share that the sample may have missed altogether.
	unseen float64
}

func (f farShare) String() string {
	return fmt.Sprintf("%.1f%% of the prior lies far from the training data (at worst, %v)", 100*f.share, f.worst)
}

// findFarShare samples the prior, and refuses one of which too much is far.
func (s *study) findFarShare(ctx context.Context) error {
	const leastPoints, mostPoints = 1 << 10, 1 << 14
	dim := s.Space.Dim()
	points := min(max(s.Points/4/replicates*replicates, leastPoints), mostPoints)
	excesses := make([]fnm.Excess, points)
	sample := newDesign(s.Seed, forFarShare, dim, points)
	sums, err := s.sweep(ctx, sample, 2, func(ctx context.Context, w *worker, b block) error {
		x := w.parameters(b.u)
		for row := range b.rows {
			excesses[b.first+row] = w.model.Excess(x[row*dim:][:dim])
			if excesses[b.first+row].Fraction > 0 {
				b.sums[0]++
			}
		}
		b.sums[1] = float64(b.rows)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	share := newJackknife(sums, s.confidence).estimate(0, 2, func(sums []float64) float64 { return sums[0] / sums[1] })
	s.far.share = share.Value
	s.far.worst = slices.MaxFunc(excesses, func(a, b fnm.Excess) int { return cmp.Compare(a.Fraction, b.Fraction) })
	if s.Extrapolate {
		return nil
	}
	if s.far.share > mostFarShare {
		return fmt.Errorf("%v, so the statistics would be guesses; narrow the prior with --priors, "+
			"train on runs that cover it, or pass --extrapolate", s.far)
	}
	s.far.unknown, s.far.unseen = share.High, s.confidence.proportion(0, float64(points), 0).High
	return nil
}

func (s *study) farWarning() string {
	if s.Extrapolate {
		return fmt.Sprintf("the model extrapolates: %v, and the intervals do not allow for that", s.far)
	}
	return fmt.Sprintf("%v, and the intervals are wider by that share", s.far)
}

func (e Estimate) widened(by float64) Estimate { return Estimate{e.Value, e.Low - by, e.High + by} }

// leeway returns by how much a function of the power sums of value v changes as a share of the points moves between
// the least value seen, the mean and the greatest.
func (d distribution) leeway(v int, share float64, f func(sums []float64) float64) float64 {
	if share == 0 {
		return 0
	}
	sums := d.total[powers*v:][:powers]
	h, scaling := &d.histograms[v], d.scalings[v]
	results := []float64{f(sums)}
	least, greatest := (h.least-scaling.centre)/scaling.unit, (h.greatest-scaling.centre)/scaling.unit
	for _, t := range []float64{least, sums[1] / sums[0], greatest} {
		moved := make([]float64, powers)
		for k := range moved {
			moved[k] = (1-share)*sums[k] + share*sums[0]*math.Pow(t, float64(k))
		}
		results = append(results, f(moved))
	}
	return slices.Max(results) - slices.Min(results)
}

// quantile is that of the confidence, for a probability that is uncertain by the unknown share.
func (f farShare) quantile(c confidence, r ranking, p, failed float64) Estimate {
	e := Estimate{r.quantile(p), math.Inf(-1), math.Inf(1)}
	if p-f.unknown > 0 {
		e.Low = c.quantile(r, p-f.unknown, failed).Low
	}
	if p+f.unknown < 1 {
		e.High = c.quantile(r, p+f.unknown, failed).High
	}
	return e
}

func logVariance(sums []float64) float64 {
	_, variance, _, _ := central(sums)
	return math.Log(variance)
}
