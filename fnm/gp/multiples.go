package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
)

// Multiples returns, for each channel of the outputs y, the ρ under which y − ρ·guess is likeliest to be a process, as
// in co-kriging. The guesses are laid out as the outputs' numbers. Tuning a kernel takes turns with
//
//	ρ = yᵀC⁻¹·guess / guessᵀC⁻¹·guess.
func Multiples(ctx context.Context, data train.Data, guesses [][]float32) (multiples []float64) {
	const mostTuned = 16
	rows := data.Training[:min(len(data.Training), fewRows/2)]
	var truths, guessed []dense.Matrix
	for i, c := range data.Outputs {
		for channel := range c.Quantity.Channels() {
			truths = append(truths, somePoints(c, c.Numbers, channel, rows))
			guessed = append(guessed, somePoints(c, guesses[i], channel, rows))
		}
	}
	_, ranks, x := reduce(data.Inputs, rows, func(c train.Column) frame { return inputFrame(c, rows, truths[0]) })
	for channel, y := range truths {
		t := newTuner(x, y.Clone(), x.Rows, usualLogarithms(x, ranks))
		turns := 3
		if len(truths) > mostTuned {
			turns = 0
		}
		rough := Group{Size: y.Columns}.with(Matern, t.usual)
		smooth := rough.with(SquaredExponential, t.usual)
		floats.Scale(8, smooth.Lengths)
		multiple, cost := t.multiple(ctx, rough, y, guessed[channel], turns)
		if other, otherCost := t.multiple(ctx, smooth, y, guessed[channel], turns); otherCost < cost {
			multiple = other
		}
		multiples = append(multiples, multiple)
	}
	return multiples
}

// multiple returns ρ after some turns from g's kernel, and the cost of what that leaves of y, which become t's values.
func (t tuner) multiple(ctx context.Context, g Group, y, guess dense.Matrix, turns int) (multiple, cost float64) {
	const steps = 15
	for turn := 0; t.rate(ctx, g).cost < math.Inf(1); turn++ {
		// The process has a mean of its own, so the guess counts only as far as it is no constant.
		solved := t.factor.Solve(guess.Clone())
		ofOnes := t.factor.Solve(dense.Over(slices.Repeat([]float64{1}, y.Rows), y.Rows, 1)).Flat()
		for column := range solved.Columns {
			share := floats.Sum(solved.ColumnRange(column, column+1).Flat()) / floats.Sum(ofOnes)
			for row, v := range ofOnes {
				solved.Row(row)[column] -= share * v
			}
		}
		if norm := floats.Dot(guess.Flat(), solved.Flat()); norm > 0 {
			multiple = floats.Dot(y.Flat(), solved.Flat()) / norm
		}
		for row := range y.Rows {
			floats.AddScaledTo(t.values.Row(row), y.Row(row), -multiple, guess.Row(row))
		}
		if turn == turns {
			break
		}
		g = t.improve(ctx, g, steps).Group
	}
	return multiple, t.rate(ctx, g).cost
}

// somePoints returns a channel of some rows at a few points, less its means.
func somePoints(c train.Column, numbers []float32, channel int, rows []int32) dense.Matrix {
	const mostPoints = 32
	m := dense.New(len(rows), min(c.Points(), mostPoints))
	for k := range m.Columns {
		_, share := math.Modf(0.5 + float64(k)*math.Phi) // which does not line up with a grid's axes
		point := int(share * float64(c.Points()))
		for i, row := range rows {
			m.Row(i)[k] = float64(numbers[int(row)*c.Size()+channel*c.Points()+point])
		}
	}
	centre(m)
	return m
}
