package units

import (
	"context"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// EncodeOthers reads some rows that the units were not fitted to, in random order. It leaves out
// those that they cannot hold, as with a negative value under a logarithm, and returns nil if too few are left.
func (u *Units) EncodeOthers(ctx context.Context, rows trainset.Selection, seed int64) (*train.Data, error) {
	const leastRows, largest = 3, 1e15 // whose square single precision still holds
	var fit []bool
	encoding := u.encoding(graph.Inputs(Quantities(u.Columns())))
	err := rows.Scan(ctx, quantity.Names(Quantities(u.Columns())), func(sample [][]float64) error {
		numbers, refusal := encoding.Run(sample)
		fits := refusal == nil
		for _, values := range numbers {
			for _, x := range values {
				fits = fits && x > -largest && x < largest
			}
		}
		fit = append(fit, fits)
		return nil
	})
	if err != nil {
		return nil, err
	}
	kept := rows.Where(func(number int32) bool { return fit[number] })
	if kept.Len() < rows.Len() {
		logrus.Warnf("leaving out %d coarse runs whose values have another sign or size than all the fine ones",
			rows.Len()-kept.Len())
	}
	if kept.Len() < leastRows {
		return nil, nil
	}
	drawn, data := kept.Draw(kept.Len(), seed, 0), &train.Data{}
	data.Training = drawn.Order()
	return data, u.Encode(ctx, drawn.Selection, data)
}
