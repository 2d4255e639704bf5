package units

import (
	"cmp"
	"context"
	"math"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// Encode reads the rows as the model's numbers: into the data's Spill if it has one, and otherwise into memory.
func (u *Units) Encode(ctx context.Context, rows trainset.Selection, data *train.Data) error {
	var columns []train.Column
	width := 0
	for _, c := range u.Columns() {
		column := train.Column{Quantity: c.Quantity, Scaling: c.Scaling, Start: width}
		if data.Spill == nil {
			column.Numbers = make([]float32, 0, rows.Len()*c.Size())
		}
		columns = append(columns, column)
		width += c.Size()
	}
	data.Inputs, data.Outputs = columns[:len(u.Inputs)], columns[len(u.Inputs):]

	encoding, row := u.encoding(graph.Inputs(Quantities(u.Columns()))), make([]float32, width)
	err := rows.Scan(ctx, quantity.Names(Quantities(u.Columns())), func(sample [][]float64) error {
		sample, err := encoding.Run(sample)
		if err != nil {
			return err
		}
		for c, values := range sample {
			column := &columns[c]
			numbers := row[column.Start:][:len(values)]
			Narrow(numbers, values, column.Scaling.Channels)
			if data.Spill == nil {
				column.Numbers = append(column.Numbers, numbers...)
			}
		}
		if data.Spill == nil {
			return nil
		}
		return data.Spill.Append(row)
	})
	if data.Spill != nil {
		err = cmp.Or(data.Spill.Flush(), err) // a full disk is not the fault of a row
	}
	return err
}

// SizesInLoss returns the Sizes of an output's [train.Column]. The distance from zero says nothing about the error
// that matters in a logarithm, or in a vector that may come to zero: there it would outweigh all other rows.
func (c *Column) SizesInLoss(seen *train.Summary) []float64 {
	const nearZero = 0.01
	all, logarithms := make([]float64, c.Channels()), make([]float64, c.Channels())
	for channel := range all {
		all[channel] = seen.RootMeanSquare(channel)
	}
	isLogarithm := make([]bool, c.Channels())
	for _, f := range c.Transforms {
		isLogarithm[f.Channel] = f.IsLogarithmic()
	}
	var nearest, typical float64 // norms of the other channels
	for channel, size := range all {
		if isLogarithm[channel] {
			logarithms[channel] = size
			continue
		}
		least, greatest := seen.Range(channel)
		nearest = math.Hypot(nearest, max(least, -greatest, 0))
		typical = math.Hypot(typical, size)
	}
	if !c.IsField() && nearest < nearZero*typical {
		return all
	}
	return logarithms
}

// Samples returns the rows of each input and output, transformed and at scale 1.
func (u *Units) Samples(ctx context.Context, rows trainset.Selection) ([][][]float64, error) {
	quantities, preparing := Quantities(u.Columns()), u.preparing()
	columns := make([][][]float64, len(quantities))
	return columns, rows.Scan(ctx, quantity.Names(quantities), func(sample [][]float64) error {
		sample, err := preparing.Run(sample)
		for c, values := range sample {
			columns[c] = append(columns[c], slices.Clone(values))
		}
		return err
	})
}
