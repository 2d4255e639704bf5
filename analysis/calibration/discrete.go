package calibration

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/analysis/response"
	"fnmflow/quantity"
)

// A Level is one value of a choice or an integer.
type Level struct {
	Value       string  `json:"value"`
	Probability float64 `json:"probability"`
	// Error is the standard error of the probability, from the differences between the chains.
	Error float64 `json:"error"`
	Prior float64 `json:"prior"`
}

// String gives the probability in percent.
func (l Level) String() string {
	return fmt.Sprintf("%.1f%% ± %.1f", 100*l.Probability, max(100*l.Error, 0.1))
}

// levelsOf returns each value of a choice, or each integer that was drawn, the most probable first.
func levelsOf(prior quantity.Prior, draws []float64, chains int) (levels []Level) {
	length, shares := len(draws)/chains, map[float64][]float64{}
	for i := range prior.Values.All {
		shares[float64(i)] = make([]float64, chains)
	}
	for i, x := range draws {
		if shares[x] == nil {
			shares[x] = make([]float64, chains)
		}
		shares[x][i/length]++
	}
	for _, x := range slices.Sorted(maps.Keys(shares)) {
		mean, deviation := stat.MeanStdDev(shares[x], nil)
		from, to := prior.Share(x)
		levels = append(levels, Level{
			Value:       prior.Text(x),
			Probability: mean / float64(length),
			Error:       deviation / float64(length) / math.Sqrt(float64(chains)),
			Prior:       to - from,
		})
	}
	slices.SortStableFunc(levels, func(a, b Level) int { return cmp.Compare(b.Probability, a.Probability) })
	return levels[:min(len(levels), quantity.MaxChoices)]
}

// cellOf hashes the choices and the integers. An integer with many values is left out, as it is nearly continuous.
func cellOf(space *response.Space) mcmc.Cell {
	var coordinates []int
	var priors []quantity.Prior
	for _, j := range space.Discrete {
		if p := space.PriorOf(j); p.High-p.Low < quantity.MaxChoices {
			coordinates, priors = append(coordinates, j), append(priors, p)
		}
	}
	return func(w []float64) (hash uint64) {
		const prime = 1099511628211
		for i, j := range coordinates {
			hash = hash*prime + uint64(int64(priors[i].Level(distuv.UnitNormal.CDF(w[j]))))
		}
		return hash
	}
}

// latentDraws returns coordinate j of w for all chains. Unlike a choice, it varies however sure the posterior is.
func latentDraws(chains []mcmc.Chain, j int) (draws []float64) {
	for _, c := range chains {
		for i := range c.Misfit {
			draws = append(draws, c.W.At(i, j))
		}
	}
	return draws
}
