package cell

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drawn(index int) []float64 {
	z := make([]float64, Prior().Dim)
	Prior().Draw(z, 1, uint64(index))
	return z
}

func voronoi(n int, z []float64) []float64 {
	coefficient := make([]float64, 3*n*n)
	Voronoi(coefficient, n, z)
	return coefficient
}

// sampled returns a material that is given at the centres of the pixels.
func sampled(n int, a func(x1, x2 float64) (a11, a12, a22 float64)) (coefficient []float64) {
	for p := range n * n {
		a11, a12, a22 := a((float64(p/n)+0.5)/float64(n), (float64(p%n)+0.5)/float64(n))
		coefficient = append(coefficient, a11, a12, a22)
	}
	return coefficient
}

// twoPhase returns the isotropic material that is contrast inside a region and 1 outside.
func twoPhase(n int, contrast float64, inside func(x1, x2 float64) bool) []float64 {
	return sampled(n, func(x1, x2 float64) (float64, float64, float64) {
		if inside(x1, x2) {
			return contrast, 0, contrast
		}
		return 1, 0, 1
	})
}

type solution struct {
	Convergence
	corrector, effective, energy []float64
}

func solved(t *testing.T, n int, coefficient []float64) solution {
	t.Helper()
	solver, err := NewSolver(n)
	check(t, err)
	s := solution{corrector: make([]float64, 2*n*n)}
	s.Convergence, err = solver.Solve(s.corrector, coefficient)
	check(t, err)
	s.effective, s.energy = observed(t, n, coefficient, s.corrector)
	return s
}

func observed(t *testing.T, n int, coefficient, corrector []float64) (effective, energy []float64) {
	t.Helper()
	var forms [2][4]float64
	for i, o := range Observables() {
		observer, err := o.Prepare([]quantity.Quantity{Coefficient(n), Corrector(n)})
		check(t, err)
		check(t, observer.Apply(forms[i][:], coefficient, corrector))
	}
	return forms[0][:], forms[1][:]
}

func TestLaminatesAreExactOnAnyGrid(t *testing.T) {
	for _, n := range []int{2, 3, 7, 14, 15, 16, 31, 45, 100} {
		for _, contrast := range []float64{1, 3, 1e4} {
			layer := func(x1, _ float64) (float64, float64, float64) {
				if x1 < 0.4 {
					return contrast, 0.3 * contrast, 2 * contrast
				}
				return 1, -0.2, 1.5
			}
			coefficient := sampled(n, layer)
			var compliance, shear, along float64 // the means of 1/a11, a12/a11 and a22 − a12²/a11
			for a := range slices.Chunk(coefficient, 3) {
				compliance, shear, along = compliance+1/a[0], shear+a[1]/a[0], along+a[2]-a[1]*a[1]/a[0]
			}
			pixels := float64(n * n)
			coupling := shear / compliance
			want := []float64{pixels / compliance, coupling, coupling, (along + shear*shear/compliance) / pixels}
			if got := solved(t, n, coefficient).effective; !floats.EqualApprox(got, want, 1e-6) {
				t.Errorf("n = %d, contrast %g: Ā = %v, want %v", n, contrast, got, want)
			}
		}
	}
}

func TestCheckerboardConvergesToTheGeometricMean(t *testing.T) {
	excess := func(n int) float64 {
		checkerboard := twoPhase(n, 4, func(x1, x2 float64) bool { return (x1 < 0.5) == (x2 < 0.5) })
		return solved(t, n, checkerboard).effective[0] - 2
	}
	// At the corners χ behaves as r^λ, and the energy converges at the order 2λ.
	want := 2 * 4 / math.Pi * math.Atan(math.Sqrt(1.0/4))
	coarse, fine := excess(64), excess(128)
	t.Logf("Ā11 − √(ab) = %.2e, %.2e", coarse, fine)
	if order := math.Log2(coarse / fine); !expect.Near(order, want, 0.03) || !(fine <= 3e-3) {
		t.Errorf("order = %.3f, want %.3f", order, want)
	}
}

// The map y = x + χ(x) carries a uniform B to A = det(J)·J⁻¹·B·J⁻ᵀ, J = ∂y/∂x. Its correctors are χ, and Ā = B.
func TestSecondOrderOnASmoothSolution(t *testing.T) {
	const size, b11, b12, b22 = 0.06, 2, 0.5, 1
	errorsOn := func(n int) (corrector, effective float64) {
		got := solved(t, n, sampled(n, func(x1, x2 float64) (float64, float64, float64) {
			u, v := 2*math.Pi*size*math.Cos(2*math.Pi*(x1+x2)), 2*math.Pi*size*math.Cos(2*math.Pi*x1)
			j11, j12, j21, j22 := 1+u, u, v, 1.0
			form := func(p1, p2, q1, q2 float64) float64 {
				return (p1*(b11*q1+b12*q2) + p2*(b12*q1+b22*q2)) / (j11*j22 - j12*j21)
			}
			return form(j22, -j12, j22, -j12), form(j22, -j12, -j21, j11), form(-j21, j11, -j21, j11)
		}))
		var want []float64
		for p := range n * n {
			x1, x2 := float64(p/n)/float64(n), float64(p%n)/float64(n)
			want = append(want, size*math.Sin(2*math.Pi*(x1+x2)), size*math.Sin(2*math.Pi*x1))
		}
		return relativeDistance(got.corrector, want), relativeDistance(got.effective, []float64{b11, b12, b12, b22})
	}
	coarseChi, coarseA := errorsOn(64)
	fineChi, fineA := errorsOn(128)
	for name, e := range map[string][2]float64{"χ": {coarseChi, fineChi}, "Ā": {coarseA, fineA}} {
		order := math.Log2(e[0] / e[1])
		t.Logf("%s: errors %.2e, order %.2f", name, e, order)
		if !expect.Near(order, 2, 0.1) || !(e[1] <= 2e-3) {
			t.Errorf("%s is not of second order", name)
		}
	}
}

