package response

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A Choice is some points that a search or a posterior picked, and what is to be said about them.
type Choice struct {
	Points int
	// Point returns the parameters of one, and its predicted observables.
	Point func(i int) (x, y []float64)
	Notes []Note
	// Details go into the header as JSON.
	Details any
}

// A Note is a column of one number for each point, stored as Float64 or Int64.
type Note struct {
	Name  string
	Type  artifacts.Type
	Value func(point int) float64
}

// Write saves a choice as a parameter file that the problem's solver takes. The predictions and the notes stand in
// columns that solvers pass over.
func (s *Surrogate) Write(ctx context.Context, path string, c Choice, provenance artifacts.Provenance) (err error) {
	header := s.header(c.Notes)
	header.Provenance = provenance
	if header.Details, err = json.Marshal(c.Details); err != nil {
		return err
	}
	for _, p := range s.Space.stated {
		if isUsersField(p.Prior) && p.Axes == nil {
			logrus.Warnf("%s lacks the field %s, whose grid the model does not record; train it again", path, p.Field)
		}
	}
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for i := range c.Points {
		x, y := c.Point(i)
		row := artifacts.Row{ID: int64(i), Values: s.Space.row(x)}
		for _, q := range s.Observables {
			row.Values = append(row.Values, y[:q.Size()])
			y = y[q.Size():]
		}
		for _, note := range c.Notes {
			if note.Type == artifacts.Int64 {
				row.Integers = append(row.Integers, int64(note.Value(i)))
			} else {
				row.Values = append(row.Values, []float64{note.Value(i)})
			}
		}
		if err := cmp.Or(w.Append(row), ctx.Err()); err != nil {
			return err
		}
	}
	return w.Commit()
}

// PredictionColumns names the column in which Write puts each observable.
func (s *Surrogate) PredictionColumns() (names []string) {
	for _, c := range s.header(nil).Columns {
		if c.Note {
			names = append(names, c.Name)
		}
	}
	return names
}

func (s *Surrogate) header(notes []Note) artifacts.Header {
	h := artifacts.Header{Columns: artifacts.ExactColumnsOf(s.Space.columns...), Chosen: true}
	h.Problem = s.Space.problem
	for _, p := range s.Space.fields {
		h.Columns = append(h.Columns, artifacts.ExactColumnsOf(p.field)...)
	}
	for _, p := range s.Space.stated {
		h.Priors = append(h.Priors, p.Prior)
	}
	add := func(q quantity.Quantity, storage artifacts.Type) {
		for slices.ContainsFunc(h.Columns, func(c artifacts.Column) bool { return c.Name == q.Name }) {
			q.Name += "_"
		}
		h.Columns = append(h.Columns, artifacts.Column{Quantity: q, Type: storage, Note: true})
	}
	for _, q := range s.Observables {
		q.Name = "predicted_" + q.Name
		add(q, artifacts.Float64)
	}
	for _, note := range notes {
		add(quantity.Quantity{Name: note.Name}, note.Type)
	}
	return h
}

// row returns the values of the columns, and then of the fields, for one x.
func (s *Space) row(x []float64) [][]float64 {
	values := quantity.NewSamples(s.columns)
	s.scatter(values, x)
	for _, p := range s.fields {
		field := make([]float64, p.field.Size())
		_ = p.fill(field, values[p.column]) // an expansion cannot fail
		values = append(values, field)
	}
	return values
}
