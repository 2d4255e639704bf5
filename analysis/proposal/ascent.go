package proposal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/response"
	"fnmflow/internal/jobs"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// starts is the number of local searches for each run.
const starts = 6

// A criterion says how useful a run would be, from what is predicted there.
type criterion interface {
	// logMerit takes the share of the point's standard deviations that is left, given the other runs.
	logMerit(p *point, share float64) float64
	expect(run *point)
	// remainingAt takes the most useful run.
	remainingAt(best *point) float64
}

// An ascent finds the greatest merit by local searches from the best points of some groups.
type ascent struct {
	*survey
	criterion criterion
	groups    [][]*point
	best      *point
}

func (a *ascent) expect(run *point)  { a.criterion.expect(run) }
func (a *ascent) remaining() float64 { return a.criterion.remainingAt(a.best) }

// cost is −logMerit, and +Inf for a point that will not do.
func (a *ascent) cost(p *point) float64 {
	worth := a.logWorth(p)
	if worth == math.Inf(-1) {
		return math.Inf(1)
	}
	cost := -worth - a.criterion.logMerit(p, math.Sqrt(a.process.shareLeft(p.z)))
	if math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

func (a *ascent) next(ctx context.Context) (*point, error) {
	var ends []*point
	for _, group := range a.groups {
		order := lists.Order(collect(group, a.cost), cmp.Compare)
		ends = lists.Pick(ends, group, order[:min(len(order), starts/len(a.groups))])
	}
	err := jobs.Share(ctx, a.maps, len(ends), func(m response.Map, i int) error {
		c := climb{ascent: a, surrogate: m, best: ends[i], least: a.cost(ends[i]), moved: a.influential()}
		c.run()
		ends[i] = c.best
		return c.err
	})
	a.groups[0] = append(a.groups[0], ends...) // for the next run of the batch
	a.best = slices.MinFunc(ends, func(p, q *point) int { return cmp.Compare(a.cost(p), a.cost(q)) })
	if err != nil || !quantity.IsFinite(a.cost(a.best)) {
		return nil, err
	}
	return a.best, nil
}

// influential lists the coordinates that a search moves. Each costs two predictions a step.
func (a *ascent) influential() []int {
	const most = 48
	order := lists.Order(a.process.rates, func(a, b float64) int { return cmp.Compare(b, a) })
	return order[:min(len(order), most)]
}

// steps gives a costly surrogate fewer.
func (a *ascent) steps(coordinates int) int {
	const operations, least, most = 2e10, 4, 25
	return int(min(max(operations/float64(2*coordinates*a.surrogate.Cost+1), least), most))
}

// around returns points at several distances from some runs, where a pool of many dimensions has none.
func (s *survey) around(ctx context.Context, runs []*point) ([]*point, error) {
	const size, nearest, farthest = 256, 0.003, 0.3
	var centres [][]float64
	for _, run := range runs[:min(len(runs), size)] {
		centres = append(centres, s.region.Locate(run.x))
	}
	var points []*point
	for i := 0; i < size && centres != nil; i++ {
		v := slices.Clone(centres[i%len(centres)])
		reach := nearest * math.Pow(farthest/nearest, s.random.Float64())
		for j := range v {
			v[j] = min(max(v[j]+reach*s.random.NormFloat64(), 0), 1)
		}
		points = append(points, s.pointAt(v))
	}
	return points, s.predictAll(ctx, points)
}

// A climb is one local search. It remembers the best point that it met.
type climb struct {
	*ascent
	surrogate response.Map
	moved     []int
	best      *point
	least     float64
	err       error
}

// run descends, and does so again for as long as another value of a choice or an integer gains.
func (c *climb) run() {
	const mostRounds = 4
	for range mostRounds {
		optimization.Descend(c, slices.Clone(c.best.v), c.steps(len(c.moved)))
		var others []*point
		for _, v := range c.region.OtherLevels(c.best.v) {
			others = append(others, c.pointAt(v))
		}
		reached := c.least
		if others == nil || !(slices.Min(c.costs(others...)) < reached) {
			return
		}
	}
}

func (c *climb) costs(points ...*point) []float64 {
	if c.err = cmp.Or(c.err, c.predict(c.surrogate, points)); c.err != nil {
		return slices.Repeat([]float64{math.Inf(1)}, len(points))
	}
	costs := collect(points, c.cost)
	if i := slices.Index(costs, slices.Min(costs)); costs[i] < c.least {
		c.best, c.least = points[i], costs[i]
	}
	return costs
}

func (c *climb) Value(v []float64) float64 { return c.costs(c.pointAt(slices.Clone(v)))[0] }

// Gradient takes central differences, since a model gives no gradient of its standard deviation.
func (c *climb) Gradient(dv, v []float64) {
	const step = 2e-4
	var points []*point
	for _, j := range c.moved {
		below, above := slices.Clone(v), slices.Clone(v)
		below[j], above[j] = max(v[j]-step, 0), min(v[j]+step, 1)
		points = append(points, c.pointAt(below), c.pointAt(above))
	}
	costs := c.costs(points...)
	clear(dv)
	for k, j := range c.moved {
		if slope := (costs[2*k+1] - costs[2*k]) / (points[2*k+1].v[j] - points[2*k].v[j]); quantity.IsFinite(slope) {
			dv[j] = slope
		}
	}
}
