package gp

import (
	"iter"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
)

// samplesOf returns the first rows of a column, as many as finding its components may take.
func samplesOf(c train.Column, rows []int32) dense.Matrix {
	runtime.GC() // so that these samples take the place of the last column's
	samples := dense.New(samplesToReduce(len(rows), c.Size()), c.Size())
	return widen(samples, c.Numbers, func(i int) int { return int(rows[i]) }, nil)
}

// outputFrame returns the frame of an output, from some rows. Its components matter down to rounding.
func outputFrame(c train.Column, rows []int32) frame {
	if !hasComponents(c.Quantity) {
		return frame{size: c.Size(), rank: c.Size()}
	}
	return principalFrame(samplesOf(c, rows), maxOutputRank, 1e-6)
}

// inputFrame returns the frame of an input, from some rows and the coordinates y of their outputs. A long vector has
// principal components only if they hold it, since an output may depend on any one of its values.
func inputFrame(c train.Column, rows []int32, y dense.Matrix) frame {
	const tolerance = 1e-4 // smaller components do not move a prediction
	values := frame{size: c.Size(), rank: c.Size()}
	if !hasComponents(c.Quantity) {
		return values
	}
	samples := samplesOf(c, rows)
	components := principalFrame(samples, maxInputRank, tolerance)
	switch {
	case c.IsField() || components.holds(samples):
		return components
	case c.Size() <= maxInputValues:
		return values
	}
	return screenedFrame(samples, components.mean, y, maxInputValues)
}

// reduce returns the frame of each column, and the coordinates of the rows.
func reduce(columns []train.Column, rows []int32, frameOf func(train.Column) frame) (
	frames []frame, ranks []int, coordinates dense.Matrix,
) {
	row := func(i int) int { return int(rows[i]) }
	for _, c := range columns {
		f := frameOf(c)
		frames, ranks = append(frames, f), append(ranks, f.rank)
	}
	coordinates = dense.New(len(rows), total(ranks))
	for i, part := range split(coordinates, ranks) {
		frames[i].project(part, columns[i].Numbers, row, make([]float64, blockRows*frames[i].size))
	}
	return frames, ranks, coordinates
}

// samplesToReduce bounds the memory that finding components takes.
func samplesToReduce(rows, size int) int {
	const mostValues, leastSamples = 1 << 25, 256
	return min(rows, max(leastSamples, mostValues/size))
}

// split cuts m into runs of columns.
func split(m dense.Matrix, widths []int) iter.Seq2[int, dense.Matrix] {
	return func(yield func(int, dense.Matrix) bool) {
		for i, first := 0, 0; i < len(widths) && yield(i, m.ColumnRange(first, first+widths[i])); i++ {
			first += widths[i]
		}
	}
}

// groupForms divides the coordinates y of the outputs into groups. It returns the possible forms and values of each.
// A vector's values and the first principal components are alone in theirs. Later components matter less, so their
// groups double in size, which bounds the time of a fit and of a prediction.
func groupForms(outputs []train.Column, ranks []int, y dense.Matrix) (forms [][]Group, values []dense.Matrix) {
	const alone = 8
	for i, part := range split(y, ranks) {
		for first, size := 0, 1; first < part.Columns; first += size {
			c := outputs[i]
			if hasComponents(c.Quantity) && first >= alone {
				size = min(first, part.Columns-first)
			}
			own, choices := part.ColumnRange(first, first+size), []Group{{Size: size}}
			floor := -c.Shift[first] / c.Scale[first]
			if !hasComponents(c.Quantity) && floats.Min(own.Flat()) > floor+1e-6*math.Abs(floor) {
				choices = append(choices, Group{Size: size, Floor: &floor})
			}
			forms, values = append(forms, choices), append(values, own)
		}
	}
	return forms, values
}
