package optimization

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
)

// A safeMap follows the observables with the value that each constraint is held to: its term, or the quantile of that
// over the scatter, moved towards the bound by a margin of the model's error.
type safeMap struct {
	response.Map
	*safety
}

// safety is what the safeMaps of a search share.
type safety struct {
	constraints      []Constraint
	dim, observables int
	// margin is in standard deviations. errors, unless nil, replaces the model's own for each observable.
	margin float64
	errors []float64
	// validation stands in where a model stores no residuals.
	validation []float64
	// most has the greatest margin of each constraint, in its units, and spreads the scale of each parameter.
	most, spreads []float64
	scatter       *scatter
}

func newSafety(s *response.Surrogate, goal Goal, settings Settings) (_ *safety, err error) {
	const ofBand = 0.45
	f := &safety{constraints: goal.Constraints, dim: s.Space.Dim(), observables: len(s.Names), margin: settings.Margin}
	f.validation = s.ValidationErrors()
	if settings.Runs != nil && !s.HasVariance {
		f.errors = settings.Runs.Errors()
	}
	for _, c := range goal.Constraints {
		most := math.Inf(1)
		for _, other := range goal.Constraints { // a narrow band holds a value, so its middle must stay open
			if other.At == c.At && other.Upper != c.Upper {
				most = min(most, ofBand*math.Abs(other.Bound-c.Bound))
			}
		}
		f.most = append(f.most, most)
	}
	lower := make([]float64, f.dim)
	f.spreads = make([]float64, f.dim)
	s.Space.MarginalQuantile(lower, slices.Repeat([]float64{0.25}, f.dim))
	s.Space.MarginalQuantile(f.spreads, slices.Repeat([]float64{0.75}, f.dim))
	floats.Sub(f.spreads, lower)
	for _, j := range s.Space.Discrete {
		f.spreads[j] = 0
	}
	if goal.HasRisk() {
		f.scatter, err = newScatter(s.Space, goal, settings.Seed)
	}
	return f, err
}

// rowsOf returns the rows of x over which a constraint's value is a weighted mean.
func (m safeMap) rowsOf(c Constraint, x []float64) (rows, weights []float64, err error) {
	if c.Risk == 0 {
		return x, []float64{1}, nil
	}
	return m.scatter.atQuantile(m.Map, m.observables, c, x)
}

// predict fills y for some rows of x, and returns the standard deviations. Those that are unknown are 0.
func (m safeMap) predict(y, x []float64) (deviations []float64, err error) {
	deviations = make([]float64, len(y))
	switch {
	case m.margin == 0:
		return deviations, m.Map.Values(y, x)
	case m.errors != nil:
		return slices.Repeat(m.errors, len(y)/m.observables), m.Map.Values(y, x)
	}
	err = m.Deviations(y, deviations, x)
	for i, deviation := range deviations {
		if math.IsNaN(deviation) {
			deviations[i] = m.validation[i%m.observables]
		}
	}
	return deviations, err
}

// weighted returns the weighted mean of a term over some rows of x, and that of its standard deviation.
func (m safeMap) weighted(at int, rows, weights []float64) (value, deviation float64, err error) {
	y := make([]float64, len(weights)*m.observables)
	deviations, err := m.predict(y, rows)
	for i, weight := range weights {
		value += weight * y[i*m.observables+at]
		deviation += weight * deviations[i*m.observables+at]
	}
	return value, deviation, err
}

// marginOf returns that of constraint i, in its units.
func (f *safety) marginOf(i int, deviation float64) float64 {
	return min(f.margin*deviation, f.most[i])
}

func (m safeMap) Values(y, x []float64) error {
	width := m.observables + len(m.constraints)
	plain := make([]float64, len(y)/width*m.observables)
	deviations, err := m.predict(plain, x)
	for row := 0; row < len(y)/width && err == nil; row++ {
		copy(y[row*width:], plain[row*m.observables:][:m.observables])
		for i, c := range m.constraints {
			value, deviation := plain[row*m.observables+c.At], deviations[row*m.observables+c.At]
			if c.Risk > 0 {
				value, deviation, err = m.term(c, x[row*m.dim:][:m.dim])
			}
			y[row*width+m.observables+i] = value + c.Sign()*m.marginOf(i, deviation)
			if err != nil {
				break
			}
		}
	}
	return err
}

