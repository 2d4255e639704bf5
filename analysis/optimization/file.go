package optimization

import (
	"context"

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
	// Guard, Scale and Ranges are those of the Result.
	Guard  *Constraint `json:"guard,omitempty"`
	Scale  float64     `json:"scale,omitempty"`
	Ranges []Range     `json:"ranges,omitempty"`
}

// Write writes the candidates as a parameter file, with what the surrogate predicts for them in columns of notes.
func (r Result) Write(ctx context.Context, path string, s *response.Surrogate, provenance artifacts.Provenance) error {
	choice := response.Choice{
		Points:  len(r.Candidates),
		Point:   func(i int) (x, y []float64) { return r.Candidates[i].X, r.Candidates[i].Y },
		Details: Details{r.Goal, s.Observables, s.PredictionColumns(), s.Statements(), r.Guard, r.Scale, r.Ranges},
	}
	objective := func(i int) float64 { return r.Goal.Value(r.Candidates[i].Y) }
	isOptimum := func(i int) float64 {
		if r.Candidates[i].Optimum {
			return 1
		}
		return 0
	}
	choice.Notes = []response.Note{
		{Name: "predicted_objective", Type: artifacts.Float64, Value: objective},
		{Name: "local_optimum", Type: artifacts.Int64, Value: isOptimum},
	}
	return s.Write(ctx, path, choice, provenance)
}
