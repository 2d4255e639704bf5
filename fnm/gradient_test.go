package fnm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// A world is a smooth map from z, [3], to fields of every shape. Each channel of a column has a unit of its own.
type world struct {
	n    int // about the points along an axis
	unit float64
}

func (w world) column(name string) quantity.Quantity {
	x, y, t := quantity.UniformAxis("x", w.n, 0, 2), quantity.PeriodicAxis("y", w.n-1,
		2*math.Pi), quantity.UniformAxis("t", w.n-2, 0, 1)
	q := map[string]quantity.Quantity{
		"z": {Components: []int{3}}, "q": {Components: []int{3}},
		"line": {Axes: []quantity.Axis{x}, Components: []int{2}}, "trace": {Axes: []quantity.Axis{x},
			Components: []int{2}},
		"echo": {Axes: []quantity.Axis{x},
			Components: []int{2}}, "ring": {Axes: []quantity.Axis{y}}, "plane": {Axes: []quantity.Axis{x,
			y}}, "sheet": {Axes: []quantity.Axis{x, y}, Components: []int{2}},
		"cube": {Axes: []quantity.Axis{x, y, t}}, "block": {Axes: []quantity.Axis{x, y, t}},
		"cloud": {Axes: []quantity.Axis{scattered(uint64(w.n),
			4*w.n)}}, "swarm": {Axes: []quantity.Axis{scattered(uint64(w.n), 4*w.n)}},
	}[name]
	q.Name = name
	return q
}

func (w world) columns(names []string) (columns []quantity.Quantity) {
	for _, name := range names {
		columns = append(columns, w.column(name))
	}
	return columns
}

// units returns that of each value of q. Those of a vector run from 1e-6 to 1e6 times the world's.
func (w world) units(q quantity.Quantity) []float64 {
	spread := [][]float64{{1}, {1, 3}, {1e-6, 1, 1e6}}[q.Channels()-1]
	return floats.ScaleTo(make([]float64, q.Size()), w.unit, slices.Repeat(spread, q.Points()))
}

func (w world) sample(names []string, i int) (values [][]float64) {
	rng := rand.New(rand.NewPCG(4, uint64(i)))
	z := []float64{rng.Float64(), rng.Float64(), rng.Float64()}
	for _, q := range w.columns(names) {
		sample, positions := w.units(q), q.Positions()
		for j := range sample {
			phase := float64(j%q.Channels() + len(q.Name))
			for _, direction := range []string{"x", "y", "t", "s"} {
				if coordinates := positions[direction]; coordinates != nil {
					phase += coordinates[j/q.Channels()]
				}
			}
			value := 3 + z[0]*math.Sin(phase) + z[1]*math.Cos(phase+z[0]) + z[2]*z[2]*math.Sin(2*phase)
			if q.Name == "echo" { // a pointwise function of line, so that echo = T(echo) + line is well posed
				value += value * value / 10
			}
			sample[j] *= value
		}
		values = append(values, sample)
	}
	return values
}

// rows returns some samples that no model saw, one after another.
func (w world) rows(names []string, count int) [][]float64 {
	all := make([][]float64, len(names))
	for row := range count {
		for i, sample := range w.sample(names, rowsInFile+row) {
			all[i] = append(all[i], sample...)
		}
	}
	return all
}

// noise returns normal numbers times a power of the units.
func (w world) noise(rng *rand.Rand, columns []quantity.Quantity, rows int, power float64) (all [][]float64) {
	for _, q := range columns {
		values := slices.Repeat(w.units(q), rows)
		for j, unit := range values {
			values[j] = rng.NormFloat64() * math.Pow(unit, power)
		}
		all = append(all, values)
	}
	return all
}

func zerosLike(values [][]float64) (zeros [][]float64) {
	for _, v := range values {
		zeros = append(zeros, make([]float64, len(v)))
	}
	return zeros
}

// rowProducts returns a·b for each row.
func rowProducts(a, b [][]float64, rows int) []float64 {
	products := make([]float64, rows)
	for i := range a {
		for j := range a[i] {
			products[j/(len(a[i])/rows)] += a[i][j] * b[i][j]
		}
	}
	return products
}

func gradientOf(p *fnm.Predictor, dy, x [][]float64) [][]float64 {
	dx := zerosLike(x)
	must(0, p.Gradient(dx, dy, x))
	return dx
}

// slopes returns that of dy·outputs along v for each row, by central differences of fourth order.
func slopes(p *fnm.Predictor, dy, x, v [][]float64, rows int, step float64) []float64 {
	sum, y, moved := make([]float64, rows), zerosLike(dy), zerosLike(x)
	for k, weight := range []float64{1, -8, 0, 8, -1} {
		for i := range x {
			floats.AddScaledTo(moved[i], x[i], float64(k-2)*step, v[i])
		}
		must(0, p.Predict(y, moved))
		floats.AddScaled(sum, weight/(12*step), rowProducts(dy, y, rows))
	}
	return sum
}

