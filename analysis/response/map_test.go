package response

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
)

func drawn(s *Space, rows int) []float64 {
	x, u, rng := make([]float64, rows*s.Dim()), make([]float64, s.Dim()), rand.New(rand.NewPCG(1, 2))
	for row := range slices.Chunk(x, s.Dim()) {
		for j := range u {
			u[j] = 0.1 + 0.8*rng.Float64()
		}
		s.Quantile(row, u)
	}
	return x
}

// checkGradient compares with central differences, in units of each parameter's and each observable's spread.
func checkGradient(t *testing.T, s *Surrogate) {
	const rows, step = 5, 0.02
	m := must(s.NewMap(1))
	defer m.Close()
	dim, width := s.Space.Dim(), len(s.Names)
	x, y, dx := drawn(s.Space, rows), make([]float64, rows*width), make([]float64, rows*dim)
	check(m.Values(y, x))
	spread := func(values []float64, j int) float64 {
		return stat.StdDev(mat.Col(nil, j, mat.NewDense(rows, len(values)/rows, values)), nil)
	}
	dy := make([]float64, len(y))
	for i := range dy {
		dy[i] = math.Cos(float64(i)) / spread(y, i%width)
	}
	check(m.Gradient(dx, dy, x))
	again := make([]float64, len(dx))
	check(m.Gradient(again, dy, x))
	if !slices.Equal(again, dx) {
		t.Errorf("the gradient depends on whether Values came before it")
	}
	want := make([]float64, len(dx))
	for i := range x {
		row, unit := i/dim, spread(x, i%dim)
		for _, sign := range []float64{1, -1} {
			moved, at := slices.Clone(x[row*dim:][:dim]), make([]float64, width)
			moved[i%dim] += sign * step * unit
			check(m.Values(at, moved))
			want[i] += sign * floats.Dot(at, dy[row*width:][:width]) / (2 * step)
		}
		dx[i] *= unit
	}
	if off := floats.Distance(dx, want, 2) / floats.Norm(want, 2); !(off < 3e-3) {
		t.Errorf("the gradient is off by %.2g of central differences:\n%.4g\n%.4g", off, dx, want)
	}
}

// checkValues compares the map at a file's parameters with the predictions from the file's own fields.
func checkValues(t *testing.T, s *Surrogate, path, parameters string) {
	data := must(artifacts.Open(path))
	defer data.Close()
	m, want := must(s.NewMap(2)), must(s.HeldOut(t.Context(), path, 1)).Predicted.RawMatrix().Data
	defer m.Close()
	y := make([]float64, len(want))
	check(m.Values(y, must(data.Read([]string{parameters}, nil)).Values[0]))
	if off := expect.MaxDifference(y, want) / floats.Norm(want, math.Inf(1)); !(off < 1e-5) {
		t.Errorf("values from the parameters are off by %.2g of those from the stored fields", off)
	}
}

func TestMapsOfEveryKind(t *testing.T) {
	for name, c := range map[string]struct {
		problem problem
		models  []string
		names   string
	}{
		"advdiff": {advdiffProblem(), []string{
			"fnm velocity state", "fnm velocity moments", "fnm z state", "fnm z moments",
			"mlp z moments", "gp velocity state", "polynomial velocity state",
		}, "mean"},
		"airfoil": {airfoilProblem(), []string{
			"fnm surface surface_pressure", "fnm controls surface_pressure",
			"fnm mesh pressure", "gp controls pressure",
		}, "drag"},
		"cell": {cellProblem(), []string{
			"fnm coefficient corrector", "mlp z corrector", "fnm coefficient effective",
		}, "effective[0][0]"},
	} {
		train, test := c.problem.write(t, 20, 1), c.problem.write(t, 4, 2)
		var all Source
		run := func(label string, source Source) {
			t.Run(name+" "+label, func(t *testing.T) {
				s := must(Open(source))
				if at, err := s.Find(c.names); at != 0 || err != nil {
					t.Errorf("found %s at %d, %v", c.names, at, err)
				}
				checkValues(t, s, test, c.problem.prior.Column)
				if s.Space.Smooth != (name != "cell") {
					t.Errorf("Smooth is %v", s.Space.Smooth)
				}
				if s.Space.Smooth {
					checkGradient(t, s)
				}
			})
		}
		for _, model := range c.models {
			words := strings.Fields(model)
			path := trained(t, train, words[0], words[1], words[2])
			run(model, Source{Models: []string{path}})
			all.Models = append(all.Models, path)
		}
		run("ensemble", all)
	}
}

func TestAnEnsembleIsTheMeanOfItsMembers(t *testing.T) {
	data := advdiffProblem().write(t, 20, 1)
	a, b := trained(t, data, fnm.MLP, "z", "moments"), trained(t, data, fnm.GaussianProcess, "velocity", "state")
	values := func(models ...string) []float64 {
		const rows = 2500 // several chunks
		s := must(Open(Source{Models: models}))
		m, y := must(s.NewMap(1)), make([]float64, 4*rows)
		defer m.Close()
		check(m.Values(y, drawn(s.Space, rows)))
		return y
	}
	want := values(a)
	floats.Add(want, values(b))
	floats.Scale(0.5, want)
	if !floats.EqualApprox(values(a, b), want, 1e-5) {
		t.Error("the ensemble is not the mean")
	}
}

func TestGradientsAtAnyScaleAndUnderOtherPriors(t *testing.T) {
	data := importedProblem().write(t, 60, 1)
	fixed := priorsFile(t, "p: [{kind: log-uniform, low: 1e-6, high: 2e-6}, {kind: constant, value: 1.5}, "+
		"{kind: normal, mean: 1.5e6, std: 1e5}]")
	for _, kind := range []string{fnm.MLP, fnm.Fourier, fnm.GaussianProcess} {
		models := []string{trained(t, data, kind, "p", "y")}
		checkGradient(t, must(Open(Source{Models: models, TrainingRanges: true})))
		checkGradient(t, must(Open(Source{Models: models, Priors: fixed})))
	}
	field := priorsFile(t, "velocity: {kind: log-matern, axes: {x1: {points: 5}}, "+
		"length-scale: 0.3, mean: 1, std: 0.1, terms: 4}")
	model := trained(t, advdiffProblem().write(t, 20, 1), fnm.Fourier, "velocity", "state")
	s := must(Open(Source{Models: []string{model}, Priors: field}))
	checkGradient(t, s)
	if s.Space.Names[3] != "velocity_z[3]" || s.Space.Dim() != 4 {
		t.Errorf("the parameters are %v", s.Space.Names)
	}
}

func TestARowWithoutAShapeIsNaN(t *testing.T) {
	model := trained(t, airfoilProblem().write(t, 10, 1), fnm.MLP, "controls", "surface_pressure")
	s := must(Open(Source{Models: []string{model}}))
	m, x, y, dx := must(s.NewMap(1)), make([]float64, 14), make([]float64, 4), make([]float64, 14)
	defer m.Close()
	copy(x, []float64{1, 1, 1, -1, -1, -1, -1})
	check(m.Values(y, x))
	check(m.Gradient(dx, []float64{1, 1, 1, 1}, x))
	if !math.IsNaN(y[0]) || !math.IsNaN(dx[0]) || floats.HasNaN(y[2:]) || floats.HasNaN(dx[7:]) {
		t.Errorf("y = %v, dx = %v; want NaN in the first row alone", y, dx)
	}
	if excess := m.Excess(x[:7]); !(excess.Fraction >= 5) {
		t.Errorf("the excess is %v", excess)
	}
}
