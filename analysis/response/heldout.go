package response

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// HeldOut holds the observables of solver runs that no model was trained on, a row for each run.
type HeldOut struct {
	True, Predicted *mat.Dense
	// Failed counts the runs that are left out because the solver or a model failed on them.
	Failed int
	// OtherPrior, unless empty, names a column that the file says was drawn from another prior than the surrogate's.
	OtherPrior string
}

// HeldOut predicts the rows of a data set. It is an error if they do not fit the models, if they were chosen and not
// drawn, if a model saw one, or if fewer than two can be compared.
func (s *Surrogate) HeldOut(ctx context.Context, path string, threads int) (h HeldOut, err error) {
	data, err := artifacts.Open(path)
	if err != nil {
		return h, err
	}
	defer data.Close()
	if err := data.CheckHeldOut(); err != nil {
		return h, err
	}
	e, err := s.newEnsemble(threads)
	if err != nil {
		return h, err
	}
	defer e.Close()
	columns := slices.Clone(s.Observables)
	for _, c := range s.chains {
		columns = append(columns, slices.DeleteFunc(lists.Pick(nil, c.quantities, c.given), func(q quantity.Quantity) bool { return indexOf(columns, q.Name) >= 0 })...)
	}
	if data, err = s.read(data, columns); err != nil {
		return h, err
	}
	var truth, predicted []float64
	y := make([]float64, e.width)
	err = data.Scan(quantity.Names(columns), nil, func(b *artifacts.Batch) error {
		for row, failure := range b.Failures {
			if failure != "" {
				continue
			}
			if err := e.predictStored(y, func(name string) []float64 { return b.Sample(indexOf(columns, name), row) }); err != nil {
				return fmt.Errorf("%s: id %d: %w", path, b.IDs[row], err)
			}
			if artifacts.FirstNotFinite(y) >= 0 {
				continue
			}
			for c := range s.Observables {
				truth = append(truth, b.Sample(c, row)...)
			}
			predicted = append(predicted, y...)
		}
		return ctx.Err()
	})
	if err != nil {
		return h, err
	}
	if err := s.checkUnseen(ctx, data); err != nil {
		return h, err
	}
	rows := len(truth) / e.width
	if h.Failed = data.Rows() - rows; rows < 2 {
		return h, fmt.Errorf("%s: %d of its %d rows are solved and predicted, and the model's error takes at least 2", path, rows, data.Rows())
	}
	if h.Failed > 0 {
		logrus.Warnf("%s: left out %d of %d rows, on which the solver or the model failed", path, h.Failed, data.Rows())
	}
	h.True, h.Predicted = mat.NewDense(rows, e.width, truth), mat.NewDense(rows, e.width, predicted)
	h.OtherPrior = s.Space.differingColumn(data.Priors)
	return h, nil
}

// checkUnseen returns an error if a model was trained on some of the runs, as solved on another grid.
func (s *Surrogate) checkUnseen(ctx context.Context, data *artifacts.Dataset) error {
	for _, c := range s.chains {
		seen, err := c.model.SawOnOtherGrid(ctx, data)
		if err != nil {
			return err
		}
		if seen != nil {
			return fmt.Errorf("%s: %s was trained on %d of these rows, on another grid; hold out other rows",
				data.Path, c.model.Path, len(seen))
		}
	}
	return nil
}

// read checks that the data fits the models and has the columns, and returns it in their order.
func (s *Surrogate) read(data *artifacts.Dataset, columns []quantity.Quantity) (*artifacts.Dataset, error) {
	data, err := s.schema.Read(data)
	if err != nil {
		return nil, err
	}
	if err := data.Expect(columns...); err != nil {
		return nil, err
	}
	samePoints := func(a, b quantity.Axis) bool {
		return a.Len() == b.Len() &&
			floats.Distance(a.Coordinates, b.Coordinates, math.Inf(1)) <= quantity.SingleRounding*a.Length()
	}
	for _, q := range columns {
		stored, _ := data.Column(q.Name)
		axes := quantity.PixelsOf(data.Observables).Beside(stored.Quantity, q).Axes
		if data.StatesGrid(q.Name) && !slices.EqualFunc(q.Axes, axes, samePoints) {
			return nil, fmt.Errorf("%s: has %v on other points than the model; store the runs on its grid",
				data.Path, q)
		}
	}
	return data.Arranged(columns...)
}

// predictStored fills y from one row's stored inputs, which tell whether a model saw it.
func (e *ensemble) predictStored(y []float64, stored func(name string) []float64) error {
	clear(y)
	for _, m := range e.members {
		m.start(1)
		for _, at := range m.given {
			copy(m.values[at], stored(m.quantities[at].Name))
		}
		if m.model.Saw(m.view(0, m.values, m.inputs, 0)) {
			return fmt.Errorf("%s was trained on this row; hold out other rows", m.model.Path)
		}
		if err := m.predict(); err != nil {
			return err
		}
		m.addResults(y, 1/float64(len(e.members)))
	}
	return nil
}

// differingColumn returns the first column that the stated priors draw, and draw otherwise than the space does.
func (s *Space) differingColumn(stated []quantity.Prior) string {
	of := func(priors []quantity.Prior, column string) []quantity.Prior {
		return slices.DeleteFunc(slices.Clone(priors), func(p quantity.Prior) bool { return p.Column != column })
	}
	for _, p := range stated {
		if !slices.Equal(of(stated, p.Column), of(s.priors, p.Column)) {
			return p.Column
		}
	}
	return ""
}
