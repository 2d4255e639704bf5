package euler

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/solvers/euler/airfoil"
)

// A sample holds the values of each column.
type sample map[string][]float64

func newSolver(t testing.TB, p Problem) *Solver {
	t.Helper()
	s, err := NewSolver(p)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func small() Problem {
	p := Default()
	p.Size = airfoil.Size{Side: 31, Wake: 18, Outward: 21}
	return p
}

func drawn(index int) []float64 {
	controls := make([]float64, airfoil.Controls)
	Prior().Draw(controls, 7, uint64(index))
	return controls
}

func emptyFields(p Problem) (fields [][]float64) {
	for _, q := range p.Fields() {
		fields = append(fields, make([]float64, q.Size()))
	}
	return fields
}

// solve also checks that the surface and the mesh give the same forces.
func solve(t testing.TB, s *Solver, controls []float64) sample {
	t.Helper()
	fields := emptyFields(s.problem)
	if residual, err := s.Solve(fields, controls); err != nil || !(residual <= Tolerance) {
		t.Fatalf("controls %v: residual %g, %v", controls, residual, err)
	}
	result := sample{ParameterColumn: controls}
	for k, q := range s.problem.Fields() {
		result[q.Name] = fields[k]
	}
	for k, o := range s.problem.Observables() {
		observer, err := o.Prepare(s.problem.Fields())
		if err != nil {
			t.Fatal(err)
		}
		forces := make([]float64, 2)
		err = observer.Apply(forces, result[o.Fields[0]], result[o.Fields[1]])
		if err != nil || k > 0 && !slices.Equal(forces, result[ForcesColumn]) {
			t.Fatalf("%v give the forces %v, not %v: %v", o.Fields, forces, result[ForcesColumn], err)
		}
		result[ForcesColumn] = forces
	}
	return result
}

func TestAgainstSU2(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no references")
	}
	for _, path := range paths {
		var want struct {
			Controls, X, Y, Pressure []float64
			Incidence, Drag, Lift    float64
		}
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &want)
		}
		if err != nil {
			t.Fatal(err)
		}
		p := Default()
		p.Incidence = want.Incidence
		s := newSolver(t, p)
		got := solve(t, s, want.Controls)

		var pressureError float64
		shape := p.Base.Morph(want.Controls)
		for k, x := range want.X {
			y, lower := shape(x)
			onLower := 2*k > len(want.X)
			if onLower {
				y = lower
			}
			if !expect.Near(y, want.Y[k], 1e-9) {
				t.Fatalf("%s: the surface at x = %g is at %g, want %g", path, x, y, want.Y[k])
			}
			pressureError += math.Abs(got.pressureAt(x, onLower)-want.Pressure[k]) / float64(len(want.X))
		}
		drag, lift := got[ForcesColumn][0], got[ForcesColumn][1]
		t.Logf("%-17s drag %.5f (SU2 %.5f), lift %+.4f (%+.4f), mean pressure error %.4f, %d cycles",
			strings.TrimSuffix(filepath.Base(path), ".json"),
			drag, want.Drag, lift, want.Lift, pressureError, s.multigrid.cycles)
		if !expect.Near(drag, want.Drag, 1.5e-3) || !expect.Near(lift, want.Lift, 0.015) || !(pressureError <= 0.01) {
			t.Errorf("%s is off by over 1.5e-3 in drag, 0.015 in lift or 0.01 in pressure", path)
		}
	}
}

// pressureAt interpolates the pressure on one side of the surface.
func (s sample) pressureAt(x float64, onLower bool) float64 {
	xy, p := s[SurfaceColumn], s[SurfacePressureColumn]
	k, step := len(p)/2, -1
	if onLower {
		step = 1
	}
	for xy[2*(k+step)] < x {
		k += step
	}
	return p[k] + (p[k+step]-p[k])*(x-xy[2*k])/(xy[2*(k+step)]-xy[2*k])
}

func TestPriorSamplesConvergeInFewCycles(t *testing.T) {
	s := newSolver(t, Default())
	for i := range 10 {
		solve(t, s, drawn(i))
		if s.multigrid.cycles > 45 {
			t.Errorf("sample %d took %d cycles", i, s.multigrid.cycles)
		}
	}
}

func TestOtherFreeStreamsConverge(t *testing.T) {
	for _, stream := range [][2]float64{{minMach, 3}, {0.6, -5}, {0.95, maxIncidence}, {maxMach, 4}} {
		p := small()
		p.Mach, p.Incidence = stream[0], stream[1]
		lift := solve(t, newSolver(t, p), make([]float64, airfoil.Controls))[ForcesColumn][1]
		if !(lift*p.Incidence > 0) {
			t.Errorf("Mach %g at %g degrees has the lift %g", p.Mach, p.Incidence, lift)
		}
	}
}