// term returns what a constraint bounds at one x, before its margin, and the standard deviation of that.
func (m safeMap) term(c Constraint, x []float64) (value, deviation float64, err error) {
	rows, weights, err := m.rowsOf(c, x)
	if err != nil {
		return math.NaN(), 0, err
	}
	return m.weighted(c.At, rows, weights)
}

// Gradient takes one row.
func (m safeMap) Gradient(dx, dy, x []float64) error {
	plain, forces := slices.Clone(dy[:m.observables]), dy[m.observables:]
	for i, c := range m.constraints {
		if c.Risk == 0 {
			plain[c.At] += forces[i]
		}
	}
	err := m.Map.Gradient(dx, plain, x)
	for i, c := range m.constraints {
		if forces[i] == 0 || err != nil {
			continue
		}
		var rows, weights []float64
		if rows, weights, err = m.rowsOf(c, x); err == nil && c.Risk > 0 {
			err = m.addRowGradients(dx, forces[i], c.At, rows, weights)
		}
		err = cmp.Or(err, m.addMarginSlopes(dx, forces[i]*c.Sign(), i, rows, weights))
	}
	return err
}

// addRowGradients adds force times the gradient of a term's weighted mean over some rows.
func (m safeMap) addRowGradients(dx []float64, force float64, at int, rows, weights []float64) error {
	dRows, dy := make([]float64, len(rows)), make([]float64, len(weights)*m.observables)
	for i, weight := range weights {
		dy[i*m.observables+at] = force * weight
	}
	err := m.Map.Gradient(dRows, dy, rows)
	for d := range slices.Chunk(dRows, m.dim) {
		floats.Add(dx, d)
	}
	return err
}

// addMarginSlopes adds force times the gradient of constraint i's margin, by differences at the row of most weight.
// With many parameters that costs more than it is worth: the search still keeps the margin, and ends a little sooner.
func (m safeMap) addMarginSlopes(dx []float64, force float64, i int, rows, weights []float64) error {
	const mostParameters, relativeStep = 32, 1e-3
	if m.margin == 0 || m.errors != nil || m.dim > mostParameters || rows == nil {
		return nil
	}
	x := rows[floats.MaxIdx(weights)*m.dim:][:m.dim]
	moved, steps := slices.Repeat(x, m.dim+1), make([]float64, m.dim)
	for j, spread := range m.spreads {
		steps[j] = relativeStep * min(spread, max(math.Abs(x[j]), spread/100)) // as it may span decades
		moved[(j+1)*m.dim+j] += steps[j]
	}
	deviations, err := m.predict(make([]float64, (m.dim+1)*m.observables), moved)
	margin := func(row int) float64 { return m.marginOf(i, deviations[row*m.observables+m.constraints[i].At]) }
	for j, step := range steps {
		if step > 0 {
			dx[j] += force * (margin(j+1) - margin(0)) / step
		}
	}
	return err
}

// A Reserve says how a candidate meets a constraint.
type Reserve struct {
	Constraint
	// Value is the predicted term, or its quantile over the scatter. Deviation is the model's error there, or 0 if that
	// is unknown, and Margin what the search kept for it.
	Value, Deviation, Margin float64
}

// Describe names the Value.
func (r Reserve) Describe() string {
	text := Apart(0, r.Value, r.Bound)(r.Value)
	if r.Risk > 0 {
		return fmt.Sprintf("%s beyond %s with a probability of %g", r.Name, text, r.Risk)
	}
	return r.Name + " = " + text
}

// miss says why a point does not meet the constraint.
func (r Reserve) miss() string {
	if r.excess(r.Value) > 0 {
		return fmt.Sprintf("%s, not %v", r.Describe(), r.Constraint)
	}
	return fmt.Sprintf("%s, which lacks the margin of %.2g that the model's error needs for %v "+
		"(train on more runs, or lower --margin)", r.Describe(), r.Margin, r.Constraint)
}

// checkRisks returns an error unless the draws of the scatter resolve each probability at x.
func (m safeMap) checkRisks(x []float64) (err error) {
	for _, c := range m.constraints {
		if c.Risk > 0 {
			err = cmp.Or(err, m.scatter.checkResolves(m.Map, m.observables, c, x))
		}
	}
	return err
}

func (m safeMap) reserves(x []float64) (reserves []Reserve, err error) {
	for i, c := range m.constraints {
		value, deviation, err := m.term(c, x)
		if err != nil {
			return nil, err
		}
		reserves = append(reserves, Reserve{c, value, deviation, m.marginOf(i, deviation)})
	}
	return reserves, nil
}
