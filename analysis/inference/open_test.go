package inference

import (
	"testing"

	"fnmflow/quantity"
)

func TestPlainTensorsOfOtherLengthsLieOnTheTrainedDomain(t *testing.T) {
	on := func(x quantity.Axis) quantity.Quantity {
		return quantity.Quantity{Name: "a", Axes: []quantity.Axis{x}, Components: []int{3}}
	}
	trained := on(quantity.PeriodicAxis("x", 4, 2))
	if got, ok := evenlyResized(trained, []int{8, 3}); !ok || !got.Equal(on(quantity.PeriodicAxis("x", 8, 2))) {
		t.Errorf("got %+v, %v", got, ok)
	}
	for _, shape := range [][]int{{8, 2}, {8}, {8, 8, 3}, {1, 3}} {
		if _, ok := evenlyResized(trained, shape); ok {
			t.Errorf("shape %v was taken for %v", shape, trained)
		}
	}
	if _, ok := evenlyResized(on(quantity.Axis{Name: "x", Coordinates: []float64{0, 1, 3}}), []int{8, 3}); ok {
		t.Error("points were guessed for a stretched grid")
	}
}
