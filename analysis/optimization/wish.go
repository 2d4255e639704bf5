package optimization

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"fnmflow/analysis/response"
	"fnmflow/internal/lists"
)

// A Wish is a goal as the user writes it.
type Wish struct {
	// Minimize and Maximize have objectives: NAME, NAME/NAME or a formula.
	Minimize, Maximize []string
	// Constraints are bounds as [response.ParseBound] reads them, or as in P(stress>30)<=0.001.
	Constraints []string
	// Scatter names parameters, or whole columns of them.
	Scatter []string
}

// IsEmpty reports whether it has neither objectives nor constraints.
func (w Wish) IsEmpty() bool { return len(w.Minimize)+len(w.Maximize)+len(w.Constraints) == 0 }

// Parse finds the names in the surrogate.
func (w Wish) Parse(s *response.Surrogate) (g Goal, err error) {
	objectives, err := w.objectives(s)
	if err != nil {
		return g, err
	}
	g.Objective = objectives[0]
	g.Others = append(g.Others, objectives[1:]...)
	for _, text := range w.Constraints {
		c, err := parseChance(s, text)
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
	if g.HasRisk() && len(w.Scatter) == 0 {
		return g, errors.New("for a constraint on a probability, name the parameters that scatter " +
			"with the --scatter of optimize")
	}
	if len(w.Scatter) > 0 {
		g.Scatter, err = findScatter(s.Space, w.Scatter)
	}
	return g, err
}

func (w Wish) objectives(s *response.Surrogate) (objectives []Objective, err error) {
	for i, text := range slices.Concat(w.Minimize, w.Maximize) {
		o := Objective{Maximize: i >= len(w.Minimize)}
		if o.Numerator, o.Denominator, err = parseObjective(s, text); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(objectives, func(other Objective) bool { return other.Name() == o.Name() }) {
			return nil, fmt.Errorf("%s is an objective twice", o.Name())
		}
		objectives = append(objectives, o)
	}
	if len(objectives) == 0 || len(objectives) > MaxObjectives {
		return nil, fmt.Errorf("give either --minimize or --maximize, up to %d times in all", MaxObjectives)
	}
	return objectives, nil
}

// termOf returns the term that a text names, or else states as a formula.
func termOf(s *response.Surrogate, text string) (Term, error) {
	at, err := s.Observe(text)
	if err != nil {
		return Term{}, err
	}
	return Term{s.Names[at], at}, nil
}

// findTerm takes only a name.
func findTerm(s *response.Surrogate, name string) (Term, error) {
	if _, err := s.Find(name); err != nil {
		return Term{}, err
	}
	return termOf(s, name)
}

// parseObjective takes the text as one name if it is one, or as a ratio if just one slash stands between two names.
// Otherwise it is a formula.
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
		}
	}
	if denominator == nil {
		formula, err := termOf(s, text)
		return formula, nil, err
	}
	return numerator, denominator, nil
}

// ParseConstraint takes a strict bound as an inclusive one, since an optimum rests on it.
func ParseConstraint(s *response.Surrogate, text string) (Constraint, error) {
	b, err := response.ParseBound(text)
	if err != nil {
		return Constraint{}, err
	}
	term, err := termOf(s, b.Name)
	return Constraint{Term: term, Upper: b.Below, Bound: b.Level}, err
}

// parseChance reads a bound on the probability of an event, unless the text bounds an observable.
func parseChance(s *response.Surrogate, text string) (Constraint, error) {
	const leastRisk, mostRisk = 1e-6, 0.5
	plain, unknown := ParseConstraint(s, text)
	b, _ := response.ParseBound(text)
	if unknown == nil || !strings.HasPrefix(b.Name, "P(") || !strings.HasSuffix(b.Name, ")") {
		return plain, unknown
	}
	risk := 1 - b.Level
	if b.Below {
		risk = b.Level
	}
	if !(leastRisk <= risk && risk <= mostRisk) {
		return plain, fmt.Errorf("the probability of breaking it must be from %g to %g", leastRisk, mostRisk)
	}
	c, err := ParseConstraint(s, b.Name[2:len(b.Name)-1])
	c.Upper = c.Upper != b.Below // a rare event is the opposite of the constraint
	c.Risk = math.Round(risk*1e12) / 1e12
	return c, err
}

// findScatter returns the coordinates of the named parameters.
func findScatter(space *response.Space, names []string) (coordinates []int, err error) {
	for _, name := range names {
		before := len(coordinates)
		for _, group := range space.Groups {
			if group.Name == name || group.Column == name {
				coordinates = append(coordinates, group.Coordinates...)
			}
		}
		if len(coordinates) == before {
			return nil, fmt.Errorf("no parameter %q varies; those that do are %s", name, lists.Quote(space.Names))
		}
	}
	coordinates = slices.Compact(slices.Sorted(slices.Values(coordinates)))
	if len(coordinates) == space.Dim() {
		return nil, errors.New("every parameter scatters, so none is left to choose")
	}
	return coordinates, nil
}
