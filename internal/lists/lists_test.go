package lists

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPickingInOrderSortsStably(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list, byTens := rapid.SliceOf(rapid.IntRange(0, 99)).Draw(t, "list"), func(a, b int) int { return cmp.Compare(a/10, b/10) }
		if got := Pick(nil, list, Order(list, byTens)); !slices.Equal(got, slices.SortedStableFunc(slices.Values(list), byTens)) {
			t.Errorf("got %v", got)
		}
	})
}

func TestMedian(t *testing.T) {
	for want, values := range map[float64][]float64{0: nil, 3: {9, 1, 3}, 2.5: {9, 2, 1, 3}} {
		if got := Median(values); got != want {
			t.Errorf("the median of %v is %v, want %v", values, got, want)
		}
	}
}
