package support

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/graph"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestTheGraphGivesTheFractionForEveryCause(t *testing.T) {
	levels := func(r *rand.Rand) []float64 { return []float64{r.Float64(), float64(r.IntN(3))} }
	constant := func(r *rand.Rand) []float64 { return []float64{r.Float64(), 7} }
	twoChannels := field(16)
	twoChannels[0].Components = []int{2}
	islands := func(x []float64) bool { return math.Hypot(math.Abs(x[0]-0.5)-0.3, x[1]-x[0]) < 0.17 }
	causes := map[Cause]int{}
	for name, c := range map[string]struct {
		inputs []quantity.Quantity
		draw   source
		fails  func([]float64) bool
	}{
		"logarithms": {vector(3), logNormal(3), nil}, "levels": {vector(2), levels, nil},
		"constant": {vector(2), constant, nil}, "sum": {vector(3), fractions(3), nil},
		"power law": {vector(4), product(logNormal(3)), nil}, "curve": {vector(2), sine, nil},
		"long": {vector(100), fractions(100), nil}, "field": {field(33), wave(33), nil},
		"channels": {twoChannels, wave(32), nil}, "islands": {vector(2), uniform(2), islands},
		"plane": {vector(4), uniform(4), func(x []float64) bool { return floats.Sum(x) > 2.6 }},
	} {
		r := seeded(1)
		s, inputs := fitted(c.inputs, c.draw, 200, r, c.fails), graph.Inputs(c.inputs)
		program := graph.Compile(inputs, []*graph.Node{s.Record(inputs)})
		for range 300 {
			x := c.draw(r)
			floats.AddScaled(x, math.Pow(10, -3*r.Float64())*float64(r.IntN(2)), normal(len(x))(r))
			got, _ := program.Run([][]float64{x})
			want := s.at(x...)
			isClose := want.Fraction > 0 && expect.NearRelative(got[0][0], want.Fraction, 1e-9)
			if got[0][0] != want.Fraction && !isClose {
				t.Fatalf("%s: the graph gives %v for %+v", name, got[0][0], want)
			}
			if want.Fraction > 0 {
				causes[want.Cause]++
			}
		}
		x := c.draw(r)
		x[1] = math.NaN()
		if got, _ := program.Run([][]float64{x}); !math.IsNaN(got[0][0]) {
			t.Errorf("%s: NaN lies at %v", name, got[0][0])
		}
	}
	if len(causes) != int(OtherShape)+1 {
		t.Errorf("the samples have only the causes %v", causes)
	}
}

func TestTheGraphFindsFineLayers(t *testing.T) {
	const points = 1025
	s, inputs := fitted(field(points), layers(8).on(points), 200, seeded(1), nil), graph.Inputs(field(points))
	s.shapes = nil
	x := layers(points / 2).on(points)(seeded(3))
	got, _ := graph.Compile(inputs, []*graph.Node{s.Record(inputs)}).Run([][]float64{x})
	if want := s.at(x...).Fraction; !(want > 0) || !expect.NearRelative(got[0][0], want, 1e-12) {
		t.Errorf("the graph gives %v, want %v", got[0][0], want)
	}
}
