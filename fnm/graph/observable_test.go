package graph

import (
	"math/rand/v2"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestRecordedObservablesAreTheirObservers(t *testing.T) {
	axes := []quantity.Axis{quantity.UniformAxis("x", 5, 0, 2), quantity.UniformAxis("y", 3, -1, 1)}
	field := func(name string, components ...int) quantity.Quantity {
		return quantity.Quantity{Name: name, Axes: axes, Components: components}
	}
	one, two, three := field("one"), field("two", 2), field("three", 3)
	random := rand.New(rand.NewPCG(1, 1))
	for kind, fields := range map[string][]quantity.Quantity{
		quantity.Integral: {two}, quantity.Point: {three}, quantity.Maximum: {two}, quantity.Moments: {one},
		quantity.Forces: {two, one}, quantity.Effective: {three, two}, quantity.Energy: {three, two},
	} {
		o := quantity.Observable{
			Kind: kind, Fields: quantity.Names(fields), At: []float64{0.7, 0.2},
			Mach: 0.6, Incidence: 9, Wall: []int{1, 4},
		}
		inputs, samples := Inputs(fields), quantity.NewSamples(fields)
		for _, sample := range samples {
			for i := range sample {
				sample[i] = random.NormFloat64()
			}
		}
		recorded, err := Observe(o, fields, inputs)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := Compile(inputs, []*Node{recorded}).Run(samples)
		observer, _ := o.Prepare(fields)
		want := make([]float64, observer.Output.Size())
		if err := observer.Apply(want, samples...); err != nil || !expect.AllNear(got[0], want, 1e-12) {
			t.Errorf("%s: got %v, want %v (error: %v)", kind, got[0], want, err)
		}
	}
}
