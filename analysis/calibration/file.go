package calibration

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Write saves the draws as a parameter file. Optional columns beside them give the chain, from 1, and the predictions.
func (p *Posterior) Write(ctx context.Context, path string, provenance artifacts.Provenance) (err error) {
	header := p.surrogate.Space.Header()
	header.Provenance = provenance
	if header.Details, err = json.Marshal(p.Summary); err != nil {
		return err
	}
	add := func(q quantity.Quantity, storage artifacts.Type) {
		for slices.ContainsFunc(header.Columns, func(c artifacts.Column) bool { return c.Name == q.Name }) {
			q.Name += "_"
		}
		header.Columns = append(header.Columns, artifacts.Column{Quantity: q, Type: storage, Optional: true})
	}
	add(quantity.Quantity{Name: "chain"}, artifacts.Int64)
	for _, q := range p.surrogate.Observables {
		q.Name = "predicted_" + q.Name
		add(q, artifacts.Float64)
	}
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for i := range p.Len() {
		y := p.Y.RawRowView(i)
		row := artifacts.Row{ID: int64(i), Values: p.surrogate.Space.Row(p.X.RawRowView(i)), Integers: []int64{int64(1 + i*p.Chains/p.Len())}}
		for _, q := range p.surrogate.Observables {
			row.Values, y = append(row.Values, y[:q.Size()]), y[q.Size():]
		}
		if err := cmp.Or(w.Append(row), ctx.Err()); err != nil {
			return err
		}
	}
	return w.Commit()
}

// ReadSummary returns the summary in a file that Write saved.
func ReadSummary(data *artifacts.Dataset) (s Summary, err error) {
	if json.Unmarshal(data.Details, &s) != nil || len(s.Marginals) == 0 || s.Chains < 1 || data.Rows() == 0 || data.Rows()%s.Chains != 0 {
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
