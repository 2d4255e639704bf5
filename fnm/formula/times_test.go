package formula

import (
	"slices"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestTimesInChannelsAreAnAxis(t *testing.T) {
	time := quantity.Axis{Name: "t", Coordinates: []float64{0, 1, 4}}
	nodes := quantity.ScatteredAxis("nodes", map[string][]float64{"x": {2, 5}, "y": {0, 1}}, []float64{1, 3})
	flux := quantity.Quantity{
		Name: "q", Axes: []quantity.Axis{time, nodes}, Components: []int{2}, Labels: []string{"qx", "qy"},
	}
	field, errField := flux.WithTimesAsChannels()
	curve, errCurve := quantity.Quantity{Name: "peak", Axes: flux.Axes[:1]}.WithTimesAsChannels()
	if errField != nil || errCurve != nil {
		t.Fatal(errField, errCurve)
	}
	rates := quantity.Quantity{Name: "p", Components: []int{2}, Labels: []string{"a=1", "b=3"}}
	scope := NewScope([]quantity.Quantity{field, curve, rates}, nil)
	// q = (x·t, x − t), as [points][times][components].
	sample := map[string][]float64{"q": {0, 2, 2, 1, 8, -2, 0, 5, 5, 4, 20, 1}, "peak": {0, 3, 12}, "p": {1, 2}}
	twice, err := scope.Define("twice=2*qx")
	if err != nil || !slices.Equal(twice.Output.Labels, curve.Labels) || len(twice.Output.Axes) != 1 {
		t.Fatalf("the definition gives %+v, %v", twice, err)
	}
	for text, want := range map[string][]float64{
		"q@(2.5, 5, 1)": {12.5, 2.5}, "qy@(t=3)": {-1, 2}, "max(q)": {20, 5}, "integral(qx@(t=1))": {17},
		"crossing(qy@(x=2, y=0), 0)": {2}, "peak@2": {6}, "mean(peak)": {6}, "max(p)": {2},
		"twice@(t=4)": {16, 40}, "qy+t": {2, 2, 2, 5, 5, 5}, "x*peak": {0, 6, 24, 0, 15, 60},
	} {
		if got, err := valueOf(scope, text, sample); err != nil || !expect.AllNear(got, want, 1e-12) {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
}
