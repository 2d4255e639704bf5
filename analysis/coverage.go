package analysis

import (
	"fmt"
	"slices"
)

// Coverage says how the error bars of one quantity did on a test set.
type Coverage struct {
	// Level is the coverage asked for, and RankedRows the number of held-out rows whose errors set the width.
	Level      float64 `json:"level"`
	RankedRows int     `json:"ranked_rows"`
	// Expected and SamplingError are the mean and the standard deviation of the coverage achieved, over draws of both
	// the held-out and the test rows.
	Expected      float64 `json:"expected"`
	SamplingError float64 `json:"sampling_error"`
	// Components has an entry for each component of a vector or channel of a field.
	Components []Interval `json:"components"`
}

// An Interval is the result for one component.
type Interval struct {
	Name string `json:"name"`
	// Achieved is the share of the test rows that were covered. A field is covered if all its points and channels are.
	Achieved float64 `json:"achieved"`
	// Width is the mean of upper − lower over the rows, and over a field's domain.
	Width float64 `json:"mean_width"`
}

// Percent returns the level as in "90%".
func (c Coverage) Percent() string { return fmt.Sprintf("%.10g%%", 100*c.Level) }

// FallsShort reports whether a component is covered less often than asked by more than four sampling errors.
func (c Coverage) FallsShort() bool {
	return slices.ContainsFunc(c.Components, func(i Interval) bool { return i.Achieved < c.Level-4*c.SamplingError })
}

// A Check is the result of one row's error bars. For each component, it has 1 if the truth was covered or else 0, and
// the width.
type Check struct{ Covered, Widths []float64 }
