package design

import (
	"encoding/json"
	"slices"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Stage is the name of the stage that writes candidates.
const Stage = "optimize"

// A Brief is what a file of candidates says about itself, in its details.
type Brief struct {
	Goal Goal `json:"goal"`
	// Observables make up y. A solver's data set has them by these names, and the candidates under Predictions.
	Observables []quantity.Quantity `json:"observables"`
	Predictions []string            `json:"predictions"`
	// Guard is that of the Result.
	Guard *Constraint `json:"guard,omitempty"`
}

// Write writes the candidates as a parameter file, with what the surrogate predicts for them in columns of notes.
func (r Result) Write(path string, s *response.Surrogate, provenance artifacts.Provenance) (err error) {
	header := s.Space.Header()
	note := func(q quantity.Quantity, name string, storage artifacts.Type) string {
		for slices.ContainsFunc(header.Columns, func(c artifacts.Column) bool { return c.Name == name }) {
			name += "_"
		}
		q.Name = name
		header.Columns = append(header.Columns, artifacts.Column{Quantity: q, Type: storage, Note: true})
		return name
	}
	brief := Brief{Goal: r.Goal, Observables: s.Observables, Guard: r.Guard}
	for _, q := range s.Observables {
		brief.Predictions = append(brief.Predictions, note(q, "predicted_"+q.Name, artifacts.Float64))
	}
	note(quantity.Quantity{}, "predicted_objective", artifacts.Float64)
	note(quantity.Quantity{}, "local_optimum", artifacts.Int64)
	header.Provenance = provenance
	if header.Details, err = json.Marshal(brief); err != nil {
		return err
	}
	writer, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer writer.Discard()
	for i, c := range r.Candidates {
		values, y, optimum := s.Space.Row(c.X), c.Y, []int64{0}
		for _, q := range s.Observables {
			values, y = append(values, y[:q.Size()]), y[q.Size():]
		}
		if c.Optimum {
			optimum[0] = 1
		}
		values = append(values, []float64{r.Goal.Objective(c.Y)})
		if err := writer.Append(artifacts.Row{ID: int64(i), Values: values, Integers: optimum}); err != nil {
			return err
		}
	}
	return writer.Commit()
}
