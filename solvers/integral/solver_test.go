package integral

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func solved(t *testing.T, s *Solver, modes int, index uint64) (z, f, x []float64) {
	t.Helper()
	z, f, x = make([]float64, modes), make([]float64, len(s.grid.points)), make([]float64, len(s.grid.points))
	Prior(modes).Draw(z, 1, index)
	if err := s.Solve(f, x, z); err != nil {
		t.Fatal(err)
	}
	return z, f, x
}

// The check has its own copy of the equation, and its own quadrature.
func TestSolutionSatisfiesTheEquation(t *testing.T) {
	grid := quantity.GaussAxis("s", 200, 0, 1)
	z, f, x := solved(t, newSolver(Forcing{Modes: DefaultModes}, grid, panelNodes), DefaultModes, 0)
	for i, s := range grid.Coordinates {
		var forcing, integral float64
		for j := range z {
			forcing += z[j] * math.Cos(float64(j)*math.Pi*s) / math.Pow(float64(1+j), 2)
		}
		for j, r := range grid.Coordinates {
			integral += grid.Quadrature[j] * 2 * math.Exp(-8*(s-r)*(s-r)) / (1 + (x[j]-s)*(x[j]-s))
		}
		if misfit := math.Abs(x[i]-forcing-integral) + math.Abs(f[i]-forcing); !(misfit < 1e-11) {
			t.Fatalf("the equation is off by %.2g at s = %g", misfit, s)
		}
	}
}

func TestMoreNodesChangeNothing(t *testing.T) {
	grid := quantity.UniformAxis("s", 33, 0, 1)
	for _, forcing := range []Forcing{
		{1, 0}, {DefaultModes, 0.02}, {DefaultModes, MinLayer}, {MaxModes, 0}, {MaxModes, 0.1},
	} {
		_, _, usual := solved(t, newSolver(forcing, grid, panelNodes), forcing.Modes, 1)
		_, _, fine := solved(t, newSolver(forcing, grid, 2*panelNodes), forcing.Modes, 1)
		if change := expect.MaxDifference(usual, fine); !(change < 1e-9) {
			t.Errorf("%+v: twice the nodes change the solution by %.2g", forcing, change)
		}
	}
}

func TestNoAffineMapComesWithinFivePercent(t *testing.T) {
	const rows, points = 400, 33
	solver := newSolver(Forcing{Modes: DefaultModes}, quantity.UniformAxis("s", points, 0, 1), panelNodes)
	inputs, truth := mat.NewDense(rows, DefaultModes+1, nil), mat.NewDense(rows, points, nil)
	for i := range rows {
		z, _, x := solved(t, solver, DefaultModes, uint64(i))
		inputs.SetRow(i, append(z, 1))
		truth.SetRow(i, x)
	}
	var best, fit mat.Dense
	if err := best.Solve(inputs, truth); err != nil {
		t.Fatal(err)
	}
	fit.Mul(inputs, &best)
	fit.Sub(&fit, truth)
	got := mat.Norm(&fit, 2) / mat.Norm(truth, 2)
	t.Logf("the least-squares affine map is off by %.3f of the norm of all rows", got)
	if !(got >= 0.05) {
		t.Error("the equation is too close to linear")
	}
}
