package propagation

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Estimate is a value and its confidence interval. What is undefined is NaN.
type Estimate struct{ Value, Low, High float64 }

var undefined = bare(math.NaN())

// bare returns a value that has no interval.
func bare(value float64) Estimate { return Estimate{value, math.NaN(), math.NaN()} }

func around(value, margin float64) Estimate { return Estimate{value, value - margin, value + margin} }

// Margin returns the distance from the value to the farther end of the interval.
func (e Estimate) Margin() float64 { return max(e.High-e.Value, e.Value-e.Low) }

func (e Estimate) through(increasing func(float64) float64) Estimate {
	return Estimate{increasing(e.Value), increasing(e.Low), increasing(e.High)}
}

// asShare moves the estimate into the range from 0 to 1.
func (e Estimate) asShare() Estimate {
	return e.through(func(v float64) float64 { return min(max(v, 0), 1) })
}

// A confidence is the probability that an interval holds the truth.
type confidence float64

// tail is the probability of missing on one side.
func (c confidence) tail() float64 { return (1 - float64(c)) / 2 }

// student returns the number of standard errors in the margin of a mean of n values.
func (c confidence) student(n int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(1 - c.tail())
}

// A jackknife estimates functions of sums over a design. The standard error comes from leaving out each replicate.
type jackknife struct {
	sums    [][]float64 // of each replicate
	total   []float64
	student float64
}

func newJackknife(sums [][]float64, c confidence) jackknife {
	j := jackknife{sums, make([]float64, len(sums[0])), c.student(len(sums))}
	for _, s := range sums {
		floats.Add(j.total, s)
	}
	return j
}

// estimate applies f to the sums from first to end. If one replicate alone makes it defined, its interval has no ends.
func (j jackknife) estimate(first, end int, f func(sums []float64) float64) Estimate {
	total := j.total[first:end]
	rest := make([]float64, end-first)
	without := make([]float64, len(j.sums)) // f without each replicate
	for r, s := range j.sums {
		without[r] = f(floats.SubTo(rest, total, s[first:end]))
	}
	margin := j.student * math.Sqrt(float64(len(without)-1)*stat.PopVariance(without, nil))
	if math.IsNaN(margin) {
		margin = math.Inf(1)
	}
	return around(f(total), margin)
}

// proportion returns the Clopper-Pearson interval of an event that happened seen times, and may have in up to unknown
// more, beside known trials.
func (c confidence) proportion(seen, known, unknown float64) Estimate {
	e := Estimate{seen / known, 0, 1}
	if seen > 0 {
		e.Low = betaQuantile(c.tail(), seen, known+unknown-seen+1)
	}
	if seen < known {
		e.High = betaQuantile(1-c.tail(), seen+unknown+1, known-seen)
	}
	return e
}

func betaQuantile(p, alpha, beta float64) float64 {
	return distuv.Beta{Alpha: alpha, Beta: beta}.Quantile(p)
}

// quantile returns the interval between the order statistics that the binomial law gives, widened to whole bins, and
// wherever the unknown further values might lie. An end beyond all values is infinite.
func (c confidence) quantile(r ranking, p, unknown float64) Estimate {
	below := distuv.Binomial{N: r.count() + unknown, P: p}
	// Each end is sought on its own side of the mean, at which the CDF of billions of trials does not converge.
	rank := func(probability, from, to float64) float64 {
		reaches := func(k int) bool { return below.CDF(from+float64(k)) >= probability }
		return from + float64(sort.Search(int(to-from), reaches))
	}
	e := Estimate{r.quantile(p), math.Inf(-1), math.Inf(1)}
	if low := rank(c.tail(), 0, math.Ceil(below.Mean())) - unknown; low >= 1 {
		e.Low = min(r.binOf(low).low, e.Value)
	}
	if high := rank(1-c.tail(), math.Floor(below.Mean()), below.N) + 1; high <= r.count() {
		e.High = max(r.binOf(high).high, e.Value)
	}
	return e
}
