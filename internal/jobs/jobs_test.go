package jobs

import (
	"context"
	"errors"
	"math"
	"testing"
)

func TestEachJobIsDoneOnce(t *testing.T) {
	sums := []*int{new(int), new(int), new(int)}
	err := Share(t.Context(), sums, 100, func(sum *int, i int) error { *sum += i + 1; return nil })
	if total := *sums[0] + *sums[1] + *sums[2]; err != nil || total != 5050 {
		t.Errorf("got %d, %v", total, err)
	}
}

func TestAnErrorOrACauseStopsAllWorkers(t *testing.T) {
	want := errors.New("broken")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	for _, atFive := range []func() error{func() error { return want }, func() error { cancel(want); return nil }} {
		err := Share(ctx, make([]int, 3), math.MaxInt, func(_, i int) error {
			if i == 5 {
				return atFive()
			}
			return nil
		})
		if !errors.Is(err, want) {
			t.Errorf("got %v", err)
		}
	}
}
