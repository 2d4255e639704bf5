package calibration

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Write saves the draws as a parameter file, with the predictions and the chain, from 1, in columns of notes.
func (p *Posterior) Write(ctx context.Context, path string, provenance artifacts.Provenance) error {
	chainOf := func(i int) float64 { return float64(1 + i*p.Chains/p.Len()) }
	choice := response.Choice{
		Points:  p.Len(),
		Point:   func(i int) (x, y []float64) { return p.X.RawRowView(i), p.Y.RawRowView(i) },
		Notes:   []response.Note{{Name: "chain", Type: artifacts.Int64, Value: chainOf}},
		Details: p.Summary,
	}
	vectors := *p.surrogate
	vectors.Observables = slices.DeleteFunc(slices.Clone(vectors.Observables), quantity.Quantity.IsField)
	return vectors.Write(ctx, path, choice, provenance)
}

// ReadSummary returns the summary in a file that Write saved.
func ReadSummary(data *artifacts.Dataset) (s Summary, err error) {
	hasSummary := json.Unmarshal(data.Details, &s) == nil && len(s.Marginals) > 0 && s.Chains >= 1
	isRagged := func(c Curve) bool {
		n := len(c.Fitted)
		return n == 0 || len(c.Measured) != n || len(c.Deviations) != n || c.Along != "" && len(c.Places) != n
	}
	if !hasSummary || slices.ContainsFunc(s.Curves, isRagged) || data.Rows() == 0 || data.Rows()%s.Chains != 0 {
		return s, fmt.Errorf("%s: lacks the summary that calibrate writes", data.Path)
	}
	return s, nil
}

// ReadDraws returns the draws of each marginal in such a file, one chain after another.
func ReadDraws(data *artifacts.Dataset, marginals []*Marginal) ([][]float64, error) {
	draws := make([][]float64, len(marginals))
	for i, m := range marginals {
		if c, err := data.Column(m.Column); err != nil || m.Index < 0 || m.Index >= c.Size() {
			return nil, fmt.Errorf("%s: has no draws of %s", data.Path, m.Name)
		}
		if err := data.Scan([]string{m.Column}, nil, func(b *artifacts.Batch) error {
			for row := range b.Len() {
				draws[i] = append(draws[i], b.Sample(0, row)[m.Index])
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return draws, nil
}
