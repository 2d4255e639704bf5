package optimization

import (
	"math"
	"slices"

	"fnmflow/analysis"
	"fnmflow/quantity"
)

// Apart returns a function that writes a number with at least five digits, and enough to tell the values from each
// other and, unless scale is 0, to show a hundredth of it.
func Apart(scale float64, values ...float64) func(float64) string {
	// Digits writes down to the second digit of step.
	step := math.Inf(1)
	if scale > 0 {
		step = scale / 10
	}
	values = slices.Sorted(slices.Values(values))
	for i := 1; i < len(values); i++ {
		if gap := values[i] - values[i-1]; gap > quantity.Rounding*math.Abs(values[i]) {
			step = min(step, 10*gap)
		}
	}
	return func(v float64) string { return analysis.Digits(v, min(step, math.Abs(v)/1e3)) }
}

// Texts returns the function that writes one value of the observables, so that it differs between any two runs of the
// review, and from the bounds on it.
func (r Review) Texts(term Term) func(Run) string {
	var bounds []float64
	for _, c := range r.Goal.Constraints {
		if c.At == term.At {
			bounds = append(bounds, c.Bound)
		}
	}
	return r.texts(func(y []float64) float64 { return y[term.At] }, 0, bounds)
}

// ObjectiveTexts is Texts for the objective.
func (r Review) ObjectiveTexts() func(Run) string {
	return r.texts(r.Goal.Value, r.Rounds[0].Scale, nil)
}

func (r Review) texts(value func(y []float64) float64, scale float64, values []float64) func(Run) string {
	for _, round := range r.Rounds {
		for _, run := range slices.Concat(round.Predicted, round.Solved) {
			values = append(values, value(run.Y))
		}
	}
	for _, run := range []*Run{r.Baseline, r.Unconstrained} {
		if run != nil {
			values = append(values, value(run.Y))
		}
	}
	text := Apart(scale, values...)
	return func(run Run) string { return text(value(run.Y)) }
}
