package optimization

import (
	"context"
	"slices"

	"fnmflow/analysis/response"
	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Stage is the name of the stage that writes candidates.
const Stage = "optimize"

// A Details is what a file of candidates says about itself, in its details.
type Details struct {
	Goal Goal `json:"goal"`
	// Observables make up y. A solver's data set has them by these names, and the candidates under Predictions.
	Observables []quantity.Quantity `json:"observables"`
	Predictions []string            `json:"predictions"`
	// Formulas give those observables that a solver's data set lacks.
	Formulas surrogate.Statements `json:"formulas,omitzero"`
	// Checks, Guard, Scale and Ranges are those of the Result. The checks are the last rows.
	Checks []Check     `json:"checks,omitempty"`
	Guard  *Constraint `json:"guard,omitempty"`
	Scale  float64     `json:"scale,omitempty"`
	Ranges []Range     `json:"ranges,omitempty"`
}

// Write writes the candidates and their checks as a parameter file, with the predictions in columns of notes.
func (r Result) Write(ctx context.Context, path string, s *response.Surrogate, provenance artifacts.Provenance) error {
	rows, designs := slices.Clone(r.Candidates), []int{}
	for i := range rows {
		designs = append(designs, i)
	}
	for _, check := range r.Checks {
		rows, designs = append(rows, Candidate{X: check.X, Y: check.Y}), append(designs, check.Candidate)
	}
	choice := response.Choice{
		Points: len(rows),
		Point:  func(i int) (x, y []float64) { return rows[i].X, rows[i].Y },
		Details: Details{
			r.Goal, s.Observables, s.PredictionColumns(), s.Statements(), r.Checks, r.Guard, r.Scale, r.Ranges,
		},
	}
	objective := func(i int) float64 { return r.Goal.Value(rows[i].Y) }
	isOptimum := func(i int) float64 {
		if rows[i].Optimum {
			return 1
		}
		return 0
	}
	choice.Notes = []response.Note{
		{Name: "predicted_objective", Type: artifacts.Float64, Value: objective},
		{Name: "local_optimum", Type: artifacts.Int64, Value: isOptimum},
	}
	if r.Checks != nil {
		design := func(i int) float64 { return float64(designs[i]) }
		choice.Notes = append(choice.Notes, response.Note{Name: "candidate", Type: artifacts.Int64, Value: design})
	}
	return s.Write(ctx, path, choice, provenance)
}
