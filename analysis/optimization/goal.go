package optimization

import (
	"fmt"
	"slices"

	"fnmflow/analysis/response"
)

// A Goal says what to make least or greatest, and under which bounds.
type Goal struct {
	Maximize  bool `json:"maximize,omitempty"`
	Numerator Term `json:"numerator"`
	// Denominator is nil unless the objective is a ratio.
	Denominator *Term        `json:"denominator,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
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
}

// ParseGoal reads an objective, NAME or NAME/NAME, and constraints as response.ParseBound does.
func ParseGoal(s *response.Surrogate, objective string, maximize bool, constraints []string) (g Goal, err error) {
	g.Maximize = maximize
	if g.Numerator, g.Denominator, err = parseObjective(s, objective); err != nil {
		return g, err
	}
	for _, text := range constraints {
		c, err := parseConstraint(s, text)
		if err != nil {
			return g, fmt.Errorf("constraint %q: %w", text, err)
		}
		for _, other := range g.Constraints {
			if other.At == c.At && other.Upper != c.Upper && c.excess(other.Bound) >= 0 {
				return g, fmt.Errorf("the constraints %v and %v leave no room between them; "+
					"to hold a value, give a narrow band around it", other, c)
			}
		}
		g.Constraints = append(g.Constraints, c)
	}
	return g, nil
}

func findTerm(s *response.Surrogate, name string) (Term, error) {
	at, err := s.Find(name)
	if err != nil {
		return Term{}, err
	}
	return Term{s.Names[at], at}, nil
}

// parseObjective takes the text as one name if it is one. Otherwise just one slash must stand between two names.
func parseObjective(s *response.Surrogate, text string) (Term, *Term, error) {
	numerator, unknown := findTerm(s, text)
	if unknown == nil {
		return numerator, nil, nil
	}
	var denominator *Term
	for i, letter := range text {
		if letter != '/' {
			continue
		}
		above, aboveErr := findTerm(s, text[:i])
		below, belowErr := findTerm(s, text[i+1:])
		switch {
		case aboveErr == nil && belowErr == nil && denominator != nil:
			return Term{}, nil, fmt.Errorf("%q is %q over %q, but also %q over %q; "+
				"put blanks around the slash that divides",
				text, numerator.Name, denominator.Name, above.Name, below.Name)
		case aboveErr == nil && belowErr == nil:
			numerator, denominator = above, &below
		case aboveErr == nil:
			unknown = belowErr
		case belowErr == nil:
			unknown = aboveErr
		}
	}
	if denominator == nil {
		return Term{}, nil, unknown
	}
	return numerator, denominator, nil
}

// parseConstraint takes a strict bound as an inclusive one, since an optimum rests on it.
func parseConstraint(s *response.Surrogate, text string) (Constraint, error) {
	b, err := response.ParseBound(text)
	if err != nil {
		return Constraint{}, err
	}
	term, err := findTerm(s, b.Name)
	return Constraint{term, b.Below, b.Level}, err
}

// Name is that of the objective, as in lift/drag.
func (g Goal) Name() string {
	if g.Denominator == nil {
		return g.Numerator.Name
	}
	return g.Numerator.Name + "/" + g.Denominator.Name
}

// String describes the goal, as in "greatest lift/drag with lift >= 0.3".
func (g Goal) String() string {
	text, conjunction := "least "+g.Name(), " with "
	if g.Maximize {
		text = "greatest " + g.Name()
	}
	for _, c := range g.Constraints {
		text += conjunction + c.String()
		conjunction = " and "
	}
	return text
}

// Positions lists the values of y that the goal names.
func (g Goal) Positions() []int {
	positions := []int{g.Numerator.At}
	if g.Denominator != nil {
		positions = append(positions, g.Denominator.At)
	}
	for _, c := range g.Constraints {
		positions = append(positions, c.At)
	}
	return slices.Compact(slices.Sorted(slices.Values(positions)))
}

// Objective returns the objective's value for the observables y.
func (g Goal) Objective(y []float64) float64 {
	if g.Denominator == nil {
		return y[g.Numerator.At]
	}
	return y[g.Numerator.At] / y[g.Denominator.At]
}

// Better reports whether a is a better value of the objective than b.
func (g Goal) Better(a, b float64) bool { return g.sign()*a < g.sign()*b }

// sign turns the objective into something to minimise.
func (g Goal) sign() float64 {
	if g.Maximize {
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

// sign is the slope of excess.
func (c Constraint) sign() float64 {
	if c.Upper {
		return 1
	}
	return -1
}

// excess is how far a value lies beyond the bound, and negative within it.
func (c Constraint) excess(value float64) float64 { return c.sign() * (value - c.Bound) }

func (c Constraint) String() string {
	if c.Upper {
		return fmt.Sprintf("%s <= %g", c.Name, c.Bound)
	}
	return fmt.Sprintf("%s >= %g", c.Name, c.Bound)
}
