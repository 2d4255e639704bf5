// Package conformal puts split-conformal error bars on predictions.
//
// A held-out row's score is its error over a scale σ that depends on the prediction alone. If a new row is exchangeable
// with n held-out ones, its score is equally likely to take each of n+1 places among theirs, so it is at most the k-th
// smallest with probability k/(n+1), whatever the model and σ. A good σ only makes the bars narrower.
package conformal

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Rank returns k = ⌈(n+1)·coverage⌉, the least with k/(n+1) ≥ coverage. It exceeds n if n < RowsNeeded(coverage).
func Rank(n int, coverage float64) int {
	c := decimal(coverage)
	return ceiling(c.Mul(c, big.NewRat(int64(n)+1, 1)))
}

// Quantile returns the score of that Rank among sorted ones. If they are too few to have it, it takes the errors to be
// normal: it returns Student's quantile times their root mean square, or the greatest if that is more.
func Quantile(scores []float64, coverage float64) float64 {
	n := len(scores)
	if k := Rank(n, coverage); k <= n {
		return scores[k-1]
	}
	student := distuv.StudentsT{Sigma: floats.Norm(scores, 2) / math.Sqrt(float64(n)), Nu: float64(n)}
	return max(student.Quantile((1+coverage)/2), scores[n-1])
}

// RowsNeeded returns ⌈coverage/(1 − coverage)⌉, the fewest rows that have a score of that Rank.
func RowsNeeded(coverage float64) int {
	c := decimal(coverage)
	return ceiling(c.Quo(c, new(big.Rat).Sub(big.NewRat(1, 1), c)))
}

// decimal returns the number as it was written. In floating point, 0.55·100 is above 55 and 0.9/0.1 above 9.
func decimal(x float64) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	return r
}

func ceiling(r *big.Rat) int {
	negated := new(big.Int).Neg(r.Num())
	return -int(negated.Div(negated, r.Denom()).Int64())
}

// Expected returns the mean and the standard deviation of the share of m test rows that bars from n ranked rows cover.
// Given the ranked rows, the probability of coverage is Beta(k, n+1−k), so the number covered is beta-binomial.
func Expected(n, m int, coverage float64) (mean, deviation float64) {
	p := float64(Rank(n, coverage)) / float64(n+1)
	return p, math.Sqrt(p * (1 - p) * float64(m+n+1) / (float64(m) * float64(n+2)))
}

// Split sets aside a quarter of the rows to shape σ, as far as enough remain to be ranked. Each part is in increasing
// order. The choice is random, as a file may be sorted. Give each set of rows its own seed, so that no position is
// always in one part.
func Split(rows []int, coverage float64, seed uint64) (shaping, ranking []int) {
	rows = slices.Clone(rows)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	cut := max(0, min(len(rows)/4, len(rows)-RowsNeeded(coverage)))
	shaping, ranking = rows[:cut], rows[cut:]
	slices.Sort(shaping)
	slices.Sort(ranking)
	return shaping, ranking
}
