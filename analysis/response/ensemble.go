package response

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
)

// An ensemble is the Map that averages the observables of its members.
type ensemble struct {
	space   *Space
	members []*member
	width   int // of a row of y
	chunk   int // rows at a time
	// lastX holds the inputs whose values the members still have, so that a gradient there need not predict again.
	lastX []float64
}

func (s *Surrogate) newEnsemble(threads int) (*ensemble, error) {
	e := &ensemble{space: s.Space, width: len(s.Names), chunk: math.MaxInt}
	for _, c := range s.chains {
		m, err := newMember(c, s.Observables, threads)
		if err != nil {
			e.Close()
			return nil, err
		}
		rowValues := 0
		for _, size := range m.sizes {
			rowValues += size
		}
		e.chunk = min(e.chunk, fnm.ChunkRows(rowValues))
		e.members = append(e.members, m)
	}
	return e, nil
}

func (e *ensemble) Close() {
	for _, m := range e.members {
		m.predictor.Close()
	}
}

func (e *ensemble) load(m *member, x []float64) {
	m.start(len(x) / e.space.Dim())
	e.space.scatter(m.values, x)
	m.paint()
}

func (e *ensemble) Values(y, x []float64) error {
	dim := e.space.Dim()
	clear(y)
	for first := 0; first < len(x)/dim; first += e.chunk {
		rows := x[first*dim : min((first+e.chunk)*dim, len(x))]
		e.lastX = e.lastX[:0]
		for _, m := range e.members {
			e.load(m, rows)
			if err := m.predict(); err != nil {
				return err
			}
			m.addResults(y[first*e.width:], 1/float64(len(e.members)))
		}
		e.lastX = append(e.lastX, rows...)
	}
	return nil
}

func (e *ensemble) Gradient(dx, dy, x []float64) error {
	if !e.space.Smooth {
		return errors.New("the parameters have no gradient")
	}
	dim := e.space.Dim()
	clear(dx)
	for first := 0; first < len(x)/dim; first += e.chunk {
		end := min((first+e.chunk)*dim, len(x))
		rows, dRows := x[first*dim:end], dx[first*dim:end]
		known := slices.Equal(rows, e.lastX)
		e.lastX = e.lastX[:0] // a painter's gradient may overwrite its field
		for _, m := range e.members {
			if err := e.addGradient(m, dRows, dy[first*e.width:], rows, known); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *ensemble) addGradient(m *member, dx, dy, x []float64, known bool) error {
	if !known {
		e.load(m, x)
	}
	if !known && len(m.observations) > 0 {
		if err := m.predict(); err != nil {
			return err
		}
	}
	if err := m.pullBack(dy); err != nil {
		return err
	}
	e.space.gather(dx, 1/float64(len(e.members)), m.cotangents)
	for row, failed := range m.failed {
		if failed {
			floats.AddConst(math.NaN(), dx[row*e.space.Dim():][:e.space.Dim()])
		}
	}
	return nil
}
