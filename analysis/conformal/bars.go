package conformal

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/quantity"
)

// Bars are an interval for each component of a vector, or one band that holds all points and channels of a field at
// once. Give Shape the shaping rows of a Split, then Rank the others, and call Finish before Bounds. They keep a few
// samples' worth of values and the scores, and serve one goroutine at a time.
type Bars struct {
	quantity.Quantity
	scale       scale
	shapingRows int
	settled     bool
	// scores has a list for each component of a vector, or one for a field; value i belongs to list i mod their number.
	scores    [][]float64
	quantiles []float64
	sigma     []float64
}

// NewBars returns bars for q, whose estimates have a spread if they come from an ensemble.
func NewBars(q quantity.Quantity, ensemble bool) *Bars {
	lists := q.Size()
	if q.IsField() {
		lists = 1
	}
	return &Bars{
		Quantity: q,
		scale:    newScale(q, ensemble),
		scores:   make([][]float64, lists),
		sigma:    make([]float64, q.Size()),
	}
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
	b.scale.add(truth, e)
	b.shapingRows++
}

// Rank keeps a row's scores: |y − ŷ|/σ for each component of a vector, or its maximum over a field.
func (b *Bars) Rank(truth []float64, e Estimate) {
	if !b.settled {
		b.scale.settle(b.shapingRows)
		b.settled = true
	}
	b.scale.fill(b.sigma, e)
	for list := range b.scores {
		score := 0.0
		for i := list; i < len(truth); i += len(b.scores) {
			score = max(score, math.Abs(truth[i]-e.Values[i])/b.sigma[i])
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
	}
	return nil
}

// Bounds writes ŷ ∓ quantile·σ to lower and upper. It moves them outwards by a few units of rounding, float32's for a
// field, so that a truth on the boundary stays inside when they are stored.
func (b *Bars) Bounds(lower, upper []float64, e Estimate) {
	rounding := 0x1p-50
	if b.IsField() {
		rounding = 0x1p-23
	}
	b.scale.fill(b.sigma, e)
	for list, quantile := range b.quantiles {
		for i := list; i < len(lower); i += len(b.quantiles) {
			half := quantile * b.sigma[i]
			half += rounding * (half + math.Abs(e.Values[i]))
			lower[i], upper[i] = e.Values[i]-half, e.Values[i]+half
		}
	}
}
