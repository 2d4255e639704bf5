package optimization

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Check is the run by which a solver checks a candidate's constraint on a probability. It has the scattered
// parameters at their likeliest draw around the quantile that the constraint bounds, where the model's error counts.
type Check struct {
	Candidate  int `json:"candidate"`
	Constraint int `json:"constraint"`
	// Quantile is the predicted one.
	Quantile float64   `json:"quantile"`
	X, Y     []float64 `json:"-"`
}

// checks returns those of each candidate in turn.
func (m safeMap) checks(candidates []Candidate) (checks []Check, err error) {
	for i, candidate := range candidates {
		for k, c := range m.constraints {
			if c.Risk == 0 {
				continue
			}
			rows, weights, err := m.rowsOf(c, candidate.X)
			if err != nil {
				return nil, err
			}
			check := Check{Candidate: i, Constraint: k, Y: make([]float64, m.observables)}
			check.X = rows[floats.MaxIdx(weights)*m.dim:][:m.dim]
			check.Quantile, _, err = m.weighted(c.At, rows, weights)
			if err := cmp.Or(err, m.Map.Values(check.Y, check.X)); err != nil {
				return nil, err
			}
			checks = append(checks, check)
		}
	}
	return checks, nil
}

// foldChecks takes the checks, which are the last runs, into their candidates. Each appends a quantile to y, which its
// constraint then bounds. The solver's is the predicted one, moved by the model's error in the check.
func (r *Round) foldChecks() {
	candidates := len(r.Predicted) - len(r.Checks)
	constraints := slices.Clone(r.Goal.Constraints)
	for i, check := range r.Checks {
		at, predicted := constraints[check.Constraint].At, &r.Predicted[check.Candidate]
		r.Goal.Constraints[check.Constraint].At = len(predicted.Y)
		predicted.Y = append(predicted.Y, check.Quantile)
		if r.Solved != nil {
			run, solved := r.Solved[candidates+i], &r.Solved[check.Candidate]
			solved.Y = append(solved.Y, check.Quantile+run.Y[at]-r.Predicted[candidates+i].Y[at])
			solved.Failure = cmp.Or(solved.Failure, run.Failure)
		}
	}
	r.Predicted = r.Predicted[:candidates]
	if r.Solved != nil {
		r.Solved = r.Solved[:candidates]
	}
}
