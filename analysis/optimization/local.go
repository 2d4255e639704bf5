package optimization

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
)

// A localSearch makes one local search. It remembers the best point that it met, so a search may end anywhere.
type localSearch struct {
	*problem
	box
	ctx       context.Context
	surrogate response.Map
	// last is the latest point, with the quantiles u and the parameters x.
	last, best    point
	u, x, dy, dxv []float64
	// err is the map's first, or the context's. Every later point has no prediction.
	err error
}

// searchBox returns the best point that a search from start finds in the box. A quick one settles for a nearly best.
func (p *problem) searchBox(
	ctx context.Context, m response.Map, width int, start []float64, b box, quick bool, seed uint64,
) (point, error) {
	dim := len(start)
	s := &localSearch{
		problem: p, box: b, ctx: ctx, surrogate: m, best: point{cost: math.Inf(1), violation: math.Inf(1)},
		u: make([]float64, dim), x: make([]float64, dim), dxv: make([]float64, dim), dy: make([]float64, width),
	}
	s.last.y = make([]float64, width)
	s.visitInside(start)
	if p.space.Smooth {
		s.descend(slices.Clone(start), quick)
		if !quick && p.space.Discrete != nil {
			s.searchLevels()
		}
	} else {
		s.searchByCMAES(start, quick, seed)
	}
	s.centreLevels(s.best.v)
	return s.best, s.err
}

// visit predicts at v.
func (s *localSearch) visit(v []float64) point {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	s.parameters(s.x, s.u, v)
	if s.err == nil {
		s.err = s.surrogate.Values(s.last.y, s.x)
	}
	if s.err != nil {
		s.last.y[0] = math.NaN()
	}
	s.last = s.pointAt(append(s.last.v[:0], v...), s.last.y)
	if comparePoints(s.last, s.best) < 0 && s.ballExcess(v) <= 0 {
		s.keepLast()
	}
	return s.last
}

func (s *localSearch) keepLast() {
	s.best = point{
		v:         append(s.best.v[:0], s.last.v...),
		y:         append(s.best.y[:0], s.last.y...),
		cost:      s.last.cost,
		violation: s.last.violation,
	}
}

// visitInside visits the point of the box and the ball that stands for v.
func (s *localSearch) visitInside(v []float64) point {
	v = slices.Clone(v)
	s.clamp(v)
	s.shrink(v)
	return s.visit(v)
}

// pullBack fills dv with dyᵀ·∂y/∂v at the last point.
func (s *localSearch) pullBack(dv []float64) {
	if s.err == nil {
		s.err = s.surrogate.Gradient(dv, s.dy, s.x)
	}
	s.slopes(s.dxv, s.u, s.last.v)
	floats.Mul(dv, s.dxv)
}
