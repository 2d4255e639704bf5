package calibration

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/internal/lists"
)

// A Summary describes a posterior. Its file holds it as the header's details.
type Summary struct {
	Chains int `json:"chains"`
	// Tempered tells of sequential Monte Carlo. Otherwise Smooth tells the No-U-Turn sampler from adaptive Metropolis.
	Tempered    bool       `json:"tempered,omitempty"`
	Smooth      bool       `json:"smooth"`
	Divergences int        `json:"divergences"`
	Evaluations int        `json:"evaluations"`
	HeldOutRuns int        `json:"held_out_runs"`
	Marginals   []Marginal `json:"parameters"`
	Fits        []Fit      `json:"observables"`
	Warnings    []string   `json:"warnings,omitempty"`
}

// A Marginal is the posterior of one parameter, which the file holds at Index in Column.
type Marginal struct {
	Name   string `json:"name"`
	Column string `json:"column"`
	Index  int    `json:"index"`
	Spread
	mcmc.Mixing
	Prior Spread `json:"prior"`
	// PriorQuantiles part the prior into equal shares. Only the Shown best informed parameters have them.
	PriorQuantiles []float64 `json:"prior_quantiles,omitempty"`
	// Levels are set for an integer and a choice. The spreads of a choice are those of its position.
	Levels []Level `json:"levels,omitempty"`
}

// A Spread has the mean, the standard deviation, and the ends of the central 90%.
type Spread struct {
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
}

// A Fit compares an observable's measurement with the model.
type Fit struct {
	Name     string `json:"name"`
	Readings int    `json:"readings"`
	// Measured is the weighted mean of the readings, and Noise its standard deviation.
	Measured float64 `json:"measured"`
	Noise    float64 `json:"noise"`
	// Bias is the mean of solver − model, and ModelError its standard deviation about its trend.
	Bias       float64 `json:"bias"`
	ModelError float64 `json:"model_error"`
	// Predicted describes the model, corrected by bias and trend, over the posterior.
	Predicted Spread `json:"predicted"`

	at int // in y
}

// Uncertainty returns the standard deviation of the measurement about the model.
func (f Fit) Uncertainty() float64 { return math.Hypot(f.Noise, f.ModelError) }

// Shown is the number of parameters that are logged and drawn.
const Shown = 8

// BestInformed returns at most n continuous marginals, in their own order: those that moved or narrowed most from the
// prior.
func (s Summary) BestInformed(n int) []*Marginal {
	order := lists.Order(s.Marginals, func(a, b Marginal) int { return cmp.Compare(b.information(), a.information()) })
	order = slices.DeleteFunc(order, func(j int) bool { return s.Marginals[j].Levels != nil })
	var best []*Marginal
	for _, j := range slices.Sorted(slices.Values(order[:min(n, len(order))])) {
		best = append(best, &s.Marginals[j])
	}
	return best
}

// information is the Kullback-Leibler divergence from the prior, were both normal.
func (m Marginal) information() float64 {
	ratio, shift := m.Deviation/m.Prior.Deviation, (m.Mean-m.Prior.Mean)/m.Prior.Deviation
	return (ratio*ratio+shift*shift-1)/2 - math.Log(ratio)
}

// Worst returns the highest R-hat and the least effective sample sizes of all parameters.
func (s Summary) Worst() mcmc.Mixing {
	worst := s.Marginals[0].Mixing
	for _, m := range s.Marginals {
		worst = mcmc.Mixing{RHat: max(worst.RHat, m.RHat), Bulk: min(worst.Bulk, m.Bulk), Tail: min(worst.Tail, m.Tail)}
	}
	return worst
}

// Describe says in a line how the chains fared.
func (s Summary) Describe() string {
	worst, sampler := s.Worst(), "adaptive Metropolis"
	if s.Tempered {
		sampler = "sequential Monte Carlo"
	} else if s.Smooth {
		sampler = fmt.Sprintf("the No-U-Turn sampler, with %d divergences,", s.Divergences)
	}
	return fmt.Sprintf("%d chains of %s took %d evaluations; R-hat is at most %.3f, "+
		"and the effective sample size at least %.0f",
		s.Chains, sampler, s.Evaluations, worst.RHat, min(worst.Bulk, worst.Tail))
}

// Log gives the best informed parameters, the first few observables, and the warnings.
func (s Summary) Log() {
	logrus.Info(s.Describe())
	for _, m := range s.BestInformed(Shown) {
		text := func(value float64) string { return analysis.Digits(value, m.Deviation) }
		logrus.Infof("%s = %s ± %.2g, 90%% in [%s, %s], under the prior ± %.2g",
			m.Name, text(m.Mean), m.Deviation, text(m.Low), text(m.High), m.Prior.Deviation)
	}
	for _, m := range s.Marginals {
		for _, l := range m.Levels[:min(len(m.Levels), Shown)] {
			logrus.Infof("P(%s = %s) = %v, under the prior %.3g%%", m.Name, l.Value, l, 100*l.Prior)
		}
	}
	for _, f := range s.Fits[:min(len(s.Fits), Shown)] {
		text := func(value float64) string { return analysis.Digits(value, f.Uncertainty()) }
		logrus.Infof("%s: measured %s, fitted %s; noise %.2g, model error %.2g",
			f.Name, text(f.Measured), text(f.Predicted.Mean), f.Noise, f.ModelError)
	}
	for _, warning := range s.Warnings {
		logrus.Warn(warning)
	}
}
