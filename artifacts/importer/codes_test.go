package importer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/quantity"
)

func codesIn(q quantity.Quantity, values []float64) (found []float64) {
	watch := NewCodeWatch(q)
	for sample := range slices.Chunk(values, q.Size()) {
		watch.Add(sample)
	}
	for _, c := range watch.codes() {
		found = append(found, c.value)
	}
	slices.Sort(found)
	return found
}

func drawn(n int, draw func() float64) (values []float64) {
	for range n {
		values = append(values, draw())
	}
	return values
}

func TestFailureCodesAreFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		low, high float64
		codes     []float64
	}{
		{1, 3, []float64{-9999}},
		{1, 3, []float64{-1}},
		{0, 5e4, []float64{-1}},
		{-2, 2, []float64{-9999, -999, 9999}},
		{-5000, 5000, []float64{-9999}},
		{-2, 2, []float64{float64(float32(-999.9))}},
		{-2, 2, []float64{-777, -777}},
		{290, 310, []float64{0}},
		{0, 1, []float64{1e30}},
		{0, 1, []float64{float64(float32(9.96921e36))}},
		{0, 1, []float64{math.MaxFloat64}},
	} {
		for _, n := range []int{10, 300} {
			values := append(drawn(n, func() float64 { return c.low + (c.high-c.low)*rng.Float64() }), c.codes...)
			rng.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			if got := codesIn(quantity.Quantity{}, values); !slices.Equal(got, slices.Compact(slices.Clone(c.codes))) {
				t.Errorf("among %d values from %g to %g, the codes %v are found as %v", n, c.low, c.high, c.codes, got)
			}
		}
	}
}

func TestHeavyTailsAndDesignedLevelsAreNoCodes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	cases := map[string][]float64{
		"a switch":     {0, 0, 1000, 0},
		"decades":      {1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e5},
		"angles":       {-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, -1},
		"even steps":   quantity.UniformAxis("", 10, -1, 10).Coordinates,
		"half decades": {1, 3.162, 10, 31.62, 100, 316.2, 1000, 3162, 1e4},
		"clipped":      drawn(300, func() float64 { return max(-1, rng.NormFloat64()) }),
		"often 0":      drawn(300, func() float64 { return max(0, rng.NormFloat64()) }),
	}
	logNormal := func() float64 { return math.Round(math.Exp(10 + 4*rng.NormFloat64())) }
	for i := range 200 {
		cases[fmt.Sprint("Cauchy ", i)] = drawn(300, func() float64 { return rng.NormFloat64() / rng.NormFloat64() })
		cases[fmt.Sprint("log-normal ", i)] = drawn(300, logNormal)
	}
	for name, values := range cases {
		if got := codesIn(quantity.Quantity{}, values); got != nil {
			t.Errorf("%s has the codes %v", name, got)
		}
	}
}

func TestAFieldMayHaveAFixedBoundaryButNoFailedSample(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	field := quantity.Quantity{Axes: []quantity.Axis{quantity.UniformAxis("x", 5, 0, 1)}}
	values := drawn(100, func() float64 { return 300 + rng.Float64() })
	for i := 0; i < len(values); i += field.Size() {
		values[i] = 0
	}
	if got := codesIn(field, values); got != nil {
		t.Errorf("the boundary is taken for the codes %v", got)
	}
	if got := codesIn(field, append(values, -1, -1, -1, -1, -1)); !slices.Equal(got, []float64{-1}) {
		t.Errorf("a sample of -1 gives the codes %v", got)
	}
}

func TestACodeInEveryOutputNeedLieLessFar(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pair, values := quantity.Quantity{Components: []int{2}}, drawn(100, func() float64 { return 1 + 2*rng.Float64() })
	if got := codesIn(pair, append(values, 0, 0)); !slices.Equal(got, []float64{0}) {
		t.Errorf("a row of zeros gives the codes %v", got)
	}
	if got := codesIn(pair, append(values, 0, 2.5)); got != nil {
		t.Errorf("a single zero gives the codes %v", got)
	}
}
