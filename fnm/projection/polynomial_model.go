package projection

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// polynomialModel is a [Polynomial] or a [FixedPoint] as a model. Its scaling multiplies a channel by a constant and
// adds a polynomial, so a prediction is a polynomial before its transform, and has a value at any point.
type polynomialModel struct {
	projectionModel
	settings model.Settings
	// from holds the spaces that the inputs are projected onto, and to those of the outputs.
	from, to []Space
}

func planPolynomial(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	m := &polynomialModel{settings: s}
	m.plan(t, rows, s)
	m.SizeFlags = []string{"--degree"}
	a := &m.architecture
	a.FixedWeight, a.FixedPoint = s["weight"] == FixedWeight, s["fixed-point"] == true
	degree := model.Get(s, "degree", 0)
	a.Limits = map[string]Limits{}
	a.InputDegrees = a.degreesOf(t.Inputs, degree)
	a.OutputDegrees = a.degreesOf(t.Outputs, model.Get(s, "output-degree", degree))

	// A vector's values are coefficients already, and are scaled as for any network.
	ofVector := m.Rows.ScaleInput
	m.Rows.ScaleInput = func(s *train.Summary) train.Scaling {
		if s.IsField() {
			return scaleCoefficients(s)
		}
		return ofVector(s)
	}
	m.Rows.Smooth, m.Rows.Rescale = true, m.rescale
	if a.FixedPoint {
		// The equation holds for the values themselves, and f = x − T(x) need not share the symmetries of f ↦ x.
		m.Rows.Accuracy, m.Rows.UsesPhysics = 0, false
	}
	return m, m.build()
}

func (m *polynomialModel) build() error {
	if m.architecture.FixedPoint {
		n, err := NewFixedPoint(m.architecture, m.core(), m.Inputs, m.Outputs)
		if err != nil {
			return err
		}
		m.Title, m.from, m.to = "fixed-point", n.Outputs, n.Outputs
		return m.Use(n, slices.Concat(m.Inputs, m.Outputs))
	}
	n, err := NewPolynomial(m.architecture, m.core(), m.Inputs, m.Outputs)
	if err != nil {
		return err
	}
	m.Title, m.from, m.to = "polynomial", n.Inputs, n.Outputs
	return m.Use(n, m.Inputs)
}

func (m *polynomialModel) rescale(u *units.Units) {
	for i, space := range m.to {
		scaling := &u.Outputs[i].Scaling
		scaling.Shift = space.Nearest(scaling.Shift)
	}
	if m.architecture.FixedPoint {
		shareScale(&u.Inputs[0].Scaling, &u.Outputs[0].Scaling, m.to[0])
	}
}

// Need adds the tables of the polynomials, and the three that a search for a higher degree holds at a time.
func (m *polynomialModel) Need(rows int, symmetries [][]quantity.Transform, on model.Machine) (model.Need, error) {
	need, err := m.Model.Need(rows, symmetries, on)
	degrees, largest := slices.Concat(m.architecture.InputDegrees, m.architecture.OutputDegrees), 0
	for i, q := range slices.Concat(m.Inputs, m.Outputs) {
		table := TableBytes(q, degrees[i])
		need.Bytes += table
		if m.choosesDegrees() && i >= len(m.Inputs) && q.IsField() {
			table = max(table, TableBytes(q, HighestDegree(q, MaxDimension)))
		}
		largest = max(largest, table)
	}
	need.Bytes += 3*largest + 8*misfitRows*m.RowWidth()
	return need, err
}

func (m *polynomialModel) Fit(ctx context.Context, job model.Job) (model.Effort, error) {
	if err := m.logMisfits(job.Data); err != nil {
		return model.Effort{}, err
	}
	if m.architecture.FixedPoint {
		job.Inputs = slices.Concat(job.Inputs, job.Outputs)
	}
	return m.Model.Fit(ctx, job)
}

// logMisfits tells the user how well the spaces hold the fields, which no training can improve on.
func (m *polynomialModel) logMisfits(data train.Data) error {
	spaces := slices.Concat(m.from, m.to)
	for i, column := range slices.Concat(data.Inputs, data.Outputs) {
		if !column.IsField() {
			continue
		}
		samples, err := data.Samples(column, misfitRows)
		if err != nil {
			return err
		}
		misfit, isInput := spaces[i].Misfit(samples), i < len(data.Inputs)
		holds := func(what string) string {
			return fmt.Sprintf("%d coefficients hold %s to a relative error of %.1e",
				spaces[i].Dimension(), what, misfit)
		}
		switch {
		case misfit > poorMisfit && isInput:
			logrus.Warnf("%s; the model cannot see the rest without a higher degree", holds("the input "+column.Name))
		case misfit > poorMisfit:
			logrus.Warnf("%s; only a higher degree can do better", holds(column.Name))
		case !isInput:
			logrus.Info(holds(column.Name))
		}
	}
	return nil
}

func (m *polynomialModel) Dimension() (n int) {
	for _, space := range m.to {
		n += space.Dimension()
	}
	return n
}

func (m *polynomialModel) FromModel(i int, q quantity.Quantity) (graph.LinearMap, error) {
	if q.Equal(m.Outputs[i]) {
		return nil, nil
	}
	transfer, err := m.to[i].To(q)
	if errors.Is(err, ErrGrowth) && model.CheckGrid(q, m.Outputs[i]) == nil {
		// Polynomials that nearly fill a grid mean nothing between its points, but their values on it are sound.
		return m.Model.FromModel(i, q)
	}
	return transfer, err
}

func (m *polynomialModel) Start(r model.Request) (*model.Runner, error) {
	runner, engine, err := m.StartOn(r.Machine)
	if err != nil {
		return nil, err
	}
	runner.FromModel = m.FromModel
	runner.ToModel = func(i int, q quantity.Quantity) (graph.LinearMap, error) {
		if q.Equal(m.Inputs[i]) {
			return nil, nil
		}
		return m.from[i].From(q, engine)
	}
	if n, ok := m.Trained.Network.(FixedPoint); ok {
		if err := n.solveIn(runner, engine, m.Task); err != nil {
			runner.Close()
			return nil, err
		}
	}
	return runner, nil
}

func (m *polynomialModel) Record(numbers []*graph.Node) ([]*graph.Node, bool) {
	if m.architecture.FixedPoint {
		return nil, false
	}
	return m.Model.Record(numbers)
}
