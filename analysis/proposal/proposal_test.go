package proposal

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestLogExcessAgainstQuadrature(t *testing.T) {
	for _, z := range []float64{3, 0, -2, -24, -26, -300} {
		// E[max(y, 0)] = σ·φ(z)·∫ t·exp(z·t − t²/2) dt
		integrand := func(t float64) float64 { return t * math.Exp(z*t-t*t/2) }
		integral := quad.Fixed(integrand, 0, 40/max(-z, 2), 200, nil, 0)
		want := math.Log(2*integral) + distuv.UnitNormal.LogProb(z)
		if got := logExcess(2*z, 2); !expect.Near(got, want, 1e-5) {
			t.Errorf("at z = %g: got %g, want %g", z, got, want)
		}
	}
}

func TestExpectedGainOfAFrontAgainstSampling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for count := 1; count <= 3; count++ {
		draw := func(value func() float64) (c []float64) {
			for range count {
				c = append(c, value())
			}
			return c
		}
		var costs [][]float64
		for range 6 {
			costs = append(costs, draw(func() float64 { return 0.3 + 0.8*random.Float64() }))
		}
		const samples, mean, deviation = 200_000, 0.4, 0.1
		want := 0.0
		for range samples {
			run, place := draw(func() float64 { return mean + deviation*random.NormFloat64() }), draw(random.Float64)
			covers := func(c []float64) bool { return optimization.Covers(c, place) }
			if covers(run) && !slices.ContainsFunc(costs, covers) {
				want += 1.0 / samples
			}
		}
		got := math.Exp(newFront(costs, slices.Repeat([]float64{1}, count)).logGain(
			func(_ int, level float64) float64 { return logExcess(level-mean, deviation) }))
		if !expect.NearRelative(got, want, 0.05) {
			t.Errorf("%d objectives: got %g, want %g", count, got, want)
		}
	}
}

func TestGradientOfTheWarpedProcess(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, dim := range []int{1, 3, 11} {
		g := &warpedProcess{}
		for range 15 {
			u := make([]float64, dim)
			for j := range u {
				u[j] = random.Float64() - 0.5
			}
			g.inputs, g.costs = append(g.inputs, u), append(g.costs, 2*random.Float64())
		}
		settings := g.usualSettings()
		for k := range settings {
			settings[k] += 0.1 * random.NormFloat64()
		}
		settings[noiseSetting] = 0.7
		got := make([]float64, len(settings))
		g.Gradient(got, settings)
		want := fd.Gradient(nil, g.Value, settings, &fd.Settings{Formula: fd.Central})
		if !expect.AllNear(got, want, 1e-4*floats.Norm(want, 2)) {
			t.Errorf("%d coordinates: got %v, want %v", dim, got, want)
		}
	}
}

// bowl has a = ‖x − (1, 1)‖² and b = x₀ + x₁, with a constant error as a network has.
func bowl(prior quantity.Prior) *response.Surrogate {
	prior.Column, prior.Dim = "x", 2
	return responsetest.Formula{Deviation: 0.01, Value: func(y, x []float64) {
		y[0], y[1] = math.Pow(floats.Distance(x, []float64{1, 1}, 2), 2), x[0]+x[1]
	}}.Surrogate([]quantity.Quantity{{Name: "a"}, {Name: "b"}}, prior)
}

var square = quantity.Prior{Kind: quantity.Uniform, Low: -2, High: 2}

func gridPoint(i int) []float64 { return []float64{float64(i%4) - 1.5, float64(i/4) - 1.5} }

// choose has runs on a grid, of which those fail whose first parameter exceeds a limit.
func choose(t *testing.T, s *response.Surrogate, p Purpose, settings Settings, limit float64) Batch {
	t.Helper()
	for i := range 16 {
		x := gridPoint(i)
		if x[0] > limit {
			settings.Runs.Failed = append(settings.Runs.Failed, x)
		} else {
			settings.Runs.Solved = append(settings.Runs.Solved, x)
		}
	}
	settings.Threads = max(settings.Threads, 1)
	b, err := Choose(t.Context(), s, p, settings)
	if err != nil || len(b.X) != settings.N {
		t.Fatal(b.X, err)
	}
	return b
}

func goalOf(t *testing.T, s *response.Surrogate, w optimization.Wish) Purpose {
	goal, err := w.Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	return Purpose{Goal: &goal}
}

func TestRunsSeekAConstrainedOptimum(t *testing.T) {
	s := bowl(square)
	p := goalOf(t, s, optimization.Wish{Minimize: []string{"a"}, Constraints: []string{"b<=0.5"}})
	b := choose(t, s, p, Settings{N: 4}, 9)
	if !expect.AllNear(b.X[0], []float64{0.25, 0.25}, 0.1) {
		t.Errorf("the runs are %v", b.X)
	}
	if again := choose(t, s, p, Settings{N: 4, Threads: 3}, 9); !reflect.DeepEqual(again.X, b.X) {
		t.Errorf("three threads give %v, and one %v", again.X, b.X)
	}
}

// The model has its least at (1, 1), and the solver at (−0.4, 0.3).
func TestRunsBelieveTheSolverOverTheModel(t *testing.T) {
	s, least := bowl(square), []float64{-0.4, 0.3}
	var runs response.Runs
	for i := range 16 {
		runs.Results = append(runs.Results, []float64{squared(floats.Distance(gridPoint(i), least, 2)), math.NaN()})
	}
	b := choose(t, s, goalOf(t, s, optimization.Wish{Minimize: []string{"a"}}), Settings{N: 4, Runs: runs}, 9)
	if !slices.ContainsFunc(b.X, func(x []float64) bool { return expect.AllNear(x, least, 0.1) }) {
		t.Errorf("the runs are %v", b.X)
	}
}

func TestRunsTraceAFront(t *testing.T) {
	s := bowl(square) // whose front is the diagonal up to (1, 1)
	b := choose(t, s, goalOf(t, s, optimization.Wish{Minimize: []string{"a", "b"}}), Settings{N: 4}, 9)
	for _, x := range b.X {
		if !expect.Near(x[0], x[1], 0.1) || !(x[0] <= 1.1) {
			t.Errorf("%v is off the front", x)
		}
	}
}

func TestRunsGoToALimitFarInTheTail(t *testing.T) {
	s := bowl(quantity.Prior{Kind: quantity.Normal, Std: 1})
	limit, _ := optimization.ParseConstraint(s, "b>5.5")
	b := choose(t, s, Purpose{Limits: []optimization.Constraint{limit}}, Settings{N: 2}, 9)
	if !expect.AllNear(b.X[0], []float64{2.75, 2.75}, 0.3) || !expect.Near(floats.Sum(b.X[1]), 5.5, 0.2) {
		t.Errorf("the runs are %v", b.X)
	}
}

func TestRunsKeepFromThoseInProgressAndFromFailures(t *testing.T) {
	s := bowl(square)
	first := choose(t, s, Purpose{}, Settings{N: 4}, 1)
	second := choose(t, s, Purpose{}, Settings{N: 4, Running: first.X}, 1)
	best := choose(t, s, goalOf(t, s, optimization.Wish{Maximize: []string{"b"}}), Settings{N: 4}, 1)
	all := slices.Concat(first.X, second.X)
	for i, x := range slices.Concat(all, best.X) {
		isNear := func(other []float64) bool { return floats.Distance(x, other, 2) < 0.2 }
		if !(x[0] < 1.2) || i < len(all) && slices.ContainsFunc(all[:i], isNear) {
			t.Errorf("run %d is at %v, after %v", i, x, all)
		}
	}
}
