package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
)

// Multiples returns, for each channel of the outputs y, the ρ under which y − ρ·guess is likeliest to be a process, as
// in co-kriging. The guesses are laid out as the outputs' numbers. Tuning a kernel takes turns with
//
//	ρ = yᵀC⁻¹·guess / guessᵀC⁻¹·guess.
func Multiples(ctx context.Context, data train.Data, guesses [][]float32) (multiples []float64) {
	const mostTuned, turns, steps = 16, 3, 15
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
		guess, rest := guessed[channel], y.Clone()
		t := newTuner(x, rest, x.Rows, usualLogarithms(x, ranks))
		g, multiple := Group{Size: y.Columns}.with(Matern, t.usual), 0.0
		for turn := 0; t.rate(ctx, g).cost < math.Inf(1); turn++ {
			solved := t.factor.Solve(guess.Clone()).Flat()
			if norm := floats.Dot(guess.Flat(), solved); norm > 0 {
				multiple = floats.Dot(y.Flat(), solved) / norm
			}
			if turn == turns || len(truths) > mostTuned {
				break
			}
			for row := range rest.Rows {
				floats.AddScaledTo(rest.Row(row), y.Row(row), -multiple, guess.Row(row))
			}
			g = t.improve(ctx, g, steps).Group
		}
		multiples = append(multiples, multiple)
	}
	return multiples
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
