package optimization

import (
	"math"
	"slices"
	"strings"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// The lightest bundle of n rods of thickness t and one of three materials that carries a load, against enumeration.
func TestTheBestDesignIsOneThatExists(t *testing.T) {
	density, strength := values(7.8, 2.7, 4.5), values(5, 1, 3.2)
	materials := quantity.ListOf([]quantity.NamedNumber{
		{Name: "steel", Value: 100}, {Name: "aluminium", Value: 100}, {Name: "titanium", Value: 1},
	}...)
	mass := func(m int, n, t float64) float64 { return density[m]*n*t*t + 0.3*n*n/10 }
	s := analytic(func(x []float64) []float64 {
		m := int(math.Round(x[0]))
		return values(mass(m, x[1], x[2]), strength[m]*x[1]*x[2])
	},
		quantity.Prior{Kind: quantity.Choice, Dim: 1, Values: materials},
		quantity.Prior{Kind: quantity.Integer, Dim: 1, Low: 1, High: 200},
		quantity.Prior{Kind: quantity.Triangular, Dim: 1, Low: 0.1, Mode: 2, High: 3})
	want, least := []float64{}, math.Inf(1)
	for m := range density {
		for n := 1.0; n <= 200; n++ {
			if t := max(60/strength[m]/n, 0.1); t <= 3 && mass(m, n, t) < least {
				want, least = values(float64(m), n, t), mass(m, n, t)
			}
		}
	}
	result := must(seek(t, s, "min a", "b>=60"))(t)
	if got := result.Candidates[0].X; !slices.Equal(got[:2], want[:2]) || !expect.Near(got[2], want[2], 1e-3) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, c := range result.Candidates {
		if c.X[0] != math.Round(c.X[0]) || c.X[1] != math.Round(c.X[1]) {
			t.Errorf("there is no design %v", c.X)
		}
	}
}

func TestASkewedParameterIsSearchedOverItsUsualRange(t *testing.T) {
	for _, p := range []quantity.Prior{
		{Kind: quantity.LogNormal, Dim: 1, Mean: 2, Std: 0.3},
		{Kind: quantity.Gumbel, Dim: 1, Location: 1, Scale: 0.5},
		{Kind: quantity.Beta, Dim: 1, Alpha: 3, Beta: 9, Low: 1, High: 4},
	} {
		_, high := p.Range()
		for _, target := range values(2.5, 100) {
			s := analytic(func(x []float64) []float64 { return values(square(x[0] - target)) }, p)
			if got := must(seek(t, s, "min a"))(t).Candidates[0].X[0]; !expect.Near(got, min(target, high), 1e-3) {
				t.Errorf("%s: got %g, want %g", p.Describe(), got, min(target, high))
			}
		}
	}
}

func TestCorrelatedParametersScatterTogether(t *testing.T) {
	follower := uniform(1, 0, 1)
	follower.Correlated = quantity.ListOf(quantity.NamedNumber{Name: "y", Value: 0.6})
	space := analytic(func(x []float64) []float64 { return x }, uniform(1, 0, 1), uniform(1, 0, 1), follower).Space
	if err := checkScatteredTogether(space, []int{1, 2}); err != nil {
		t.Error(err)
	}
	for _, j := range []int{1, 2} {
		err := checkScatteredTogether(space, []int{j})
		if err == nil || !strings.Contains(err.Error(), "scatter both") {
			t.Errorf("got error %v with %d alone", err, j)
		}
	}
}
