package meshmodel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fnmflow/fnm/support"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// survey reads the rows once, for the model's frame and units and for what it remembers of them. Then it splits them.
func (t *training) survey(ctx context.Context) error {
	m := t.model
	vectors := vectorsOf(m, m.Inputs)
	near := support.NewSurvey(vectors)
	summaries := units.NewSummaries(units.AtOnePoint(slices.Concat(m.Inputs, m.Outputs)))
	err := t.scan(ctx, t.rows.Selection, func(s Sample, outputs [][]float64) error {
		for i, values := range slices.Concat(s.Inputs, outputs) {
			for place := range slices.Chunk(values, summaries[i].Channels()) {
				summaries[i].Add(place)
			}
		}
		if vectors != nil {
			near.Add(vectorsOf(m, s.Inputs))
		}
		m.hashes = append(m.hashes, m.Hash(s))
		return t.measure(s)
	})
	if err != nil {
		return err
	}
	if vectors != nil {
		failed, err := t.rows.ScanFailed(ctx, quantity.Names(vectors), near.AddFailed)
		if err != nil {
			return err
		}
		m.support = near.Support(t.rows.Rows() - failed)
	}
	const mirrorRows = 200
	first := t.rows.First(mirrorRows)
	t.fitted, t.heldOut = t.rows.Split(m.hashes)
	slices.Sort(m.hashes)

	for a := range m.frame.Low {
		m.frame.Low[a], m.frame.High[a] = m.traits.Least[2*a], m.traits.Greatest[2*a+1]
	}
	if !(m.frame.size() > 0 && m.frame.Measure > 0) {
		return fmt.Errorf("%v: the points of %s enclose no length, area or volume", t.rows.Files, m.Mesh[0].Name)
	}
	t.summaries = summaries
	if err := m.units.Settle(t.summaries, t.summaries, m.Priors, rowRecipe(t.values, t.rows.Len())); err != nil {
		return fmt.Errorf("%v: %w", t.rows.Files, err)
	}
	return t.findMirrors(ctx, first)
}

// measure adds a row's mesh to the frame, the traits and the counts of sites.
func (t *training) measure(s Sample) (err error) {
	m, f := t.model, &t.model.frame
	if t.counts == nil {
		*f = frame{CellDim: s.Mesh.CellDim(), Low: make([]float64, s.Mesh.Dim), High: make([]float64, s.Mesh.Dim)}
	}
	isOnCells := func(q quantity.Quantity) bool { return q.On.Per == quantity.PerCell }
	if f.CellDim == 0 && slices.ContainsFunc(slices.Concat(m.Inputs, m.Outputs), isOnCells) {
		return errors.New("a field lies on cells, and those of the mesh are only points")
	}
	if s.Mesh, err = f.fit(s.Mesh); err != nil {
		return err
	}
	sites := m.samplingOf(s.Mesh)
	traits := m.traitsOf(s, sites)
	measures := traits[len(traits)-measureTraits:]
	f.Measure += measures[0] / float64(t.rows.Len())
	f.BoundaryMeasure += measures[1] / float64(t.rows.Len())
	m.traits.add(traits)
	t.counts = append(t.counts, sites.census())
	return nil
}
