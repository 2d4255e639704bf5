package surrogate

import (
	"math"
	"slices"
	"testing"

	"fnmflow/fnm/graph"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// bound returns one end of the error bars of a result.
func bound(s *Surrogate, p *Prediction, result int, side float64) (ends []float64) {
	for i, multiple := range s.Multiples(result, 0.9) {
		ends = append(ends, s.Scales(result)[i].Add(p.Values[result][i], side*multiple*p.Deviations[result][i]))
	}
	return ends
}

func TestARecordedEnsembleGivesWhatItPredicts(t *testing.T) {
	for name, paths := range map[string][]string{
		"labels in other orders": {trained(t, "abc", "stk"), trained(t, "cab", "kst")},
		"process":                {"../../fnm/testdata/v1/gp.arrow"},
		"mean":                   {"../../fnm/testdata/v1/mean.arrow"},
	} {
		m := must(must(Load(paths, false)).Export(UsualCoverage))
		program := graph.Compile(graph.Nodes(m.Inputs), graph.Nodes(m.Results))
		s := must(must(Load(paths, false)).Open(Layout{
			Observables: func(m *Member) []quantity.Observable { return m.Observables },
		}))
		defer s.Close()
		for _, share := range []float64{0.3, 0.6, 1.5} { // of each value's range
			given := quantity.NewSamples(s.Given)
			for i, input := range m.Inputs {
				for j, least := range input.Least {
					given[i][j] = least + share*(input.Greatest[j]-least)
				}
			}
			s.Load(given)
			p := must(s.PredictWithDeviations(false))
			want := slices.Concat(p.Values, p.Spreads, [][]float64{{s.Excess(0).Fraction}})
			for r, result := range s.Results {
				if !result.IsField() && s.HasResiduals(r) {
					want = append(want, p.Deviations[r], bound(s, p, r, -1), bound(s, p, r, 1))
				}
			}
			got := must(program.Run(given))
			if len(got) != len(want) {
				t.Fatalf("%s: %d results, want %d", name, len(got), len(want))
			}
			for i := range want {
				size := math.Max(slices.Max(want[i]), 1)
				if !expect.AllNear(got[i], want[i], 1e-6*size) {
					t.Errorf("%s at %v: %s is %v, want %v", name, share, m.Results[i].Name, got[i], want[i])
				}
			}
		}
	}
}
