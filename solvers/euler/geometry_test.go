package euler

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/solvers/euler/airfoil"
)

// geometryOf returns the surface and the mesh of some controls.
func geometryOf(t *testing.T, p Problem, controls []float64) (surface, mesh []float64) {
	t.Helper()
	fields := emptyFields(p)
	if err := cmp.Or(p.Surface(fields[0], controls), p.Mesh(fields[1], controls)); err != nil {
		t.Fatal(err)
	}
	return fields[0], fields[1]
}

func TestTheSurfaceIsTheWallOfTheMeshThatTheSolverUses(t *testing.T) {
	p := small()
	surface, mesh := geometryOf(t, p, drawn(0))
	if !slices.Equal(mesh, solve(t, newSolver(t, p), drawn(0))[MeshColumn]) {
		t.Error("the solver stores another mesh")
	}
	for k := range 2*p.Side + 1 {
		if got, want := surface[2*k:][:2], mesh[2*(p.Wake+k)*(p.Outward+1):][:2]; !slices.Equal(got, want) {
			t.Fatalf("point %d of the surface is %v, and that of the wall %v", k, got, want)
		}
	}
}

func TestThePhysicsGivesBackTheGeometry(t *testing.T) {
	cambered := func(x float64) (upper, lower float64) {
		upper, lower = airfoil.NACA0012(x)
		return upper + 0.1*x*(1-x), lower + 0.1*x*(1-x)
	}
	for _, size := range []airfoil.Size{
		{Side: 16, Wake: 17, Outward: 18}, Default().Size, {Side: 300, Wake: 16, Outward: 16},
	} {
		p := Problem{Base: cambered, Size: size}
		rebuilt, err := FromPhysics(p.Physics())
		if err != nil {
			t.Fatalf("%+v: %v", size, err)
		}
		surface, mesh := geometryOf(t, rebuilt, drawn(1))
		wantSurface, wantMesh := geometryOf(t, p, drawn(1))
		// The mesh also depends on heights between the stations, which a spline gives to fourth order.
		onSurface, onMesh := expect.MaxDifference(surface, wantSurface), expect.MaxDifference(mesh, wantMesh)
		if !(onSurface < 1e-14 && onMesh < 100/math.Pow(float64(size.Side), 4)) {
			t.Errorf("%+v: the surface is off by %.2g and the mesh by %.2g", size, onSurface, onMesh)
		}
	}
}

func TestAGeometryThatDoesNotFitIsRefused(t *testing.T) {
	heights := make([]float64, 17)
	for _, c := range []struct {
		cells, lower []float64
		want         string
	}{
		{nil, heights, "does not record"},
		{[]float64{20, 16, 16}, heights, "does not record"},
		{[]float64{16, 16, 16}, heights[1:], "does not record"},
		{[]float64{16, 1e9, 16}, heights, "each must be from 16 to 1024"},
	} {
		geometry := map[string][]float64{cellsKey: c.cells, upperKey: heights, lowerKey: c.lower}
		_, err := FromPhysics(quantity.Physics{Geometry: geometry})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("cells %v: got %v, want %s", c.cells, err, c.want)
		}
	}
}

func TestControlsThatCrossTheSidesGiveNoGeometry(t *testing.T) {
	p, controls := small(), []float64{0.3, 0.3, 0, 0, -0.3, -0.3, 0}
	fields := emptyFields(p)
	for _, err := range []error{p.Surface(fields[0], controls), p.Mesh(fields[1], controls)} {
		if err == nil || !strings.Contains(err.Error(), "not above the lower") {
			t.Errorf("got %v", err)
		}
	}
}
