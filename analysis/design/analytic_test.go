package design

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// A formula is a map whose gradient comes from differences. Its values are rounded as a model's are.
type formula struct {
	f          func(x []float64) []float64
	dim, width int
}

func (m formula) Values(y, x []float64) error {
	for row := range slices.Chunk(x, m.dim) {
		for _, v := range m.f(row) {
			y[0], y = float64(float32(v)), y[1:]
		}
	}
	return nil
}

func (m formula) Gradient(dx, dy, x []float64) error {
	for j := range x {
		moved, size := slices.Clone(x), math.Abs(x[j])
		if size == 0 {
			size = 1
		}
		dx[j] = fd.Derivative(func(v float64) float64 { moved[j] = v; return floats.Dot(dy, m.f(moved)) }, x[j],
			&fd.Settings{Formula: fd.Central, Step: 1e-5 * size})
	}
	return nil
}

func (formula) Excess([]float64) fnm.Excess { return fnm.Excess{} }
func (formula) Close()                      {}

// analytic returns a surrogate whose observables are a, b, c and so on.
func analytic(f func(x []float64) []float64, priors ...quantity.Prior) *response.Surrogate {
	var parameters []quantity.Parameter
	for i, p := range priors {
		p.Column = "xyz"[i : i+1]
		parameters = append(parameters, quantity.Parameter{Prior: p})
	}
	s := &response.Surrogate{Space: response.NewSpace(parameters...)}
	for i := range f(slices.Repeat([]float64{0.5}, s.Space.Dim())) {
		s.Names = append(s.Names, string(rune('a'+i)))
		s.Observables = append(s.Observables, quantity.Quantity{Name: s.Names[i]})
	}
	s.NewMap = func(int) (response.Map, error) { return formula{f, s.Space.Dim(), len(s.Names)}, nil }
	return s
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
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// seek takes an objective that starts with "min " or "max ".
func seek(t *testing.T, s *response.Surrogate, objective string, constraints ...string) (Result, error) {
	goal := must(ParseGoal(s, objective[4:], objective[:3] == "max", constraints))(t)
	return Search(t.Context(), s, goal, Settings{Starts: DefaultStarts(s.Space), Candidates: 8, Threads: 1, Seed: 1, Advance: func(int) {}})
}
