package lists

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPickingInOrderSortsStably(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOf(rapid.IntRange(0, 99)).Draw(t, "list")
		byTens := func(a, b int) int { return cmp.Compare(a/10, b/10) }
		got := Pick(nil, list, Order(list, byTens))
		if !slices.Equal(got, slices.SortedStableFunc(slices.Values(list), byTens)) {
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
