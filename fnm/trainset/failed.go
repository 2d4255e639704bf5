package trainset

import (
	"context"

	"fnmflow/artifacts"
)

// ScanFailed visits the named columns of each row that failed, whose values may be NaN, and counts those rows.
func (f Files) ScanFailed(ctx context.Context, names []string, visit func(sample [][]float64)) (failed int, err error) {
	sample := make([][]float64, len(names))
	for _, file := range f {
		var positions []int32
		err := file.Scan(nil, nil, func(b *artifacts.Batch) error {
			for row, position := range b.Rows {
				if b.Failures[row] != "" {
					positions = append(positions, int32(position))
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return 0, err
		}
		err = scanPositions(file, names, positions, func(b *artifacts.Batch) error {
			for row := range b.Len() {
				for c := range sample {
					sample[c] = b.Sample(c, row)
				}
				visit(sample)
			}
			return ctx.Err()
		})
		if err != nil {
			return 0, err
		}
		failed += len(positions)
	}
	return failed, nil
}
