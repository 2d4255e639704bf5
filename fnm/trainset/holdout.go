package trainset

import (
	"context"
	"slices"
)

// HoldOut replaces the rows that are held out by those whose named columns meet a condition, which some row must fail.
// It must come before Split.
func (d Draw) HoldOut(ctx context.Context, names []string, isHeldOut func(sample [][]float64) bool) error {
	number := 0
	err := d.Scan(ctx, names, func(sample [][]float64) error {
		d.heldOut[number] = isHeldOut(sample)
		number++
		return nil
	})
	// Split always trains on the first.
	first := max(slices.IndexFunc(d.order, func(number int32) bool { return !d.heldOut[number] }), 0)
	d.order[0], d.order[first] = d.order[first], d.order[0]
	return err
}
