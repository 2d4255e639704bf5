package quantity

import (
	"math"
	"strings"
	"testing"

	"fnmflow/internal/expect"
)

// flowOn returns the gradient of a potential at each point of a grid.
func flowOn(q Quantity, potential func(x, y float64) float64) (values []float64) {
	const h = 1e-5
	for _, x := range q.Axes[0].Coordinates {
		for _, y := range q.Axes[1].Coordinates {
			u, v := potential(x+h, y)-potential(x-h, y), potential(x, y+h)-potential(x, y-h)
			values = append(values, u/(2*h), v/(2*h))
		}
	}
	return values
}

func TestParsedSymmetriesMoveAGradientWithItsPotential(t *testing.T) {
	potential := func(x, y float64) float64 { return math.Sin(x+0.3) * math.Exp(math.Cos(y-1)+math.Sin(x)/2) }
	const step = 2 * math.Pi / 5
	grids := map[string]Axis{
		"stretched":     {Coordinates: []float64{-2, -0.5, 0, 0.5, 2}},
		"cell corners":  PeriodicAxis("", 5, 2*math.Pi),
		"cell centres":  {Coordinates: UniformAxis("", 5, step/2, 4.5*step).Coordinates, Period: 2 * math.Pi},
		"around zero":   {Coordinates: UniformAxis("", 5, -2*step, 2*step).Coordinates, Period: 2 * math.Pi},
		"from one side": {Coordinates: UniformAxis("", 5, -2.5*step, 1.5*step).Coordinates, Period: 2 * math.Pi},
	}
	moved := map[string]func(x, y float64) float64{
		"x=-x, u=-u":          func(x, y float64) float64 { return potential(-x, y) },
		"x=y,y=x,u=v,v=u":     func(x, y float64) float64 { return potential(y, x) },
		"x=y,y=-x,u=v,v=-u":   func(x, y float64) float64 { return potential(-y, x) },
		"u=-u,v=-v":           func(x, y float64) float64 { return -potential(x, y) },
		"y=-y,x=-x,v=-v,u=-u": func(x, y float64) float64 { return potential(-x, -y) },
	}
	for grid, x := range grids {
		y := x
		x.Name, y.Name = "x", "y"
		q := Quantity{Name: "flow", Axes: []Axis{x, y}, Components: []int{2}, Labels: []string{"u", "v"}}
		for text, want := range moved {
			s, err := ParseSymmetry(text, []Quantity{q})
			if err != nil {
				t.Fatal(grid, text, err)
			}
			transform, err := s.Prepare(q)
			if err != nil {
				t.Fatal(grid, text, err)
			}
			image := make([]float64, q.Size())
			transform.Apply(image, flowOn(q, potential))
			for i, value := range flowOn(q, want) {
				if !expect.Near(image[i], value, 1e-7) {
					t.Fatalf("%s on %s: value %d is %v, want %v", text, grid, i, image[i], value)
				}
			}
		}
	}
}

func TestSymmetriesThatCannotHoldAreRefused(t *testing.T) {
	x, y, z := UniformAxis("x", 3, 0, 1), UniformAxis("y", 3, 0, 2), UniformAxis("z", 3, 0, 1)
	time := Axis{Name: "t", Coordinates: []float64{0, 1, 10}}
	quantities := []Quantity{
		{Name: "p", Axes: []Axis{x, y, z}}, {Name: "q", Axes: []Axis{time, x}},
		{Name: "forces", Components: []int{2}, Labels: []string{"lift", "y"}},
	}
	for text, want := range map[string]string{
		"x":             "must list what becomes",
		"w=-w":          `no axis or channel is named "w"`,
		"y=-y":          `several axes or channels are named "y"`,
		"x=-x,x=x":      "x is given twice",
		"x=z":           "nothing becomes x",
		"x=z,z=x":       "has no axis z for x to become",
		"t=-t":          "does not take the points of axis t",
		"p=lift,lift=p": "must be channels of one field or vector",
	} {
		if _, err := ParseSymmetry(text, quantities); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
	if _, err := ParseSymmetry("x=y,y=x", quantities[:1]); err == nil {
		t.Error("the sides of an oblong change places")
	}
}
