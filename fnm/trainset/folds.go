package trainset

import (
	"cmp"
	"context"
	"errors"

	"fnmflow/artifacts"
)

// Sweep returns what the named columns say about how the rows were designed.
func (s Selection) Sweep(ctx context.Context, inputs []string) (*artifacts.Sweep, error) {
	sweep, enough := artifacts.NewSweep(s.Len()), errors.New("enough")
	err := s.Scan(ctx, inputs, func(sample [][]float64) error {
		if !sweep.Add(sample) {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return sweep, err
}

// Folds returns at most count lists of rows to leave out in turn, or none if there are under three runs. Equal inputs,
// and the steps of one run, are in one fold. Of a factorial sweep each fold is some whole levels, so those folds may
// overlap, and never have its corners. order lists all the rows at random.
func (s Selection) Folds(
	ctx context.Context, inputs []string, order []int32, count int, seed int64,
) ([][]int32, error) {
	const leastRuns, leastShare = 3, 0.2
	sweep, err := s.Sweep(ctx, inputs)
	if err != nil {
		return nil, err
	}
	var levels []*artifacts.Levels
	for fold := range count {
		own := sweep.HoldOut(leastShare, uint64(seed)+uint64(fold))
		if own == nil || own.Factors == nil {
			break
		}
		levels = append(levels, own)
	}
	folds, runs := make([][]int32, len(levels)), make([]uint64, 0, s.Len())
	err = s.Scan(ctx, inputs, func(sample [][]float64) error {
		for fold, own := range levels {
			if own.Has(sample) {
				folds[fold] = append(folds[fold], int32(len(runs)))
			}
		}
		runs = append(runs, sweep.Run(sample))
		return nil
	})
	if err != nil || levels != nil {
		return folds, err
	}
	dealt, turns := make([][]int32, count), map[uint64]int{} // of each run, from 1
	for _, row := range order {
		turn := cmp.Or(turns[runs[row]], len(turns)+1)
		turns[runs[row]] = turn
		dealt[(turn-1)%count] = append(dealt[(turn-1)%count], row)
	}
	if len(turns) < leastRuns {
		return nil, nil
	}
	return dealt[:min(count, len(turns))], nil
}
