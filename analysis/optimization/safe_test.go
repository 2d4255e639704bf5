package optimization

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// doubtful gives the second observable a standard deviation.
type doubtful struct {
	response.Map
	dim       int
	deviation func(x []float64) float64
}

func (m doubtful) Deviations(y, deviations, x []float64) error {
	clear(deviations)
	rows := len(x) / m.dim
	for row := range rows {
		deviations[row*len(y)/rows+1] = m.deviation(x[row*m.dim:][:m.dim])
	}
	return m.Values(y, x)
}

func withDoubt(s *response.Surrogate, deviation func(x []float64) float64) {
	newMap := s.NewMap
	s.NewMap = func(threads int) (response.Map, error) {
		m, err := newMap(threads)
		return doubtful{m, s.Space.Dim(), deviation}, err
	}
}

func grant(t *testing.T, s *response.Surrogate, wish Wish, candidates int) (Result, error) {
	goal := must(wish.Parse(s))(t)
	settings := Settings{Starts: 2, Candidates: candidates, Threads: 2, Seed: 1, Margin: 2, Advance: func(int) {}}
	return Search(t.Context(), s, goal, settings)
}

func TestMarginFollowsTheModelsDeviation(t *testing.T) {
	// b + 2σ ≤ 1 is x₀ + x₁ + x₁² ≤ 1, so x₀ + 1.5·x₁ is greatest at x₁ = 1/4.
	s := analytic(func(x []float64) []float64 { return []float64{x[0] + 1.5*x[1], x[0] + x[1]} }, uniform(2, 0, 1))
	withDoubt(s, func(x []float64) float64 { return x[1] * x[1] / 2 })
	r := must(grant(t, s, Wish{Maximize: []string{"a"}, Constraints: []string{"b<=1"}}, 4))(t)
	if !expect.AllNear(r.Candidates[0].X, []float64{11.0 / 16, 0.25}, 5e-3) {
		t.Errorf("the best is at %v", r.Candidates[0].X)
	}
	if !expect.Near(r.Reserves[0].Margin, 1.0/16, 3e-3) {
		t.Errorf("the reserve is %+v", r.Reserves[0])
	}
	for _, c := range r.Candidates {
		if !(c.Y[1]+c.X[1]*c.X[1] <= 1) {
			t.Errorf("%v lacks the margin", c.X)
		}
	}
}

func TestMarginThatCannotBeKept(t *testing.T) {
	s := analytic(func(x []float64) []float64 { return []float64{x[0], x[0]} }, uniform(1, 0, 1))
	withDoubt(s, func([]float64) float64 { return 0.1 })
	_, err := grant(t, s, Wish{Maximize: []string{"a"}, Constraints: []string{"b<=0.1"}}, 1)
	if err == nil || !strings.Contains(err.Error(), "lacks the margin of 0.2") {
		t.Errorf("got %v", err)
	}
	band := must(grant(t, s, Wish{Maximize: []string{"a"}, Constraints: []string{"b<=0.6", "b>=0.5"}}, 1))(t)
	if !expect.Near(band.Candidates[0].X[0], 0.555, 1e-3) {
		t.Errorf("a narrow band gives %v, and not its middle", band.Candidates[0].X)
	}
}

func TestConstraintOnAProbability(t *testing.T) {
	// The load y₀ + y₁ is normal, so the least area that carries it is its quantile over the limit.
	s := analytic(func(x []float64) []float64 { return []float64{x[0], (x[1] + x[2]) / x[0]} },
		uniform(1, 1, 5), quantity.Prior{Kind: quantity.Normal, Dim: 2, Mean: 10, Std: 2})
	for text, risk := range map[string]float64{"P(b>10)<=0.0001": 1e-4, "P(b<10)>=0.95": 0.05} {
		r := must(grant(t, s, Wish{Minimize: []string{"a"}, Constraints: []string{text}, Scatter: []string{"y"}}, 1))(t)
		x := r.Candidates[0].X
		got := distuv.Normal{Mu: 20, Sigma: 2 * math.Sqrt2}.Survival(10 * x[0])
		if !expect.NearRelative(got, risk, 0.1) || x[1] != 10 || x[2] != 10 {
			t.Errorf("%s: %v has a risk of %.3g", text, x, got)
		}
	}
}

func TestConcaveParetoFronts(t *testing.T) {
	// The fronts are an arc and an octant of the unit sphere, where x₂ = 0.3. No weighted sum finds their insides.
	s := analytic(func(x []float64) []float64 {
		radius, a, b := 1+(x[2]-0.3)*(x[2]-0.3), x[0]*math.Pi/2, x[1]*math.Pi/2
		level := radius * math.Cos(a)
		return []float64{1e6 * radius * math.Sin(a), -level, level * math.Cos(b), level * math.Sin(b)}
	}, uniform(3, 0, 1))
	two := must(grant(t, s, Wish{Minimize: []string{"a"}, Maximize: []string{"b"}}, 7))(t)
	three := must(grant(t, s, Wish{Minimize: []string{"a", "c", "d"}}, 10))(t)
	if len(two.Candidates) != 7 || len(three.Candidates) != 10 {
		t.Fatalf("found %d and %d candidates", len(two.Candidates), len(three.Candidates))
	}
	for i, c := range append(two.Candidates, three.Candidates...) {
		if !expect.Near(math.Hypot(c.Y[0]/1e6, c.Y[1]), 1, 2e-3) {
			t.Errorf("candidate %d at %v is off the front", i, c.X)
		}
	}
	for i, c := range two.Candidates {
		if !expect.Near(c.X[0], float64(i)/6, 0.06) {
			t.Errorf("candidate %d is at %.3f of the arc", i, c.X[0])
		}
	}
}
