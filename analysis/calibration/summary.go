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
	// Fits leaves out the readings of a long curve.
	Fits   []Fit   `json:"observables"`
	Curves []Curve `json:"curves,omitempty"`
	// Noises has one for each measured quantity.
	Noises   []Noise  `json:"noises,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// A Marginal is the posterior of one parameter, which the file holds at Index in Column.
type Marginal struct {
	Name   string `json:"name"`
	Column string `json:"column"`
	Index  int    `json:"index"`
	Unit   string `json:"unit,omitempty"`
	// Uninformed is empty, or says why the posterior is about the prior.
	Uninformed string `json:"uninformed,omitempty"`
	Spread
	mcmc.Mixing
	Prior Spread `json:"prior"`
	// PriorQuantiles part the prior into equal shares. Only the Shown best informed parameters have them.
	PriorQuantiles []float64 `json:"prior_quantiles,omitempty"`
	// Levels are set for an integer and a choice. The spreads of a choice are those of its position.
	Levels []Level `json:"levels,omitempty"`
}

// Title returns the name with its unit.
func (m Marginal) Title() string { return analysis.Titled(m.Name, m.Unit) }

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
	Unit     string `json:"unit,omitempty"`
	Readings int    `json:"readings"`
	// Measured is the weighted mean of the readings, and Noise its standard deviation.
	Measured float64 `json:"measured"`
	Noise    float64 `json:"noise"`
	// Bias is the mean of solver − model, and ModelError its standard deviation about its trend.
	Bias       float64 `json:"bias"`
	ModelError float64 `json:"model_error"`
	// Predicted describes the model, corrected by bias and trend, over the posterior.
	Predicted Spread `json:"predicted"`
	// OnCurve tells that one of the summary's Curves has it too.
	OnCurve bool `json:"on_curve,omitempty"`

	sensor *Sensor
}

// A Curve compares the readings of one quantity at several places with the model.
type Curve struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Along names the coordinate that Places holds. Both are empty unless just one differs between the readings.
	Along    string    `json:"along,omitempty"`
	Places   []float64 `json:"places,omitempty"`
	Measured []float64 `json:"measured"`
	// Fitted is the mean over the posterior. Deviations are those of a reading about it, noise included.
	Fitted     []float64 `json:"fitted"`
	Deviations []float64 `json:"deviations"`
	// ModelError is a root mean square over the readings.
	ModelError float64 `json:"model_error"`
}

// A Noise describes that of one reading of a quantity.
type Noise struct {
	Name      string `json:"name"`
	Unit      string `json:"unit,omitempty"`
	Estimated bool   `json:"estimated,omitempty"`
	Spread
	Readings int `json:"readings"`
	// Independent is what the readings are worth, and Components the number through which they enter the likelihood.
	Independent int `json:"independent"`
	Components  int `json:"components"`
}

// Describe says what the noise is. It is empty if that is just as stated, for one place.
func (n Noise) Describe() (text string) {
	switch {
	case n.Estimated:
		digits := func(value float64) string { return analysis.Digits(value, n.Deviation) }
		text = fmt.Sprintf("the %d readings of %s have a noise of %s ± %s, 90%% in [%s, %s]", n.Readings, n.Name,
			digits(n.Mean), analysis.Size(n.Deviation, n.Unit), digits(n.Low), digits(n.High))
	case n.Components > 1 || n.Independent < n.Readings:
		text = fmt.Sprintf("the %d readings of %s are given a noise of %s",
			n.Readings, n.Name, analysis.Size(n.Mean, n.Unit))
	}
	if n.Independent < n.Readings {
		text += fmt.Sprintf("; neighbours deviate alike, so they count as %d independent ones", n.Independent)
	}
	return text
}

// Uncertainty returns the standard deviation of the measurement about the model.
func (f Fit) Uncertainty() float64 { return math.Hypot(f.Noise, f.ModelError) }

// Deviation returns that of the measurement about the fit, over the posterior too.
func (f Fit) Deviation() float64 { return math.Hypot(f.Uncertainty(), f.Predicted.Deviation) }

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

// Remarks describes the noises and the curves, and says which parameters are not informed.
func (s Summary) Remarks() (lines []string) {
	for _, n := range s.Noises {
		if text := n.Describe(); text != "" {
			lines = append(lines, text)
		}
	}
	for _, c := range s.Curves {
		lines = append(lines, fmt.Sprintf("the model's error in %s is %s, which more readings do not average away",
			c.Name, analysis.Size(c.ModelError, c.Unit)))
	}
	for _, reason := range []string{unread, insensitive, confounded, hiddenByModel, hiddenByNoise} {
		var names []string
		for _, m := range s.Marginals {
			if m.Uninformed == reason {
				names = append(names, m.Name)
			}
		}
		if names != nil {
			lines = append(lines, fmt.Sprintf("the measurements say little of %s: %s", lists.Quote(names), reason))
		}
	}
	return lines
}

// Log gives the best informed parameters, the first few observables, and the warnings.
func (s Summary) Log() {
	logrus.Info(s.Describe())
	for _, m := range s.BestInformed(Shown) {
		text := func(value float64) string { return analysis.Digits(value, m.Deviation) }
		logrus.Infof("%s = %s ± %s, 90%% in [%s, %s], under the prior ± %s", m.Name, text(m.Mean),
			analysis.Size(m.Deviation, analysis.UnitAfter(m.Name, m.Unit)), text(m.Low), text(m.High),
			analysis.Size(m.Prior.Deviation, ""))
	}
	for _, m := range s.Marginals {
		for _, l := range m.Levels[:min(len(m.Levels), Shown)] {
			logrus.Infof("P(%s = %s) = %v, under the prior %.3g%%", m.Name, l.Value, l, 100*l.Prior)
		}
	}
	for _, f := range s.Fits[:min(len(s.Fits), Shown)] {
		text := func(value float64) string { return analysis.Digits(value, f.Uncertainty()) }
		logrus.Infof("%s: measured %s, fitted %s; noise %s, model error %s",
			analysis.Titled(f.Name, f.Unit), text(f.Measured), text(f.Predicted.Mean),
			analysis.Size(f.Noise, ""), analysis.Size(f.ModelError, ""))
	}
	for _, line := range s.Remarks() {
		logrus.Info(line)
	}
	for _, warning := range s.Warnings {
		logrus.Warn(warning)
	}
}