func TestHighContrastConverges(t *testing.T) {
	const n = 128
	disc := func(x1, x2 float64) bool { return math.Hypot(x1-0.5, x2-0.5) < 0.3 }
	random, grains := rand.New(rand.NewPCG(1, 2)), drawn(0)
	for s := range sites {
		sin, cos := math.Sincos(float64(s))
		copy(grains[2*sites+3*s:], []float64{1e4*cos*cos + sin*sin, (1e4 - 1) * cos * sin, 1e4*sin*sin + cos*cos})
	}
	for name, coefficient := range map[string][]float64{
		"a stiff disc":       twoPhase(n, 1e4, disc),
		"a pore":             twoPhase(n, 1e-4, disc),
		"the stiffest disc":  twoPhase(n, maxContrast, disc),
		"random pixels":      twoPhase(n, 1e4, func(float64, float64) bool { return random.Float64() < 0.4 }),
		"anisotropic grains": voronoi(n, grains),
	} {
		// The two forms agree only where the corrector solves the equation.
		s := solved(t, n, coefficient)
		gap := relativeDistance(s.effective, s.energy)
		t.Logf("%s: %+v, the forms differ by %.1e", name, s.Convergence, gap)
		if !(s.Residual < 1.01e-9 && gap < 1e-5) {
			t.Errorf("%s has not converged", name)
		}
	}
}

func TestCorrectorsHaveMeanZeroAndDependOnTheSampleAlone(t *testing.T) {
	const n = 24
	solver, err := NewSolver(n)
	check(t, err)
	corrector := make([]float64, 2*n*n)
	for index := range 20 {
		coefficient := voronoi(n, drawn(index))
		_, err := solver.Solve(corrector, coefficient)
		check(t, err)
		var sums [2]float64
		for i, v := range corrector {
			sums[i%2] += v
		}
		mean := math.Hypot(sums[0], sums[1]) / (n * n)
		if !(mean <= 1e-8) || !slices.Equal(corrector, solved(t, n, coefficient).corrector) {
			t.Errorf("sample %d has the mean %.1e, or differs from that of a fresh solver", index, mean)
		}
	}
}

func TestEnergyBoundsTheEffectiveTensorForAnyCorrector(t *testing.T) {
	const n = 20
	random := rand.New(rand.NewPCG(3, 4))
	for index := range 30 {
		coefficient := voronoi(n, drawn(index))
		s, noise, damping := solved(t, n, coefficient), math.Pow10(-1-index%3), 1-float64(index%5)/4
		for i, v := range s.corrector {
			s.corrector[i] = damping*v + noise*random.NormFloat64()
		}
		_, excess := observed(t, n, coefficient, s.corrector)
		floats.Sub(excess, s.effective)
		if !(excess[0] > 0 && excess[0]*excess[3] > excess[1]*excess[2]) {
			t.Errorf("sample %d: energy − Ā = %v is not positive definite", index, excess)
		}
	}
}

func TestSolveRefusesBadMaterials(t *testing.T) {
	solver, err := NewSolver(2)
	check(t, err)
	for want, pixel := range map[string][]float64{
		"pixel (1, 0) has (a11, a12, a22) = (1, 2, 1), which is not positive definite": {1, 2, 1},
		"(0, 0, 0), which is not":    {0, 0, 0},
		"(-1, 0, -1), which is not":  {-1, 0, -1},
		"(NaN, 0, 1), which is not":  {math.NaN(), 0, 1},
		"contrast of 1e+07; the lim": {1e7, 0, 1},
		"change its units":           {1e-40, 0, 1e-40},
	} {
		coefficient := slices.Repeat([]float64{1, 0, 1}, 4)
		copy(coefficient[6:], pixel)
		if _, err := solver.Solve(make([]float64, 8), coefficient); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func BenchmarkSolve(b *testing.B) {
	const n = DefaultGrid
	solver, err := NewSolver(n)
	check(b, err)
	coefficient, corrector, iterations := make([]float64, 3*n*n), make([]float64, 2*n*n), 0
	for index := 0; b.Loop(); index++ {
		Voronoi(coefficient, n, drawn(index))
		c, err := solver.Solve(corrector, coefficient)
		check(b, err)
		iterations += c.Iterations
	}
	b.ReportMetric(float64(iterations)/float64(b.N), "iterations/op")
}
