package optimization

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"fnmflow/artifacts"
)

// A problem is a goal without units: minimise cost(y) subject to excess_i(y) ≤ 0.
type problem struct {
	Goal
	*region
	// limits are the goal's constraints, then the guard if there is one, and then the margins of the data.
	limits []limit
	// floor is the tightest limit that keeps a ratio's denominator away from zero.
	floor, guard *Constraint
	best, scale  float64 // cost = (sign·objective − best)/scale
}

type limit struct {
	Constraint
	scale float64
}

// A point is a place in the region, with its prediction.
type point struct {
	v, y []float64
	// violation is the sum of the positive excesses. Both are +Inf where there is no prediction.
	cost, violation float64
}

// comparePoints puts the feasible first, by their cost, and the others by how far they are from feasible.
func comparePoints(a, b point) int {
	return cmp.Or(cmp.Compare(a.violation, b.violation), cmp.Compare(a.cost, b.cost))
}

// newProblem takes its scales from the observables ys of draws of the prior.
func newProblem(goal Goal, r *region, ys [][]float64) (*problem, error) {
	ys = slices.DeleteFunc(slices.Clone(ys), func(y []float64) bool { return artifacts.FirstNotFinite(y) >= 0 })
	if len(ys) == 0 {
		return nil, errors.New("the model has no prediction for any draw of the prior")
	}
	p, constraints := &problem{Goal: goal, region: r}, slices.Clone(goal.Constraints)
	if goal.Denominator != nil {
		if err := p.boundDenominator(ys); err != nil {
			return nil, err
		}
	}
	if p.guard != nil {
		constraints = append(constraints, *p.guard)
	}
	for _, c := range constraints {
		values := sorted(ys, func(y []float64) float64 { return y[c.At] })
		p.limits = append(p.limits, limit{c, spreadAbout(c.Bound, values)})
	}
	costs := sorted(ys, func(y []float64) float64 {
		value, _, _ := p.objective(y)
		return p.sign() * value
	})
	p.best, p.scale = costs[0], spreadAbout(costs[0], costs)
	return p, nil
}

func sorted(ys [][]float64, value func(y []float64) float64) []float64 {
	values := make([]float64, len(ys))
	for i, y := range ys {
		values[i] = value(y)
	}
	slices.Sort(values)
	return values
}

// spreadAbout returns the lower quartile of the distances of the other values from one. Unlike a standard deviation,
// that is the scale near the value even if they span decades.
func spreadAbout(centre float64, values []float64) float64 {
	var distances []float64
	for _, v := range values {
		if v != centre {
			distances = append(distances, math.Abs(v-centre))
		}
	}
	if len(distances) == 0 {
		return cmp.Or(math.Abs(centre), 1)
	}
	slices.Sort(distances)
	return distances[len(distances)/4]
}

// boundDenominator sets the floor under the size of the denominator: the user's own, or else a guard at a fifth of the
// size that nine draws in ten exceed. Far below its usual sizes, the model's error would decide the ratio.
func (p *problem) boundDenominator(ys [][]float64) error {
	term := *p.Denominator
	for _, c := range p.Constraints {
		if c.At == term.At && c.excess(0) > 0 && (p.floor == nil || c.excess(0) > p.floor.excess(0)) {
			p.floor = &c
		}
	}
	if p.floor != nil {
		return nil
	}
	values := sorted(ys, func(y []float64) float64 { return y[term.At] })
	sign := math.Copysign(1, values[len(values)/2])
	sizes := sorted(ys, func(y []float64) float64 { return sign * y[term.At] })
	if sizes[len(sizes)/20] <= 0 {
		return fmt.Errorf("the model's %s runs from %.3g to %.3g over the prior, so %s has a pole; "+
			"keep %[1]s away from zero with a constraint", term.Name, values[0], values[len(values)-1], p.Name())
	}
	twoDigits := strconv.FormatFloat(sizes[len(sizes)/10]/5, 'e', 1, 64) // for people to read
	size, _ := strconv.ParseFloat(twoDigits, 64)
	p.guard = &Constraint{Term: term, Upper: sign < 0, Bound: sign * size}
	p.floor = p.guard
	return nil
}

// meetsGuard reports whether the guard holds a point back.
func (p *problem) meetsGuard(at point) bool {
	return p.guard != nil && at.y != nil && p.limits[len(p.Constraints)].scaledExcess(at.y) > -100*margin
}

// objective returns the objective and its derivatives in the numerator and the denominator d. Beyond the floor, 1/d
// gives way to its tangent, so that a search that strays there meets no pole.
func (p *problem) objective(y []float64) (value, dNumerator, dDenominator float64) {
	numerator := y[p.Numerator.At]
	if p.Denominator == nil {
		return numerator, 1, 0
	}
	d := y[p.Denominator.At]
	touch := d
	if p.floor.excess(d) > 0 {
		touch = p.floor.Bound
	}
	reciprocal := (2 - d/touch) / touch
	return numerator * reciprocal, reciprocal, -numerator / touch / touch
}

func (l limit) scaledExcess(y []float64) float64 { return l.excess(y[l.At]) / l.scale }

// pointAt returns the point that has the observables y.
func (p *problem) pointAt(v, y []float64) point {
	if artifacts.FirstNotFinite(y) >= 0 {
		return point{v, y, math.Inf(1), math.Inf(1)}
	}
	value, _, _ := p.objective(y)
	at := point{v: v, y: y, cost: (p.sign()*value - p.best) / p.scale}
	for _, l := range p.limits {
		at.violation += max(l.scaledExcess(y), 0)
	}
	return at
}

// costGradient fills dy with the gradient of the cost.
func (p *problem) costGradient(dy, y []float64) {
	clear(dy)
	_, dNumerator, dDenominator := p.objective(y)
	dy[p.Numerator.At] = p.sign() * dNumerator / p.scale
	if p.Denominator != nil {
		dy[p.Denominator.At] += p.sign() * dDenominator / p.scale
	}
}
