package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/score"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
)

// A Table compares the models of one group on one quantity.
type Table struct {
	Group    string
	Quantity quantity.Quantity
	// Measure is the one to show. A built-in problem has the relative error, unless it asks for the absolute one.
	// Other data may be in any units, so it has the NRMSE.
	Measure Measure
	Sizes   []int
	// Curves are ordered by label, with the training mean last.
	Curves []Curve
}

// Best returns the label of the model with the least validation NRMSE at the table's size i, and its point. Test
// errors play no part in that choice, except that they rule out a useless model. The label is empty if none is left.
func (t Table) Best(i int) (label string, best Point) {
	best.ValidationNRMSE = math.Inf(1)
	for _, curve := range t.Curves {
		if p := curve.Points[i]; p.ValidationNRMSE < best.ValidationNRMSE && !p.IsUseless() {
			label, best = curve.Label, p
		}
	}
	return label, best
}

// A Curve is the error of one model against the size of its training set.
type Curve struct {
	Label string
	// Dimension is that of the label's runs.
	Dimension int
	// Points has an entry for each of the table's Sizes.
	Points []Point
}

// A Point is a mean over seeds. Errors are NaN where no seed has them.
type Point struct {
	N, Seeds, MissingSeeds int
	Errors
	// Deviation is the sample standard deviation over seeds, which takes two.
	Deviation                        Errors
	ValidationError, ValidationNRMSE float64
	// Components are a model's, with root mean squares over the seeds.
	Components score.Components
}

// IsUseless reports whether the model beats the training mean in none of the components that vary.
func (p Point) IsUseless() bool {
	failing := len(p.Components.Failing())
	return failing > 0 && failing == len(p.Components.Varying())
}

// Rate returns the fitted r in error ∝ N⁻ʳ, or NaN.
func (c Curve) Rate(m Measure) float64 {
	sizes, means := make([]int, len(c.Points)), make([]float64, len(c.Points))
	for i, p := range c.Points {
		sizes[i], means[i] = p.N, p.In(m)
	}
	return Rate(sizes, means)
}

// A group is the sorted runs that share test data, and those that it lacks.
type group struct {
	runs    []Run
	missing []Key
}

func (g group) quantities() []quantity.Quantity {
	byName := map[string]quantity.Quantity{}
	for _, r := range g.runs {
		for _, s := range r.Scores {
			byName[s.Quantity.Name] = s.Quantity
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b quantity.Quantity) int {
		return cmp.Or(cmp.Compare(len(a.Axes), len(b.Axes)), cmp.Compare(a.Name, b.Name))
	})
}

// A measurement is the errors of one run in one quantity.
type measurement struct {
	Key
	Errors
	validationError, validationNRMSE float64
	components                       score.Components
}

func (g group) table(q quantity.Quantity) Table {
	sizes := distinct(g.runs, func(r Run) int { return r.N })
	sizes = append(sizes, distinct(g.missing, func(k Key) int { return k.N })...)
	slices.Sort(sizes)
	t := Table{Group: g.runs[0].Group, Quantity: q, Measure: Relative, Sizes: slices.Compact(sizes)}
	measurements := g.measurements(q)
	hasNoNRMSE := func(m measurement) bool { return math.IsNaN(m.NRMSE) }
	switch p, _ := problem.Named(g.runs[0].Problem); {
	case p.AbsoluteVectorErrors && !q.IsField() && !q.IsOnMesh():
		t.Measure = Absolute
	case g.runs[0].Problem == "" && !slices.ContainsFunc(measurements, hasNoNRMSE):
		t.Measure = NRMSE
	}
	for _, label := range distinct(measurements, func(m measurement) string { return m.Label }) {
		curve := Curve{Label: label}
		if runs := where(g.runs, func(r Run) bool { return r.Label == label }); len(runs) > 0 {
			curve.Dimension = runs[0].Dimension
		}
		for _, n := range t.Sizes {
			isOwn := func(m measurement) bool { return m.Label == label && m.N == n }
			point := meanOverSeeds(where(measurements, isOwn))
			point.N = n
			point.MissingSeeds = len(where(g.missing, func(k Key) bool { return k.Label == label && k.N == n }))
			curve.Points = append(curve.Points, point)
		}
		t.Curves = append(t.Curves, curve)
	}
	return t
}

// measurements returns those of the models, then those of the training mean. Models of one size and seed can store
// different means, if they were trained on different rows; the best one counts.
func (g group) measurements(q quantity.Quantity) []measurement {
	var models, baselines []measurement
	for _, r := range g.runs {
		s, ok := r.Score(q.Name)
		if !ok {
			continue
		}
		order, _ := quantity.OrderOf(q.Labels, s.Quantity.Labels)
		components := quantity.Arrange(order, slices.Clone(s.Components))
		s.NRMSE = components.NRMSE()
		models = append(models, measurement{
			r.Key, s.Errors, valueOrNaN(r.ValidationErrors, q.Name), valueOrNaN(r.ValidationNRMSE, q.Name), components,
		})
		if s.Baseline != nil {
			errors := Errors{s.Baseline.Relative, s.Baseline.Absolute, components.OfMean().NRMSE()}
			baselines = append(baselines,
				measurement{Key{r.Group, MeanLabel, r.N, r.Seed}, errors, math.NaN(), math.NaN(), nil})
		}
	}
	slices.SortStableFunc(baselines, func(a, b measurement) int {
		return cmp.Or(a.Compare(b.Key), cmp.Compare(a.NRMSE, b.NRMSE), cmp.Compare(a.Relative, b.Relative))
	})
	return append(models, slices.CompactFunc(baselines, func(a, b measurement) bool { return a.Key == b.Key })...)
}

func valueOrNaN(values map[string]float64, name string) float64 {
	if value, ok := values[name]; ok {
		return value
	}
	return math.NaN()
}

func meanOverSeeds(measurements []measurement) Point {
	// over returns the mean and the deviation of the values that exist.
	over := func(valueOf func(measurement) float64) (mean, deviation float64) {
		var values []float64
		for _, m := range measurements {
			values = append(values, valueOf(m))
		}
		values = slices.DeleteFunc(values, math.IsNaN)
		if len(values) < 2 {
			return stat.Mean(values, nil), math.NaN()
		}
		return stat.MeanStdDev(values, nil)
	}
	p := Point{Seeds: len(measurements)}
	p.Relative, p.Deviation.Relative = over(func(m measurement) float64 { return m.Relative })
	p.Absolute, p.Deviation.Absolute = over(func(m measurement) float64 { return m.Absolute })
	p.NRMSE, p.Deviation.NRMSE = over(func(m measurement) float64 { return m.NRMSE })
	p.ValidationError, _ = over(func(m measurement) float64 { return m.validationError })
	p.ValidationNRMSE, _ = over(func(m measurement) float64 { return m.validationNRMSE })
	var seeds []score.Components
	for _, m := range measurements {
		if m.components != nil && (seeds == nil || len(m.components) == len(seeds[0])) {
			seeds = append(seeds, m.components)
		}
	}
	p.Components = score.Pool(seeds)
	return p
}
