package response

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
	"fnmflow/solvers/cell"
)

const mixedPriors = `
a: [{kind: uniform, low: -3, high: 5}, {kind: constant, value: 7, size: 2}, {kind: log-uniform, low: 1e-6, high: 1e6}]
b: {kind: normal, mean: 1e6, std: 1e3}
c: {kind: log-matern, axes: {x: {points: 4}}, length-scale: 0.5, terms: 2}
`

func TestASpaceDrawsWhatSampleParamsDoes(t *testing.T) {
	parameters := must(declare.ReadPriors(priorsFile(t, mixedPriors)))
	s, joint := NewSpace(parameters...), quantity.NewJoint(parameters...)
	if want := []string{"a[0]", "a[3]", "b", "c_z[0]", "c_z[1]"}; !slices.Equal(s.Names, want) {
		t.Fatalf("the names are %v, want %v", s.Names, want)
	}
	x, want := make([]float64, 5), quantity.NewSamples(joint.Columns)
	s.Quantile(x, []float64{0.25, 0.5, 0.5, 0.4, 0.9})
	joint.Quantile(want, []float64{0.25, 0, 0, 0.5, 0.5, 0.4, 0.9})
	got := s.row(x)
	if !slices.EqualFunc(got, want, slices.Equal) || !floats.EqualApprox(got[0], []float64{-1, 7, 7, 1}, 1e-12) {
		t.Errorf("the row is %v, want %v", got, want)
	}
}

func TestSlopesMatchDifferences(t *testing.T) {
	s := NewSpace(must(declare.ReadPriors(priorsFile(t, mixedPriors)))...)
	rapid.Check(t, func(t *rapid.T) {
		const h = 1e-6
		w := rapid.Float64Range(-2.5, 2.5).Draw(t, "w")
		u := distuv.UnitNormal.CDF(w)
		all := func(v float64) []float64 { return slices.Repeat([]float64{v}, s.Dim()) }
		at := func(u float64) []float64 { x := all(0); s.Quantile(x, all(u)); return x }
		x, byU, byW := all(0), all(0), all(0)
		s.Slopes(byU, all(u))
		s.FromNormal(x, byW, all(w))
		for j := range x {
			want := (at(u + h)[j] - at(u - h)[j]) / (2 * h)
			if !expect.NearRelative(byU[j], want, 1e-5) || !expect.Near(x[j], at(u)[j], 1e-9*want) ||
				!expect.NearRelative(byW[j], want*distuv.UnitNormal.Prob(w), 1e-5) {
				t.Fatalf("%s: x = %g with slopes %g and %g, want %g with slope %g in u",
					s.Names[j], x[j], byU[j], byW[j], at(u)[j], want)
			}
		}
	})
}

func TestAGroupHoldsAllThatItsParametersDependOn(t *testing.T) {
	s := NewSpace(quantity.Parameter{Prior: cell.Prior()})
	u, base, moved := slices.Repeat([]float64{0.3}, 25), make([]float64, 25), make([]float64, 25)
	u[3], u[8], u[13], u[18], u[23] = 0.6, 0.6, 0.6, 0.6, 0.6 // distinct eigenvalues, so that the angle counts
	s.Quantile(base, u)
	owners := make([]string, 25)
	for _, g := range s.Groups {
		for _, c := range g.Coordinates {
			v := slices.Clone(u)
			v[c] = 0.45
			s.Quantile(moved, v)
			for j := range moved {
				if moved[j] != base[j] && owners[j] != "" && owners[j] != g.Name {
					t.Errorf("%s depends on %s and on %s", s.Names[j], owners[j], g.Name)
				} else if moved[j] != base[j] {
					owners[j] = g.Name
				}
			}
		}
	}
	if len(s.Groups) != 15 || slices.Contains(owners, "") {
		t.Errorf("%d groups decide %q", len(s.Groups), owners)
	}
}