type gradientCase struct {
	inputs, outputs string
	fnm.Settings
	homogeneous bool
}

var gradientCases = map[string]gradientCase{
	"V2V": {inputs: "z", outputs: "q"}, "V2F": {inputs: "z", outputs: "sheet"}, "F2V": {inputs: "plane", outputs: "q"},
	"F2F 1D": {inputs: "line", outputs: "trace"}, "F2F 1D to 2D": {inputs: "line",
		outputs: "sheet"}, "F2F 3D": {inputs: "cube", outputs: "block"},
	"F2F mixed":       {inputs: "line z ring", outputs: "q sheet trace"},
	"F2F homogeneous": {inputs: "ring line", outputs: "sheet q", homogeneous: true},
	"MLP":             {"z line", "trace q", fnm.Settings{Kind: fnm.MLP}, false},
	"GP":              {"z", "q", fnm.Settings{Kind: fnm.GaussianProcess}, false},
	"GP of fields":    {"line ring", "q sheet", fnm.Settings{Kind: fnm.GaussianProcess}, true},
	"polynomial":      {"line z", "sheet q", fnm.Settings{Kind: fnm.Polynomial, Degree: 2}, false},
	"scattered":       {"cloud", "swarm", fnm.Settings{Kind: fnm.Polynomial, Degree: 3}, false},
	"fixed point":     {"line", "echo", fnm.Settings{Kind: fnm.Polynomial, Degree: 2, FixedPoint: true}, false},
	"Leray-Schauder":  {"line z", "trace q", fnm.Settings{Kind: fnm.LeraySchauder, Centres: 6, Overlap: 3}, false},
}

func (c gradientCase) trained(t testing.TB, w world) *fnm.Model {
	s, physics := c.Settings, quantity.Physics{}
	s.Inputs, s.Outputs, s.Threads = strings.Fields(c.inputs), strings.Fields(c.outputs), 1
	if s.Kind != fnm.GaussianProcess {
		s.Width, s.Steps, s.LearningRate = 8, 30, 0.02
	}
	if c.homogeneous {
		degrees := map[string][]int{"ring": {1}, "line": {0, 1}, "sheet": {1, 0}, "q": {1, 0, 1}}
		physics.Homogeneity = &quantity.Homogeneity{Degrees: degrees, Scales: map[string][]int{"line": {1}}}
	}
	names := slices.Concat(s.Inputs, s.Outputs)
	row := func(i int) artifacts.Row { return artifacts.Row{ID: int64(i), Values: w.sample(names, i)} }
	return trained(t, dataSet(t, w.columns(names), physics, row), s)
}

// check compares the gradient with differences along a random direction in each input, and returns the worst error.
func (c gradientCase) check(m *fnm.Model, w world, rows int, step float64) (worst float64) {
	p := must(m.NewPredictor(fnm.Options{Inputs: w.columns(strings.Fields(c.inputs)),
		Outputs: w.columns(strings.Fields(c.outputs)), Threads: 1}))
	defer p.Close()
	rng := rand.New(rand.NewPCG(5, 0))
	x, dy := w.rows(strings.Fields(c.inputs), rows), w.noise(rng, p.Outputs, rows, -1)
	dx := gradientOf(p, dy, x)
	for i, direction := range w.noise(rng, p.Inputs, rows, 1) {
		v := zerosLike(x)
		v[i] = direction
		got, want := rowProducts(dx, v, rows), slopes(p, dy, x, v, rows, step)
		worst = max(worst, relativeError(got, want))
	}
	return worst
}

const gradientTolerance = 2e-3

func TestGradientsMatchCentralDifferences(t *testing.T) {
	for name, c := range gradientCases {
		t.Run(name, func(t *testing.T) {
			for _, unit := range []float64{1e-30, 1e-6, 1e6, 1e30} {
				m := c.trained(t, world{7, unit})
				for _, n := range []int{7, 8} {
					rows := 12
					if unit == 1e6 && n == 7 {
						rows = 270 // more than one batch
					}
					if e := c.check(m, world{n, unit}, rows, 1e-3); !(e < gradientTolerance) {
						t.Errorf("in units of %g on %d points, the error is %.2g", unit, n, e)
					}
				}
			}
		})
	}
}

// The engine cuts one large sample into slices, and then sums over them for an input that lacks the first axis.
func TestGradientsOfLargeSamplesMatchCentralDifferences(t *testing.T) {
	c, w := gradientCases["F2F mixed"], world{96, 1}
	c.Batch = 1
	const step = 1.6e-2 // so many points average a random direction out, and rounding would swamp a shorter step
	if e := c.check(c.trained(t, w), w, 2, step); !(e < gradientTolerance) {
		t.Errorf("the error is %.2g", e)
	}
}
