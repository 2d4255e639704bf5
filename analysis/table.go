package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/quantity"
)

// A Table compares the models of one group on one quantity.
type Table struct {
	Group    string
	Quantity quantity.Quantity
	// Measure is the one to show: as in the paper, absolute for the cell problem's vectors and relative otherwise.
	Measure Measure
	Sizes   []int
	// Curves are ordered by label, with the training mean last.
	Curves []Curve
}

// Best returns the label of the model with the least validation error at the table's size i, and its point. Test errors
// play no part in that choice. The label is empty if no model has a validation error.
func (t Table) Best(i int) (label string, best Point) {
	for _, curve := range t.Curves {
		if p := curve.Points[i]; p.ValidationError > 0 && (label == "" || p.ValidationError < best.ValidationError) {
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
	Deviation       Errors
	ValidationError float64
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
		for _, score := range r.Scores {
			byName[score.Quantity.Name] = score.Quantity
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
	validationError float64
}

func (g group) table(q quantity.Quantity) Table {
	sizes := slices.Concat(distinct(g.runs, func(r Run) int { return r.N }), distinct(g.missing, func(k Key) int { return k.N }))
	slices.Sort(sizes)
	t := Table{Group: g.runs[0].Group, Quantity: q, Measure: Relative, Sizes: slices.Compact(sizes)}
	if g.runs[0].Problem == quantity.CellProblem && !q.IsField() {
		t.Measure = Absolute
	}
	measurements := g.measurements(q.Name)
	for _, label := range distinct(measurements, func(m measurement) string { return m.Label }) {
		curve := Curve{Label: label}
		if runs := where(g.runs, func(r Run) bool { return r.Label == label }); len(runs) > 0 {
			curve.Dimension = runs[0].Dimension
		}
		for _, n := range t.Sizes {
			point := meanOverSeeds(where(measurements, func(m measurement) bool { return m.Label == label && m.N == n }))
			point.N = n
			point.MissingSeeds = len(where(g.missing, func(k Key) bool { return k.Label == label && k.N == n }))
			curve.Points = append(curve.Points, point)
		}
		t.Curves = append(t.Curves, curve)
	}
	return t
}

// measurements returns those of the models, then those of the training mean. Models of one size and seed can store
// different means, such as the mean of an observable and the observable of a mean field; the best one counts.
func (g group) measurements(name string) []measurement {
	var models, baselines []measurement
	for _, r := range g.runs {
		score, ok := r.Score(name)
		if !ok {
			continue
		}
		models = append(models, measurement{r.Key, score.Errors, r.ValidationErrors[name]})
		if score.Baseline != nil {
			baselines = append(baselines, measurement{Key: Key{r.Group, MeanLabel, r.N, r.Seed}, Errors: *score.Baseline})
		}
	}
	slices.SortStableFunc(baselines, func(a, b measurement) int {
		return cmp.Or(a.Compare(b.Key), cmp.Compare(a.Relative, b.Relative))
	})
	return append(models, slices.CompactFunc(baselines, func(a, b measurement) bool { return a.Key == b.Key })...)
}

func meanOverSeeds(measurements []measurement) Point {
	var relative, absolute, validation []float64
	for _, m := range measurements {
		relative, absolute = append(relative, m.Relative), append(absolute, m.Absolute)
		if m.validationError > 0 {
			validation = append(validation, m.validationError)
		}
	}
	point := Point{
		Seeds:           len(measurements),
		Errors:          Errors{stat.Mean(relative, nil), stat.Mean(absolute, nil)},
		Deviation:       Errors{math.NaN(), math.NaN()},
		ValidationError: stat.Mean(validation, nil),
	}
	if point.Seeds > 1 {
		point.Deviation = Errors{stat.StdDev(relative, nil), stat.StdDev(absolute, nil)}
	}
	return point
}
