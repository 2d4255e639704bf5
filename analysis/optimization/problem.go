package optimization

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
)

// A problem is a goal without units: minimise cost(y) subject to excess_i(y) ≤ 0.
type problem struct {
	Goal
	*Region
	objectives []objective
	weights    []float64
	// limits are the goal's constraints, then any guards, and then the margins of the data.
	limits []limit
}

// An objective has the cost (sign·value − best)/scale.
type objective struct {
	Objective
	best, scale float64
	// floor is the tightest limit that keeps a ratio's denominator from zero. guard is that, unless it is the user's.
	floor, guard *Constraint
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

// newProblem takes its scales from the ys of draws of the prior. In those, the values that the constraints are held to
// follow so many observables.
func newProblem(goal Goal, r *Region, ys [][]float64, observables int) (*problem, error) {
	ys = slices.DeleteFunc(slices.Clone(ys), func(y []float64) bool { return artifacts.FirstNotFinite(y) >= 0 })
	if len(ys) == 0 {
		return nil, errors.New("the model has no prediction for any draw of the prior")
	}
	p, constraints := &problem{Goal: goal, Region: r}, slices.Clone(goal.Constraints)
	for i := range constraints {
		constraints[i].At = observables + i
	}
	for _, wanted := range goal.Objectives() {
		o := objective{Objective: wanted}
		if err := o.boundDenominator(goal.Constraints, ys); err != nil {
			return nil, err
		}
		if o.guard != nil {
			constraints = append(constraints, *o.guard)
		}
		costs := sorted(ys, func(y []float64) float64 {
			value, _, _ := o.withoutPole(y)
			return o.Sign() * value
		})
		o.best, o.scale = costs[0], spreadAbout(costs[0], costs)
		p.objectives = append(p.objectives, o)
	}
	for _, c := range constraints {
		values := sorted(ys, func(y []float64) float64 { return y[c.At] })
		p.limits = append(p.limits, limit{c, spreadAbout(c.Bound, values)})
	}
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
func (o *objective) boundDenominator(constraints []Constraint, ys [][]float64) error {
	if o.Denominator == nil {
		return nil
	}
	term := *o.Denominator
	for _, c := range constraints {
		if c.At == term.At && c.excess(0) > 0 && (o.floor == nil || c.excess(0) > o.floor.excess(0)) {
			o.floor = &c
		}
	}
	if o.floor != nil {
		return nil
	}
	values := sorted(ys, func(y []float64) float64 { return y[term.At] })
	sign := math.Copysign(1, values[len(values)/2])
	sizes := sorted(ys, func(y []float64) float64 { return sign * y[term.At] })
	if sizes[len(sizes)/20] <= 0 {
		return fmt.Errorf("the model's %s runs from %.3g to %.3g over the prior, so %s has a pole; "+
			"keep %[1]s away from zero with a constraint", term.Name, values[0], values[len(values)-1], o.Name())
	}
	twoDigits := strconv.FormatFloat(sizes[len(sizes)/10]/5, 'e', 1, 64) // for people to read
	size, _ := strconv.ParseFloat(twoDigits, 64)
	o.guard = &Constraint{Term: term, Upper: sign < 0, Bound: sign * size}
	o.floor = o.guard
	return nil
}

// guardAt returns a guard that holds a point back, or nil.
func (p *problem) guardAt(at point, observables int) *Constraint {
	for _, l := range p.limits {
		if at.y != nil && l.At < observables && l.scaledExcess(at.y) > -100*margin {
			return &l.Constraint
		}
	}
	return nil
}

// withoutPole returns the objective and its derivatives in the numerator and the denominator d. Beyond the floor, 1/d
// gives way to its tangent, so that a search that strays there meets no pole.
func (o objective) withoutPole(y []float64) (value, dNumerator, dDenominator float64) {
	numerator := y[o.Numerator.At]
	if o.Denominator == nil {
		return numerator, 1, 0
	}
	d := y[o.Denominator.At]
	touch := d
	if o.floor.excess(d) > 0 {
		touch = o.floor.Bound
	}
	reciprocal := (2 - d/touch) / touch
	return numerator * reciprocal, reciprocal, -numerator / touch / touch
}

func (o objective) cost(y []float64) float64 {
	value, _, _ := o.withoutPole(y)
	return (o.Sign()*value - o.best) / o.scale
}

// cost returns the weighted sum of the objectives' costs or, without weights, the greatest with rounded corners.
// Either way a gain in any lowers it. slopes has its derivative in each.
func (p *problem) cost(y []float64) (cost float64, slopes [MaxObjectives]float64) {
	const sharpness = 64
	costs := make([]float64, 0, MaxObjectives)
	for _, o := range p.objectives {
		costs = append(costs, o.cost(y))
	}
	if p.weights != nil {
		copy(slopes[:], p.weights)
		return floats.Dot(p.weights, costs), slopes
	}
	floats.Scale(sharpness, costs)
	sum := floats.LogSumExp(costs)
	for k, own := range costs {
		slopes[k] = math.Exp(own - sum)
	}
	return sum / sharpness, slopes
}

func (l limit) scaledExcess(y []float64) float64 { return l.excess(y[l.At]) / l.scale }

// pointAt returns the point that has the observables y.
func (p *problem) pointAt(v, y []float64) point {
	if artifacts.FirstNotFinite(y) >= 0 {
		return point{v, y, math.Inf(1), math.Inf(1)}
	}
	at := point{v: v, y: y}
	at.cost, _ = p.cost(y)
	for _, l := range p.limits {
		at.violation += max(l.scaledExcess(y), 0)
	}
	return at
}

// costGradient fills dy with the gradient of the cost.
func (p *problem) costGradient(dy, y []float64) {
	clear(dy)
	_, slopes := p.cost(y)
	for k, o := range p.objectives {
		_, dNumerator, dDenominator := o.withoutPole(y)
		slope := slopes[k] * o.Sign() / o.scale
		dy[o.Numerator.At] += slope * dNumerator
		if o.Denominator != nil {
			dy[o.Denominator.At] += slope * dDenominator
		}
	}
}
