package quantity

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// By the divergence theorem, the pressure 1 + 3x + 5y pushes a polygon with the force −(3, 5)·area.
func TestForcesOfALinearPressure(t *testing.T) {
	const area, mach = 0.1, 0.8
	diamond := [][2]float64{{1, 0}, {0.5, 0.1}, {0, 0}, {0.5, -0.1}, {1, 0}}
	for _, grid := range []struct {
		wall []int
		axes []Axis
	}{
		{nil, []Axis{UniformAxis("i", 5, 0, 1)}},
		{[]int{2, 6}, []Axis{UniformAxis("i", 9, 0, 1), UniformAxis("j", 3, 0, 1)}},
	} {
		fields := []Quantity{{Name: "xy", Axes: grid.axes, Components: []int{2}}, {Name: "p", Axes: grid.axes}}
		xy, pressure := make([]float64, fields[0].Size()), make([]float64, fields[1].Size())
		floats.AddConst(math.NaN(), pressure)
		for i, point := range diamond {
			if grid.wall != nil {
				i = 3 * (i + 2)
			}
			xy[2*i], xy[2*i+1], pressure[i] = point[0], point[1], 1+3*point[0]+5*point[1]
		}
		for incidence, want := range map[float64][]float64{0: {-3, -5}, 90: {-5, 3}} {
			forces := Observable{Kind: Forces, Fields: Names(fields), Mach: mach, Incidence: incidence, Wall: grid.wall}
			observer, err := forces.Prepare(fields)
			if err != nil {
				t.Fatal(err)
			}
			got := make([]float64, 2)
			floats.Scale(area/0.448, want)
			if err := observer.Apply(got, xy, pressure); err != nil || !floats.EqualApprox(got, want, 1e-14) {
				t.Errorf("wall %v at %g°: forces = %v, %v; want %v", grid.wall, incidence, got, err, want)
			}
		}
	}
}

func TestObservablesOfTwoFieldsRefuseWhatDoesNotFit(t *testing.T) {
	axes := []Axis{UniformAxis("i", 4, 0, 1), UniformAxis("j", 2, 0, 1)}
	fields := []Quantity{{Name: "xy", Axes: axes, Components: []int{2}}, {Name: "p", Axes: axes}}
	for want, o := range map[string]Observable{
		"the wall [], which":    {Kind: Forces, Fields: []string{"xy", "p"}, Mach: 1},
		"the wall [1 4], which": {Kind: Forces, Fields: []string{"xy", "p"}, Mach: 1, Wall: []int{1, 4}},
		"the Mach number 0":     {Kind: Forces, Fields: []string{"xy", "p"}, Wall: []int{1, 3}},
		"needs points (x, y)":   {Kind: Forces, Fields: []string{"p", "xy"}},
		"needs a coefficient":   {Kind: Energy, Fields: []string{"p", "xy"}},
	} {
		if _, err := o.Prepare(fields); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
