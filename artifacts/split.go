package artifacts

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/quantity"
)

// Split returns the positions of the training rows and of the test rows. Rows with the same values of the inputs fall
// on one side, and the test side gets the share of the usable rows nearest to fraction that this allows. Of a factorial
// sweep it gets whole levels, and of time steps whole runs. Failed rows go to the training side. The side of a sample
// does not depend on the order of the rows.
func (d *Dataset) Split(
	ctx context.Context, inputs []string, fraction float64, seed uint64,
) (train, test []int, err error) {
	groups, usable, sweep := map[uint64][]int{}, 0, NewSweep(d.Rows())
	err = d.scanInputs(ctx, inputs, func(row int, sample [][]float64) {
		if sample == nil {
			train = append(train, row)
			return
		}
		sweep.Add(sample)
		rank := rankOf(SampleHash(inputs, sample), seed)
		groups[rank] = append(groups[rank], row)
		usable++
	})
	if err != nil {
		return nil, nil, err
	}
	if levels := sweep.HoldOut(fraction, seed); levels != nil {
		return d.splitLevels(ctx, inputs, levels)
	}
	if len(groups) < 2 {
		return nil, nil, fmt.Errorf("%s: has %d different usable samples, and a split needs 2", d.Path, len(groups))
	}
	wanted, ranks := int(math.Round(fraction*float64(usable))), slices.Sorted(maps.Keys(groups))
	for i, rank := range ranks {
		// Each side gets at least one sample.
		if rows := groups[rank]; i == 0 || i < len(ranks)-1 && 2*len(test)+len(rows) < 2*wanted {
			test = append(test, rows...)
		} else {
			train = append(train, rows...)
		}
	}
	slices.Sort(train)
	slices.Sort(test)
	return train, test, nil
}

// splitLevels is Split with the usable rows on some levels as the test rows.
func (d *Dataset) splitLevels(ctx context.Context, inputs []string, levels *Levels) (train, test []int, err error) {
	quantities, err := d.Quantities(inputs...)
	if err != nil {
		return nil, nil, err
	}
	names := quantity.ColumnNames(quantities)
	var texts []string
	for _, level := range levels.Factors {
		texts = append(texts, fmt.Sprintf("%s = %g", names[level.Factor], level.Value))
	}
	if texts == nil {
		logrus.Info("rows that differ in one input alone are steps of a run, so whole runs are held out")
	} else {
		logrus.Infof("the rows are a factorial sweep, so whole levels are held out: %s", strings.Join(texts, ", "))
	}
	err = d.scanInputs(ctx, inputs, func(row int, sample [][]float64) {
		if sample != nil && levels.Has(sample) {
			test = append(test, row)
		} else {
			train = append(train, row)
		}
	})
	return train, test, err
}

// scanInputs visits the inputs of each row, which are nil if it failed.
func (d *Dataset) scanInputs(ctx context.Context, inputs []string, visit func(row int, sample [][]float64)) error {
	return d.Scan(inputs, nil, func(b *Batch) error {
		for i, row := range b.Rows {
			if b.Failures[i] != "" {
				visit(row, nil)
				continue
			}
			samples := b.Samples(i)
			for _, values := range samples {
				dropSignsOfZeros(values)
			}
			visit(row, samples)
		}
		return ctx.Err()
	})
}

// dropSignsOfZeros makes -0 the same input as 0.
func dropSignsOfZeros(values []float64) {
	for i, v := range values {
		if v == 0 {
			values[i] = 0
		}
	}
}
