package conformal

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/uncertainty"
	"fnmflow/quantity"
)

// Bars are an interval for each component of a vector, or one band that holds all points and channels of a field at
// once. Give Shape the shaping rows of a Split, then Rank the others, and call Finish before Bounds. They keep a few
// samples' worth of values and the scores, and serve one goroutine at a time.
type Bars struct {
	quantity.Quantity
	// Scales has, for each channel, the one on which it is scored. They are linear unless set before the first row.
	Scales []uncertainty.Scale

	scale scale
	// truth and estimate hold the latest row on those scales.
	truth       []float64
	estimate    Estimate
	shapingRows int
	settled     bool
	// scores has a list for each component of a vector, or one for a field; value i belongs to list i mod their number.
	scores    [][]float64
	quantiles []float64
	sigma     []float64
}

// NewBars returns bars for q, whose estimates have a spread if they come from an ensemble.
func NewBars(q quantity.Quantity, ensemble bool) *Bars {
	lists := 1
	if q.IsVector() {
		lists = q.Size()
	}
	return &Bars{
		Quantity: q,
		Scales:   make([]uncertainty.Scale, q.Channels()),
		scale:    newScale(q, ensemble),
		scores:   make([][]float64, lists),
	}
}

// onScales returns an estimate on the scales, in memory that the next call reuses.
func (b *Bars) onScales(e Estimate) Estimate {
	scaled := &b.estimate
	scaled.Values = append(scaled.Values[:0], e.Values...)
	scaled.Spread = append(scaled.Spread[:0], e.Spread...)
	scaled.Deviations = append(scaled.Deviations[:0], e.Deviations...)
	for channel, s := range b.Scales {
		for i := channel; i < len(e.Values) && s.IsLogarithmic(); i += len(b.Scales) {
			scaled.Values[i] = s.Apply(e.Values[i])
			for _, widths := range [][]float64{scaled.Spread, scaled.Deviations} {
				if len(widths) > 0 {
					widths[i] /= math.Abs(s.Slope(e.Values[i]))
				}
			}
		}
	}
	return *scaled
}

// truthOnScales does the same for a truth. One that is negative ends the belief that its channel is Positive.
func (b *Bars) truthOnScales(truth []float64) []float64 {
	b.truth = b.truth[:0]
	for i, y := range truth {
		s := &b.Scales[i%len(b.Scales)]
		s.Positive = s.Positive && y >= 0
		b.truth = append(b.truth, s.Apply(y))
	}
	return b.truth
}

// Shape lets a row shape σ. Where σ is constant, as for the vectors of one model, the row is ranked instead.
func (b *Bars) Shape(truth []float64, e Estimate) {
	if b.scale.isConstant() {
		b.Rank(truth, e)
		return
	}
	if b.settled {
		panic("conformal: Shape after Rank")
	}
	b.scale.add(b.truthOnScales(truth), b.onScales(e))
	b.shapingRows++
}

// Rank keeps a row's scores: |y − ŷ|/σ for each component of a vector, or its maximum over a field.
func (b *Bars) Rank(truth []float64, e Estimate) {
	if !b.settled {
		b.scale.settle(b.shapingRows)
		b.settled = true
	}
	truth, e = b.truthOnScales(truth), b.onScales(e)
	b.sigma = b.scale.fill(b.sigma, e)
	for list := range b.scores {
		score := 0.0
		for i := list; i < len(truth); i += len(b.scores) {
			score = max(score, math.Abs(truth[i]-e.Values[i])/b.sigma[i])
		}
		if math.IsNaN(score) { // the truth has no logarithm
			score = math.Inf(1)
		}
		b.scores[list] = append(b.scores[list], score)
	}
}

// Ranked returns the number of rows that were ranked.
func (b *Bars) Ranked() int { return len(b.scores[0]) }

// Finish picks the scores that give the coverage, which lies between 0 and 1.
func (b *Bars) Finish(coverage float64) error {
	k := Rank(b.Ranked(), coverage)
	if k > b.Ranked() {
		return fmt.Errorf("%d rows are left to rank the errors of %s, and coverage %v needs %d",
			b.Ranked(), b.Name, coverage, RowsNeeded(coverage))
	}
	b.quantiles = make([]float64, len(b.scores))
	for list, scores := range b.scores {
		slices.Sort(scores)
		b.quantiles[list] = scores[k-1]
		if math.IsInf(scores[k-1], 1) {
			return fmt.Errorf("the model learned the logarithm of %s, and too many of the rows have none", b.Name)
		}
	}
	return nil
}

// Bounds writes ŷ ∓ quantile·σ, on the scales, to lower and upper. It moves them outwards by a few units of rounding,
// float32's for a field, so that a truth on the boundary stays inside when they are stored.
func (b *Bars) Bounds(lower, upper []float64, e Estimate) {
	rounding := 0x1p-50
	if !b.IsVector() {
		rounding = 0x1p-23
	}
	b.sigma = b.scale.fill(b.sigma, b.onScales(e))
	for list, quantile := range b.quantiles {
		for i := list; i < len(lower); i += len(b.quantiles) {
			s, y := b.Scales[i%len(b.Scales)], e.Values[i]
			half := quantile * b.sigma[i] * math.Abs(s.Slope(y))
			half += rounding * (half + math.Abs(y))
			lower[i], upper[i] = s.Add(y, -half), s.Add(y, half)
		}
	}
}
