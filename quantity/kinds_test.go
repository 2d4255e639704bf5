package quantity

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/expect"
)

var continuousPriors = []Prior{
	{Kind: TruncatedNormal, Dim: 1, Mean: 1, Std: 2, Low: 0, High: Unbounded},
	{Kind: TruncatedNormal, Dim: 1, Mean: 1, Std: 2, Low: -3, High: 2},
	{Kind: TruncatedNormal, Dim: 1, Std: 1, Low: 6, High: 7},
	{Kind: LogNormal, Dim: 1, Mean: 2, Std: 0.3},
	{Kind: Weibull, Dim: 1, Shape: 2.5, Scale: 400},
	{Kind: Gumbel, Dim: 1, Location: -5, Scale: 3},
	{Kind: Beta, Dim: 1, Alpha: 0.7, Beta: 4, Low: 10, High: 30},
	{Kind: Triangular, Dim: 1, Low: -1, Mode: 0.5, High: 4},
	{Kind: Triangular, Dim: 1, Low: 0, Mode: 0, High: 1},
}

func TestEveryWayToDrawAgreesAndHasItsSlope(t *testing.T) {
	const step = 1e-5
	for _, p := range continuousPriors {
		if err := p.Validate(); err != nil {
			t.Fatal(err)
		}
		at := func(w float64) (x, slope float64) {
			var out [2]float64
			p.FromNormal(out[:], out[1:], []float64{w})
			return out[0], out[1]
		}
		for _, w := range []float64{-2.5, -0.3, 1, 3} {
			x, slope := at(w)
			above, _ := at(w + step)
			below, _ := at(w - step)
			u, drawn := []float64{math.Erfc(-w/math.Sqrt2) / 2}, make([]float64, 2)
			p.Quantile(drawn, u)
			p.Quantiles(drawn[1:], u, 1)
			difference := (above - below) / (2 * step)
			agree := expect.Near(drawn[0], x, 1e-8) && expect.Near(drawn[1], x, 1e-8)
			if !agree || !expect.Near(difference/slope, 1, 1e-5) {
				t.Errorf("%s at %g: %g and %v, with slope %g for %g", p.Describe(), w, x, drawn, slope, difference)
			}
		}
		for _, w := range []float64{-40, 40} {
			if x, slope := at(w); !IsFinite(x+slope) || p.IsBounded() && !(p.Low <= x && x <= p.High) {
				t.Errorf("%s at %g: %g with slope %g", p.Describe(), w, x, slope)
			}
		}
	}
}

func TestAChoiceIsOneHotAndKeepsItsWeights(t *testing.T) {
	values := ListOf(NamedNumber{"tin", 0}, NamedNumber{"steel", 3}, NamedNumber{"a=b", 1}, NamedNumber{"lead", 0})
	choice := Prior{Kind: Choice, Column: "m", Dim: 1, Values: values}
	integer := Prior{Kind: Integer, Column: "n", Dim: 1, Low: -1, High: 2}
	joint := NewJoint(Parameter{Prior: choice}, Parameter{Prior: integer})
	h, ok := joint.Columns[0].AsChoice()
	if !ok {
		t.Fatalf("%+v is no choice", joint.Columns[0])
	}
	for _, c := range []struct {
		u, n float64
		text string
	}{{0, -1, "steel"}, {0.26, 0, "steel"}, {0.74, 1, "steel"}, {0.76, 2, "a=b"}, {1, 2, "a=b"}} {
		row := NewSamples(joint.Columns)
		joint.Quantile(row, []float64{c.u, c.u})
		if h.Text(row[0]) != c.text || stat.Mean(row[0], nil) != 0.25 || row[1][0] != c.n {
			t.Errorf("at %g: got %v, want %s and %g", c.u, row, c.text, c.n)
		}
	}
	var read []Prior
	text, _ := json.Marshal(joint.Priors)
	if err := json.Unmarshal(text, &read); err != nil || !slices.Equal(read, joint.Priors) {
		t.Errorf("%s was read as %+v, %v", text, read, err)
	}
}

func TestDrawsHaveTheRankCorrelations(t *testing.T) {
	const n = 20000
	uniform := func(name string, correlated ...NamedNumber) Parameter {
		return Parameter{Prior: Prior{Kind: Uniform, Column: name, Dim: 1, High: 1, Correlated: ListOf(correlated...)}}
	}
	joint := NewJoint(uniform("a"), Parameter{Prior: Prior{Kind: Constant, Column: "k", Dim: 2}},
		uniform("b", NamedNumber{"a", 0.6}), uniform("c", NamedNumber{"b", -0.5}))
	design, _ := NewDesign(Halton, n, joint.Dim, 1)
	u, row := make([]float64, joint.Dim), NewSamples(joint.Columns)
	var a, b, c []float64 // uniform values are their own ranks
	for i := range n {
		design(u, i)
		joint.Quantile(row, u)
		a, b, c = append(a, row[0][0]), append(b, row[2][0]), append(c, row[3][0])
	}
	got := []float64{
		stat.Correlation(a, b, nil), stat.Correlation(b, c, nil), stat.Correlation(a, c, nil), stat.Variance(c, nil),
	}
	for i, want := range []float64{0.6, -0.5, 0, 1.0 / 12} {
		if !expect.Near(got[i], want, 2e-3) {
			t.Errorf("got %v, want %g at %d", got, want, i)
		}
	}
}
