package uncertainty

import (
	"testing"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/transform"
	"fnmflow/internal/expect"
)

func TestRecordedScalesAreTheScales(t *testing.T) {
	scales := []Scale{
		{}, {Positive: true}, {Positive: true}, {Transform: transform.Transform{Kind: transform.Log, Unit: -2}},
		{Transform: transform.Transform{Kind: transform.Asinh, Unit: 0.3}},
	}
	y, truth := []float64{1, 1, -1, -5, 0.7}, []float64{-2, -2, -4, -9, -3}
	residual := RecordResidual(scales, graph.Row(truth), graph.Row(y))
	got, _ := graph.Compile(nil, []*graph.Node{residual, RecordAdd(scales, graph.Row(y), residual)}).Run(nil)
	for i, s := range scales {
		want := s.Residual(truth[i], y[i])
		if !expect.Near(got[0][i], want, 1e-12) || !expect.Near(got[1][i], s.Add(y[i], want), 1e-12) {
			t.Errorf("%+v: got %v and %v, want %v and %v", s, got[0][i], got[1][i], want, s.Add(y[i], want))
		}
	}
}
