package proposal

import (
	"context"
	"encoding/json"
	"fmt"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Stage is the name of the stage that writes batches.
const Stage = "propose-runs"

// A Details is what the file of a batch says about itself. With a goal, it also reads as [optimization.Details].
type Details struct {
	Purpose
	Observables []quantity.Quantity  `json:"observables"`
	Predictions []string             `json:"predictions"`
	Ranges      []optimization.Range `json:"ranges,omitempty"`
	// Remaining is that of the Batch, for a model of so many Rows.
	Remaining float64 `json:"remaining"`
	Rows      int     `json:"model_rows"`
}

// Write writes the batch as a parameter file, with what the surrogate predicts in columns of notes.
func (b Batch) Write(ctx context.Context, path string, s *response.Surrogate, provenance artifacts.Provenance) error {
	return s.Write(ctx, path, response.Choice{
		Points:  len(b.X),
		Point:   func(i int) (x, y []float64) { return b.X[i], b.Y[i] },
		Details: Details{b.Purpose, s.Observables, s.PredictionColumns(), b.Ranges, b.Remaining, s.Rows()},
	}, provenance)
}

// ReadDetails returns those of a file that Write made.
func ReadDetails(file *artifacts.Dataset) (d Details, err error) {
	if json.Unmarshal(file.Details, &d) != nil {
		return d, fmt.Errorf("%s: holds no batch of %s", file.Path, Stage)
	}
	return d, nil
}
