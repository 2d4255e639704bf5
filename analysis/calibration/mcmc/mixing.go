package mcmc

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Mixing holds the diagnostics of one number, by Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
type Mixing struct {
	// RHat is the larger of the rank-normalised split R-hats of the draws and of their distances from the median.
	RHat float64 `json:"r_hat"`
	// Bulk and Tail are the effective sample sizes of the normalised ranks, and of the 5% and 95% quantiles.
	Bulk float64 `json:"ess_bulk"`
	Tail float64 `json:"ess_tail"`
}

// A Diagnoser measures chains of one shape. Several goroutines may share it.
type Diagnoser struct {
	chains, half int
	// scores holds the normal score of each rank 1, 1½, 2, …
	scores []float64
}

// NewDiagnoser takes at least 8 draws a chain.
func NewDiagnoser(chains, draws int) Diagnoser {
	d := Diagnoser{chains: chains, half: draws / 2}
	n := float64(2 * chains * d.half)
	d.scores = make([]float64, 0, int(2*n))
	for rank := 1.0; rank <= n; rank += 0.5 {
		d.scores = append(d.scores, distuv.UnitNormal.Quantile((rank-0.375)/(n+0.25)))
	}
	return d
}

type ranked struct {
	value float64
	at    int
}

// Diagnose takes the draws of one chain after another. Chains that never move have an infinite R-hat and size 0.
func (d Diagnoser) Diagnose(draws []float64) Mixing {
	order := make([]ranked, 0, len(draws)) // of the chains' halves, which leave out the middle of an odd number
	for chain := range slices.Chunk(draws, len(draws)/d.chains) {
		for i, value := range chain {
			if i < d.half || i >= len(chain)-d.half {
				order = append(order, ranked{value, len(order)})
			}
		}
	}
	n, series := len(order), make([]float64, len(order))
	d.normalise(series, order)
	m := Mixing{RHat: d.rHat(series), Bulk: d.effectiveSize(series), Tail: math.Inf(1)}
	for _, p := range []float64{0.05, 0.95} {
		quantile := order[int(p*float64(n-1))].value
		for _, r := range order {
			series[r.at] = 0
			if r.value <= quantile {
				series[r.at] = 1
			}
		}
		m.Tail = min(m.Tail, d.effectiveSize(series))
	}
	median := (order[n/2-1].value + order[n/2].value) / 2
	for i := range order {
		order[i].value = math.Abs(order[i].value - median)
	}
	d.normalise(series, order)
	m.RHat = max(m.RHat, d.rHat(series))
	return m
}

// normalise sorts the draws and writes the normal score of each. Ties share their mean rank.
func (d Diagnoser) normalise(scores []float64, order []ranked) {
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.value, b.value) })
	for first, end := 0, 1; first < len(order); first, end = end, end+1 {
		for end < len(order) && order[end].value == order[first].value {
			end++
		}
		for _, r := range order[first:end] {
			scores[r.at] = d.scores[first+end-1]
		}
	}
}

// variances returns the mean of each half chain, their mean variance W, and var⁺ = W·(n − 1)/n + Var(means).
func (d Diagnoser) variances(series []float64) (means []float64, within, pooled float64) {
	for half := range slices.Chunk(series, d.half) {
		mean, variance := stat.MeanVariance(half, nil)
		means = append(means, mean)
		within += variance / float64(2*d.chains)
	}
	return means, within, within*(1-1/float64(d.half)) + stat.Variance(means, nil)
}

func (d Diagnoser) rHat(series []float64) float64 {
	if _, within, pooled := d.variances(series); within > 0 {
		return math.Sqrt(pooled / within)
	}
	return math.Inf(1)
}

// effectiveSize is S/τ with τ = −1 + 2·Σ_k (ρ_2k + ρ_2k+1), summed while the pairs are positive and made to decrease
// (Geyer 1992).
func (d Diagnoser) effectiveSize(series []float64) float64 {
	means, within, pooled := d.variances(series)
	if !(within > 0) {
		return 0
	}
	total, products := float64(len(series)), d.laggedProducts(series, means)
	correlation := func(lag int) float64 { return 1 - (within-products[lag]/total)/pooled }
	tau, even, pair := -1.0, 1.0, math.Inf(1)
	for lag := 0; lag+4 < d.half; lag += 2 {
		if pair = min(pair, even+correlation(lag+1)); pair <= 0 {
			break
		}
		tau += 2 * pair
		even = correlation(lag + 2)
	}
	return total / max(tau+max(even, 0), 1/math.Log10(total))
}

// laggedProducts returns Σ x_i·x_{i+lag} over the centred half chains, for each lag. It is the inverse transform of
// their power spectrum, and padding to twice their length keeps the lags from wrapping round.
func (d Diagnoser) laggedProducts(series, means []float64) []float64 {
	n := 2 << bits.Len(uint(d.half-1))
	fft := fourier.NewFFT(n)
	padded := make([]float64, n)
	spectrum, power := make([]complex128, n/2+1), make([]complex128, n/2+1)
	for i, mean := range means {
		copy(padded, series[i*d.half:][:d.half])
		floats.AddConst(-mean, padded[:d.half])
		for k, c := range fft.Coefficients(spectrum, padded) {
			power[k] += complex((real(c)*real(c)+imag(c)*imag(c))/float64(n), 0)
		}
	}
	return fft.Sequence(padded, power)[:d.half]
}
