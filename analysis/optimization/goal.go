package optimization

import (
	"fmt"
	"slices"
	"strings"
)

// MaxObjectives limits those of a goal.
const MaxObjectives = 3

// A Goal says what to make least or greatest, and under which bounds.
type Goal struct {
	Objective
	// Others are further objectives. With any, the goal is the Pareto front of them all.
	Others      []Objective  `json:"other_objectives,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
	// Scatter lists the parameters that are not chosen, but follow their priors.
	Scatter []int `json:"scatter,omitempty"`
}

// An Objective is a term or a ratio of two, to make least or greatest.
type Objective struct {
	Maximize  bool `json:"maximize,omitempty"`
	Numerator Term `json:"numerator"`
	// Denominator is nil unless the objective is a ratio.
	Denominator *Term `json:"denominator,omitempty"`
}

// A Term is one value of the observables y.
type Term struct {
	Name string `json:"name"`
	At   int    `json:"at"`
}

// A Constraint bounds a term from above, or else from below.
type Constraint struct {
	Term
	Upper bool    `json:"upper,omitempty"`
	Bound float64 `json:"bound"`
	// Risk, unless 0, is the probability with which the scatter may break it.
	Risk float64 `json:"risk,omitempty"`
}

// Objectives lists them all.
func (g Goal) Objectives() []Objective { return append([]Objective{g.Objective}, g.Others...) }

// Name is that of the objective, as in lift/drag.
func (o Objective) Name() string {
	if o.Denominator == nil {
		return o.Numerator.Name
	}
	return o.Numerator.Name + "/" + o.Denominator.Name
}

// String describes the goal, as in "greatest lift/drag with lift >= 0.3".
func (g Goal) String() string {
	var wanted []string
	for _, o := range g.Objectives() {
		wanted = append(wanted, map[bool]string{false: "least ", true: "greatest "}[o.Maximize]+o.Name())
	}
	text, conjunction := strings.Join(wanted, " and "), " with "
	for _, c := range g.Constraints {
		text += conjunction + c.String()
		conjunction = " and "
	}
	return text
}

// Positions lists the values of y that the goal names.
func (g Goal) Positions() (positions []int) {
	for _, o := range g.Objectives() {
		positions = append(positions, o.Numerator.At)
		if o.Denominator != nil {
			positions = append(positions, o.Denominator.At)
		}
	}
	for _, c := range g.Constraints {
		positions = append(positions, c.At)
	}
	return slices.Compact(slices.Sorted(slices.Values(positions)))
}

// HasRisk reports whether a constraint is on a probability.
func (g Goal) HasRisk() bool {
	return slices.ContainsFunc(g.Constraints, func(c Constraint) bool { return c.Risk > 0 })
}

// Costs returns the objectives for the observables y, each as something to make least.
func (g Goal) Costs(y []float64) (costs []float64) {
	for _, o := range g.Objectives() {
		costs = append(costs, o.Sign()*o.Value(y))
	}
	return costs
}

// Value returns the objective's for the observables y.
func (o Objective) Value(y []float64) float64 {
	if o.Denominator == nil {
		return y[o.Numerator.At]
	}
	return y[o.Numerator.At] / y[o.Denominator.At]
}

// Better reports whether a is a better value of the objective than b.
func (o Objective) Better(a, b float64) bool { return o.Sign()*a < o.Sign()*b }

// Sign turns the objective into something to minimise.
func (o Objective) Sign() float64 {
	if o.Maximize {
		return -1
	}
	return 1
}

// Broken returns the constraints that the observables y do not meet.
func (g Goal) Broken(y []float64) (broken []Constraint) {
	for _, c := range g.Constraints {
		if !(c.excess(y[c.At]) <= 0) {
			broken = append(broken, c)
		}
	}
	return broken
}

// Sign is 1 for an upper bound, and −1 for a lower one.
func (c Constraint) Sign() float64 {
	if c.Upper {
		return 1
	}
	return -1
}

// excess is how far a value lies beyond the bound, and negative within it.
func (c Constraint) excess(value float64) float64 { return c.Sign() * (value - c.Bound) }

func (c Constraint) String() string {
	switch {
	case c.Risk > 0 && c.Upper:
		return fmt.Sprintf("P(%s > %g) <= %g", c.Name, c.Bound, c.Risk)
	case c.Risk > 0:
		return fmt.Sprintf("P(%s < %g) <= %g", c.Name, c.Bound, c.Risk)
	case c.Upper:
		return fmt.Sprintf("%s <= %g", c.Name, c.Bound)
	}
	return fmt.Sprintf("%s >= %g", c.Name, c.Bound)
}
