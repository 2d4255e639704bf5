package design

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
)

// A climber makes one local search. It remembers the best point that it met, so a search may end anywhere.
type climber struct {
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

// climb returns the best point that a search from start finds in the box. A quick search settles for a nearly best one.
func (p *problem) climb(ctx context.Context, m response.Map, width int, start []float64, b box, quick bool, seed uint64) (point, error) {
	dim := len(start)
	c := &climber{
		problem: p, box: b, ctx: ctx, surrogate: m, best: point{cost: math.Inf(1), violation: math.Inf(1)},
		u: make([]float64, dim), x: make([]float64, dim), dxv: make([]float64, dim), dy: make([]float64, width),
	}
	c.last.y = make([]float64, width)
	if c.visitInside(start); p.space.Smooth {
		c.descend(slices.Clone(start), quick)
	} else {
		c.evolve(start, quick, seed)
	}
	return c.best, c.err
}

// visit predicts at v.
func (c *climber) visit(v []float64) point {
	if c.err == nil {
		c.err = c.ctx.Err()
	}
	if c.parameters(c.x, c.u, v); c.err == nil {
		c.err = c.surrogate.Values(c.last.y, c.x)
	}
	if c.err != nil {
		c.last.y[0] = math.NaN()
	}
	c.last = c.judge(append(c.last.v[:0], v...), c.last.y)
	if comparePoints(c.last, c.best) < 0 && c.ballExcess(v) <= 0 {
		c.keepLast()
	}
	return c.last
}

func (c *climber) keepLast() {
	c.best = point{append(c.best.v[:0], c.last.v...), append(c.best.y[:0], c.last.y...), c.last.cost, c.last.violation}
}

// visitInside visits the point of the box and the ball that stands for v.
func (c *climber) visitInside(v []float64) point {
	v = slices.Clone(v)
	c.clamp(v)
	c.shrink(v)
	return c.visit(v)
}

// pullBack fills dv with dyᵀ·∂y/∂v at the last point.
func (c *climber) pullBack(dv []float64) {
	if c.err == nil {
		c.err = c.surrogate.Gradient(dv, c.dy, c.x)
	}
	c.slopes(c.dxv, c.u, c.last.v)
	floats.Mul(dv, c.dxv)
}
