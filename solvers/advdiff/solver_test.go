package advdiff

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func tabulate(axis quantity.Axis, f func(x float64) float64) []float64 {
	values := make([]float64, axis.Len())
	for i, x := range axis.Coordinates {
		values[i] = f(x)
	}
	return values
}

func constant(u float64) func(float64) float64 { return func(float64) float64 { return u } }

// solveOn returns the state from one given mesh, with no error control.
func solveOn(t *testing.T, s *Solver, cells int, velocity []float64) []float64 {
	t.Helper()
	l := s.level(cells)
	l.assemble(velocity)
	if err := l.evolve(); err != nil {
		t.Fatal(err)
	}
	state := make([]float64, s.grid.Len()*s.grid.Len())
	s.sumSeries(state, l)
	return state
}

// stillState returns the exact state for u = 0, where each product of cosines evolves by itself.
func stillState(grid int) []float64 {
	const terms = 120
	axis, state := x1Axis(grid), make([]float64, grid*grid)
	factor := func(p int, centre float64) (k float64, values []float64) {
		k = math.Pi * float64(p)
		coefficient := float64(1+min(p, 1)) * math.Exp(-k*k*sourceWidth*sourceWidth/2) * math.Cos(k*centre)
		return k, tabulate(axis, func(x float64) float64 { return coefficient * math.Cos(k*x) })
	}
	for p := range terms {
		k1, along := factor(p, sourceX1)
		for q := range terms {
			k2, across := factor(q, 0.5)
			response := timeStep * timeSteps
			if rate := diffusivity * (k1*k1 + k2*k2); rate > 0 {
				response = (1 - math.Pow(1+timeStep*rate, -timeSteps)) / rate
			}
			for i := range state {
				state[i] += sourceStrength * response * along[i/grid] * across[i%grid]
			}
		}
	}
	return state
}

func TestExactSolutionOnAnyGrid(t *testing.T) {
	for _, grid := range []int{3, 20, 47} {
		if e := relativeError(solve(t, []float64{0, 0}, grid), stillState(grid)); !(e < 2e-5) {
			t.Errorf("grid %d: error %.2g", grid, e)
		}
	}
}

func TestFourthOrder(t *testing.T) {
	axis := x1Axis(129)
	velocity := tabulate(axis, func(x float64) float64 { return 3 + math.Sin(5*x) })
	solver := mustSolver(t, axis, 33)
	exact := solveOn(t, solver, 2048, velocity)
	coarse := relativeError(solveOn(t, solver, 128, velocity), exact)
	fine := relativeError(solveOn(t, solver, 256, velocity), exact)
	if order := math.Log2(coarse / fine); !expect.Near(order, 4, 0.2) || !(coarse <= 3e-5) {
		t.Errorf("order = %.2f (errors %.2g, %.2g), want 4", order, coarse, fine)
	}
}

func TestSteadyModesMatchTimeStepping(t *testing.T) {
	axis := x1Axis(129)
	l := mustSolver(t, axis, 33).level(128)
	l.assemble(tabulate(axis, func(x float64) float64 { return 0.5 - x }))
	if err := l.evolve(); err != nil {
		t.Fatal(err)
	}
	for first := 0; first < modeCount; first += laneCount {
		l.factorize(first, 1/timeStep)
		clear(l.solution)
		for range timeSteps {
			l.previous, l.solution = l.solution, l.previous
			l.step(1 / timeStep)
		}
		stepped := make([]float64, len(l.rows))
		for i := range stepped {
			stepped[i] = l.solution[i+1].a
		}
		if e := relativeError(l.modes[first], stepped); !(e < 1e-6) {
			t.Errorf("mode %d differs by %.2g", first, e)
		}
	}
}

func TestVelocitiesFarFromThePrior(t *testing.T) {
	axis := x1Axis(1025)
	for name, u := range map[string]func(float64) float64{
		"reversed":   constant(-3),
		"fast":       constant(30),
		"very fast":  constant(-90),
		"converging": func(x float64) float64 { return 30 * (0.5 - x) },
		"diverging":  func(x float64) float64 { return 30 * (x - 0.5) },
		"jump":       func(x float64) float64 { return 1.5 + math.Copysign(3.5, 0.4-x) },
		// The first two meshes see this one as a constant, and agree with each other.
		"ripple": func(x float64) float64 { return 3 + 5*math.Sin(2*math.Pi*128*x) },
	} {
		velocity := tabulate(axis, u)
		want := solveOn(t, mustSolver(t, axis, 50), maxCells, velocity)
		if e := relativeError(solve(t, velocity, 50), want); !(e < 2e-4) {
			t.Errorf("%s: error %.2g", name, e)
		}
	}
}

