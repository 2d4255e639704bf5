package response

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/committee"
	"fnmflow/fnm"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A member runs a chain on some rows at a time.
type member struct {
	*chain
	predictor *committee.Predictor
	// results are the positions of the surrogate's observables, which may be fewer than the chain's.
	results []int
	sizes   []int // of a row of each quantity
	// values holds the rows of each quantity, and cotangents the derivative of dyᵀ·y in each of those values.
	values, cotangents [][]float64
	inputCotangents    [][]float64
	failed             []bool
	constants          []constant
	views              [2][][]float64 // reused argument lists
}

// A constant is a value of an output that never varied in training. The member gives it exactly.
type constant struct {
	at, offset int
	value      float64
}

func newMember(c *chain, observables []quantity.Quantity, threads int) (*member, error) {
	predictor, err := c.model.NewPredictor(fnm.Options{Threads: threads})
	if err != nil {
		return nil, err
	}
	n := len(c.quantities)
	m := &member{
		chain: c, predictor: predictor,
		values: make([][]float64, n), cotangents: make([][]float64, n), inputCotangents: make([][]float64, len(c.inputs)),
	}
	for _, q := range c.quantities {
		m.sizes = append(m.sizes, q.Size())
	}
	for i, at := range c.outputs {
		for offset, value := range c.model.Constants(i) {
			m.constants = append(m.constants, constant{at, offset, value})
		}
	}
	for _, q := range observables {
		m.results = append(m.results, c.results[indexOf(c.observables(), q.Name)])
	}
	return m, nil
}

// start makes room for that many rows, none of which has failed.
func (m *member) start(rows int) {
	for i, size := range m.sizes {
		m.values[i] = lists.Resized(m.values[i], rows*size)
	}
	m.failed = lists.Resized(m.failed, rows)
	clear(m.failed)
}

func (m *member) row(of [][]float64, at, row int) []float64 {
	return of[at][row*m.sizes[at]:][:m.sizes[at]]
}

// view lists some quantities in the memory of one of the views: one row of each, or all rows if row is negative.
func (m *member) view(view int, of [][]float64, positions []int, row int) [][]float64 {
	list := lists.Resized(m.views[view], len(positions))
	for i, at := range positions {
		if list[i] = of[at]; row >= 0 {
			list[i] = m.row(of, at, row)
		}
	}
	m.views[view] = list
	return list
}

// paint fills the fields that follow from the parameters.
func (m *member) paint() {
	for _, p := range m.paintings {
		for row := range m.failed {
			if p.paint(m.row(m.values, p.to, row), m.row(m.values, p.column, row)) != nil {
				m.failed[row] = true
			}
		}
	}
}

// predict fills the model's outputs and the observables.
func (m *member) predict() error {
	reports, err := m.predictor.PredictAndReport(m.view(0, m.values, m.outputs, -1), m.view(1, m.values, m.inputs, -1))
	for row := range reports {
		m.failed[row] = m.failed[row] || reports[row].Failure != ""
		for _, c := range m.constants {
			m.row(m.values, c.at, row)[c.offset] = c.value
		}
		for _, o := range m.observations {
			m.failed[row] = m.failed[row] || o.Apply(m.row(m.values, o.to, row), m.view(0, m.values, o.fields, row)...) != nil
		}
	}
	return err
}

// addResults adds the observables of each row, times weight, to y.
func (m *member) addResults(y []float64, weight float64) {
	for row, failed := range m.failed {
		for _, at := range m.results {
			for j, v := range m.row(m.values, at, row) {
				if y[j] += weight * v; failed {
					y[j] = math.NaN()
				}
			}
			y = y[m.sizes[at]:]
		}
	}
}

// pullBack fills the cotangents from dy. The fields must be painted, and predicted if observables are computed from them.
func (m *member) pullBack(dy []float64) error {
	m.clearCotangents()
	for row := range m.failed {
		for _, at := range m.results {
			dy = dy[copy(m.row(m.cotangents, at, row), dy):]
		}
		for _, o := range m.observations {
			dFields, fields := m.view(0, m.cotangents, o.fields, row), m.view(1, m.values, o.fields, row)
			m.failed[row] = m.failed[row] || o.Gradient(dFields, m.row(m.cotangents, o.to, row), fields...) != nil
		}
	}
	for i, at := range m.inputs {
		m.inputCotangents[i] = lists.Resized(m.inputCotangents[i], len(m.values[at]))
	}
	if err := m.predictor.Gradient(m.inputCotangents, m.view(0, m.cotangents, m.outputs, -1), m.view(1, m.values, m.inputs, -1)); err != nil {
		return err
	}
	for i, at := range m.inputs {
		floats.Add(m.cotangents[at], m.inputCotangents[i])
	}
	m.pullBackPaintings()
	return nil
}

func (m *member) clearCotangents() {
	for i, values := range m.values {
		m.cotangents[i] = lists.Resized(m.cotangents[i], len(values))
		clear(m.cotangents[i])
	}
}

// pullBackPaintings adds the cotangents of the fields to those of the parameters that they follow from.
func (m *member) pullBackPaintings() {
	for _, p := range m.paintings {
		for row := range m.failed {
			p.gradient(m.row(m.cotangents, p.column, row), m.row(m.cotangents, p.to, row), m.row(m.values, p.to, row), m.row(m.values, p.column, row))
		}
	}
}