func TestForcesHaveSettledAtTheTolerance(t *testing.T) {
	s := newSolver(t, Default())
	for i := range 4 {
		stopped := solve(t, s, drawn(i))
		if residual := s.multigrid.converge(s.multigrid.finest, 1e-10, maxCycles); !(residual <= 1e-10) {
			t.Fatalf("the residual stalls at %g", residual)
		}
		s.multigrid.finest.wallPressure(stopped[SurfacePressureColumn])
		observer, err := s.problem.Observables()[0].Prepare(s.problem.Fields())
		if err != nil {
			t.Fatal(err)
		}
		change := make([]float64, 2)
		if err := observer.Apply(change, stopped[SurfaceColumn], stopped[SurfacePressureColumn]); err != nil {
			t.Fatal(err)
		}
		floats.Sub(change, stopped[ForcesColumn])
		t.Logf("iterating on moves the drag by %.1e and the lift by %.1e", change[0], change[1])
		if !expect.Near(change[0], 0, 1e-5) || !expect.Near(change[1], 0, 1e-4) {
			t.Errorf("sample %d has not settled", i)
		}
	}
}

// Along this path a strong shock crosses more than a cell. A ripple in the forces would show in fourth differences.
func TestForcesAreSmoothInTheControls(t *testing.T) {
	s := newSolver(t, Default())
	var drags, lifts []float64
	for k := range 9 {
		controls := []float64{0, 0.04, 0.02, 0.02, 0.04, 0.01, 0.04}
		floats.Scale(0.6+0.03*float64(k), controls)
		forces := solve(t, s, controls)[ForcesColumn]
		drags, lifts = append(drags, forces[0]), append(lifts, forces[1])
	}
	// roughness is the furthest that a value lies from the cubic through its four neighbours.
	roughness := func(v []float64) (worst float64) {
		for k := range len(v) - 4 {
			worst = max(worst, math.Abs(floats.Dot(v[k:k+5], []float64{1, -4, 6, -4, 1}))/6)
		}
		return worst
	}
	t.Logf("roughness %.1e in drag and %.1e in lift", roughness(drags), roughness(lifts))
	if !(roughness(drags) <= 1e-5) || !(roughness(lifts) <= 1e-4) {
		t.Errorf("the drags %v or the lifts %v are rough", drags, lifts)
	}
}

func TestResultDoesNotDependOnEarlierSamples(t *testing.T) {
	fresh, used := solve(t, newSolver(t, small()), drawn(0)), newSolver(t, small())
	solve(t, used, drawn(1))
	for _, tier := range []*tier{used.multigrid.finest, used.multigrid.finest.coarser} {
		tier.q[5].p = -1
		if residual := used.multigrid.converge(tier, Tolerance, 3); !math.IsNaN(residual) {
			t.Fatalf("a negative pressure has the residual %g", residual)
		}
		tier.cycle(secondOrder, true, maxCFL) // spreads NaN through the solver
	}
	for name, values := range solve(t, used, drawn(0)) {
		if !slices.Equal(values, fresh[name]) {
			t.Errorf("%s depends on the samples before", name)
		}
	}
}

func TestDeclaredSymmetriesHold(t *testing.T) {
	p := small()
	s := newSolver(t, p)
	columns := append(p.Fields(), Prior().Quantity(), quantity.Quantity{Name: ForcesColumn, Components: []int{2}})
	imageOf := func(original sample, symmetry quantity.Symmetry) sample {
		image := sample{}
		for _, q := range columns {
			if symmetry.ActsOn(q) {
				transform, err := symmetry.Prepare(q)
				if err != nil {
					t.Fatal(err)
				}
				image[q.Name] = make([]float64, q.Size())
				transform.Apply(image[q.Name], original[q.Name])
			}
		}
		return image
	}
	compare := func(name string, image, solved sample) {
		for column, values := range image {
			if distance := expect.MaxDifference(values, solved[column]); !(distance < 1e-8) {
				t.Errorf("%s: %s is off by %.1e", name, column, distance)
			}
		}
	}
	symmetries := p.Physics().Symmetries
	for i := range 3 {
		original := solve(t, s, drawn(i))
		image := imageOf(original, symmetries[0])
		compare(symmetries[0].Name, image, solve(t, s, image[ParameterColumn]))

		mirrored, shape := p, p.Base.Morph(drawn(i))
		mirrored.Base = func(x float64) (float64, float64) {
			upper, lower := shape(x)
			return -lower, -upper
		}
		flow := solve(t, newSolver(t, mirrored), make([]float64, airfoil.Controls))
		compare(symmetries[1].Name, imageOf(original, symmetries[1]), flow)
	}
}

func TestNoSymmetryIsDeclaredWithIncidenceOrCamber(t *testing.T) {
	inclined, cambered := Default(), Default()
	inclined.Incidence, cambered.Base = 0.01, cambered.Base.Morph(drawn(0))
	for _, p := range []Problem{inclined, cambered} {
		if symmetries := p.Physics().Symmetries; symmetries != nil {
			t.Errorf("at %g degrees there are %d symmetries", p.Incidence, len(symmetries))
		}
	}
}

func BenchmarkSolve(b *testing.B) {
	s, fields := newSolver(b, Default()), emptyFields(Default())
	for i := 0; b.Loop(); i++ {
		if _, err := s.Solve(fields, drawn(i)); err != nil {
			b.Fatal(err)
		}
	}
}