func TestRandomVelocitiesAreAccurateOrRefused(t *testing.T) {
	const trials = 30
	random, solved := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range trials {
		axis := x1Axis(2 + random.IntN(400))
		mean, noise := 8*random.NormFloat64(), math.Pow(10, 1-5*random.Float64())
		velocity := tabulate(axis, func(float64) float64 { return mean + noise*random.NormFloat64() })
		solver, state := mustSolver(t, axis, 30), make([]float64, 30*30)
		if solver.Solve(state, velocity) != nil {
			continue
		}
		solved++
		if e := relativeError(state, solveOn(t, solver, maxCells, velocity)); !(e < 3e-4) {
			t.Errorf("trial %d, %.3g ± %.2g on %d points: error %.2g", trial, mean, noise, axis.Len(), e)
		}
	}
	if solved < trials*3/4 {
		t.Errorf("only %d of %d were solved", solved, trials)
	}
}

func TestPriorSamplesAreAccurate(t *testing.T) {
	const grid = 50
	fineAxis := x1Axis(2049)
	fineSolver, fineVelocity := mustSolver(t, fineAxis, grid), make([]float64, fineAxis.Len())
	for _, dim := range []int{2, 20, 1000} {
		prior, axis := Prior(dim), PriorAxis(dim)
		expansion, fineExpansion := prior.Expansion(axis), prior.Expansion(fineAxis)
		z, velocity := make([]float64, dim), make([]float64, axis.Len())
		worst := 0.0
		for i := range uint64(40) {
			prior.Draw(z, 1, i)
			expansion.Apply(velocity, z)
			fineExpansion.Apply(fineVelocity, z)
			worst = max(worst, relativeError(solve(t, velocity, grid), solveOn(t, fineSolver, 1024, fineVelocity)))
		}
		t.Logf("d = %d: largest error %.1e", dim, worst)
		if !(worst < 1e-4) {
			t.Errorf("d = %d: want errors under 1e-4", dim)
		}
	}
}

func TestStretchedVelocityAxis(t *testing.T) {
	u := func(x float64) float64 { return 3 + math.Sin(5*x) }
	stretched := quantity.Axis{Coordinates: tabulate(x1Axis(60), func(s float64) float64 { return (s + s*s) / 2 })}
	state := make([]float64, 33*33)
	if err := mustSolver(t, stretched, 33).Solve(state, tabulate(stretched, u)); err != nil {
		t.Fatal(err)
	}
	if e := relativeError(state, solve(t, tabulate(x1Axis(129), u), 33)); !(e < 1e-5) {
		t.Errorf("differs from the evenly spaced velocity by %.2g", e)
	}
}

func TestResultDoesNotDependOnEarlierCalls(t *testing.T) {
	solver, state := mustSolver(t, x1Axis(2), 33), make([]float64, 33*33)
	if solver.Solve(state, []float64{150, -150}) == nil {
		t.Fatal("the first call should fail")
	}
	if err := solver.Solve(state, []float64{3, 4}); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(state, solve(t, []float64{3, 4}, 33)) {
		t.Error("a used solver and a new one disagree")
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	axis := x1Axis(1025)
	for want, u := range map[string]func(float64) float64{
		"the velocity is NaN at x1 = 0":             constant(math.NaN()),
		"the speed reaches 1e+03; the limit is 200": constant(-1000),
		"grows faster than the time step":           func(x float64) float64 { return 1 + 30*math.Exp(-50*x) },
		"not converged": func(x float64) float64 {
			return 3 + 300*x*(1-x)*math.Cos(1024*math.Pi*x)
		},
	} {
		err := mustSolver(t, axis, 33).Solve(make([]float64, 33*33), tabulate(axis, u))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNewSolverRefusesBadGrids(t *testing.T) {
	for want, c := range map[string]struct {
		input quantity.Axis
		grid  int
	}{
		"not 1":             {x1Axis(2), 1},
		"not 5000":          {x1Axis(2), 5000},
		"given from 0 to 2": {quantity.UniformAxis("x", 5, 0, 2), 33},
		"1e-09 apart":       {quantity.Axis{Coordinates: []float64{0, 1e-9, 1}}, 33},
	} {
		if _, err := NewSolver(c.input, c.grid); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
