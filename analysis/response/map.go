package response

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm"
	"fnmflow/internal/lists"
)

// A modelMap is the Map that leads from the parameters to the models' inputs, and then through the models.
type modelMap struct {
	*Surrogate
	models *surrogate.Surrogate
	chunk  int // rows at a time
	// values holds the loaded rows of the space's columns and then of the fields, and cotangents the derivative of
	// dy·y in each of those values. given and dGiven list what the models read of both.
	values, cotangents, given, dGiven, dResults [][]float64
	failed                                      []bool
	// loaded holds those rows of x, so that a gradient there need not predict again.
	loaded []float64
}

func (s *Surrogate) newModelMap(threads int) (*modelMap, error) {
	models, err := s.openModels(threads)
	if err != nil {
		return nil, err
	}
	n := len(s.Space.columns) + len(s.fields)
	return &modelMap{
		Surrogate: s, models: models, chunk: models.ChunkRows(),
		values: make([][]float64, n), cotangents: make([][]float64, n), dResults: make([][]float64, len(s.Observables)),
	}, nil
}

func (m *modelMap) Close() { m.models.Close() }

// row returns one of the loaded rows of a column, a field or an observable.
func (m *modelMap) row(values []float64, row int) []float64 {
	size := len(values) / len(m.failed)
	return values[row*size:][:size]
}

// load gives the models the columns and the fields of some rows of x.
func (m *modelMap) load(x []float64) {
	if slices.Equal(x, m.loaded) {
		return
	}
	rows, columns := len(x)/m.Space.Dim(), m.Space.columns
	m.failed = lists.Resized(m.failed, rows)
	clear(m.failed)
	for i, q := range columns {
		m.values[i] = lists.Resized(m.values[i], rows*q.Size())
	}
	m.Space.scatter(m.values, x)
	for i, p := range m.fields {
		field := lists.Resized(m.values[len(columns)+i], rows*p.field.Size())
		for row := range rows {
			if p.fill(m.row(field, row), m.row(m.values[p.column], row)) != nil {
				m.failed[row] = true
			}
		}
		m.values[len(columns)+i] = field
	}
	m.given = lists.Pick(m.given[:0], m.values, m.sources)
	m.models.Load(m.given)
	m.loaded = append(m.loaded[:0], x...)
}

func (m *modelMap) Values(y, x []float64) error { return m.Deviations(y, nil, x) }

// Deviations skips them if they are nil.
func (m *modelMap) Deviations(y, deviations, x []float64) error {
	predict := m.models.Predict
	if deviations != nil {
		predict = func() (*surrogate.Prediction, error) { return m.models.PredictWithDeviations(m.kept != nil) }
	}
	m.loaded = m.loaded[:0]
	for rows := range slices.Chunk(x, m.chunk*m.Space.Dim()) {
		m.load(rows)
		p, err := predict()
		if err != nil {
			return err
		}
		for row, failed := range m.failed {
			dst := y[:len(m.Names)]
			for _, values := range p.Values {
				y = y[copy(y, m.row(values, row)):]
			}
			for _, values := range p.Deviations {
				deviations = deviations[copy(deviations, m.row(values, row)):]
			}
			if failed || p.Outcomes[row].Failed() {
				floats.AddConst(math.NaN(), dst)
			}
		}
	}
	return nil
}

func (m *modelMap) Gradient(dx, dy, x []float64) error {
	if !m.Space.Smooth {
		return errors.New("the parameters have no gradient")
	}
	clear(dx)
	dim := m.Space.Dim()
	for rows := range slices.Chunk(x, m.chunk*dim) {
		m.load(rows)
		for r, q := range m.Observables {
			m.dResults[r] = lists.Resized(m.dResults[r], len(m.failed)*q.Size())
		}
		for row := range m.failed {
			for _, d := range m.dResults {
				dy = dy[copy(m.row(d, row), dy):]
			}
		}
		failed, err := m.models.AddGradient(m.clearedCotangents(), m.dResults)
		if err != nil {
			return err
		}
		m.pullBack(dx[:len(rows)])
		for row := range failed {
			if failed[row] || m.failed[row] {
				floats.AddConst(math.NaN(), dx[row*dim:][:dim])
			}
		}
		dx = dx[len(rows):]
	}
	return nil
}

// clearedCotangents sets them all to zero, and returns those of what the models read.
func (m *modelMap) clearedCotangents() [][]float64 {
	for i, values := range m.values {
		m.cotangents[i] = lists.Resized(m.cotangents[i], len(values))
		clear(m.cotangents[i])
	}
	m.dGiven = lists.Pick(m.dGiven[:0], m.cotangents, m.sources)
	return m.dGiven
}

// pullBack carries the cotangents from the fields to the columns, and adds those to dx.
func (m *modelMap) pullBack(dx []float64) {
	for i, p := range m.fields {
		at := len(m.Space.columns) + i
		for row := range m.failed {
			dColumn, column := m.row(m.cotangents[p.column], row), m.row(m.values[p.column], row)
			p.gradient(dColumn, m.row(m.cotangents[at], row), m.row(m.values[at], row), column)
		}
		m.loaded = m.loaded[:0] // that may have overwritten the field
	}
	m.Space.gather(dx, m.cotangents)
}

func (m *modelMap) Excess(x []float64) fnm.Excess {
	m.load(x)
	return m.models.Excess(0)
}

func (m *modelMap) Margins(dst, x []float64) {
	m.load(x)
	m.models.Margins(dst)
}

func (m *modelMap) AddMarginGradient(dx, weights, x []float64) {
	m.load(x)
	m.models.AddMarginGradient(m.clearedCotangents(), weights)
	m.pullBack(dx)
}
