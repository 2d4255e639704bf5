package optimization

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/quantity"
)

// analytic returns a surrogate whose observables are a, b, c and so on. Its values are rounded as a model's are, and
// its gradient comes from differences.
func analytic(f func(x []float64) []float64, priors ...quantity.Prior) *response.Surrogate {
	priors, dim := slices.Clone(priors), 0
	for i, p := range priors {
		priors[i].Column, dim = "xyz"[i:i+1], dim+p.Dim
	}
	var observables []quantity.Quantity
	for i := range f(slices.Repeat([]float64{0.5}, dim)) {
		observables = append(observables, quantity.Quantity{Name: string(rune('a' + i))})
	}
	return responsetest.Formula{
		Value: func(y, x []float64) {
			for i, v := range f(x) {
				y[i] = float64(float32(v))
			}
		},
		Slope: func(dx, dy, x []float64) {
			for j := range x {
				moved := slices.Clone(x)
				dx[j] = fd.Derivative(func(v float64) float64 { moved[j] = v; return floats.Dot(dy, f(moved)) }, x[j],
					&fd.Settings{Formula: fd.Central, Step: 1e-5 * cmp.Or(math.Abs(x[j]), 1)})
			}
		},
	}.Surrogate(observables, priors...)
}

func uniform(dim int, low, high float64) quantity.Prior {
	return quantity.Prior{Kind: quantity.Uniform, Dim: dim, Low: low, High: high}
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// seek takes an objective that starts with "min " or "max ".
func seek(t *testing.T, s *response.Surrogate, objective string, constraints ...string) (Result, error) {
	wish := Wish{Minimize: []string{objective[4:]}, Constraints: constraints}
	if objective[:3] == "max" {
		wish.Minimize, wish.Maximize = nil, wish.Minimize
	}
	goal := must(wish.Parse(s))(t)
	starts := DefaultStarts(s.Space, goal)
	settings := Settings{Starts: starts, Candidates: 8, Threads: 1, Seed: 1, Advance: func(int) {}}
	return Search(t.Context(), s, goal, settings)
}
