package gp

import (
	"iter"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
)

// reduce returns the frame of each column, from the first known of the rows, and the coordinates of them all.
func reduce(columns []train.Column, rows []int32, known, limit int, tolerance float64) (frames []frame, ranks []int, coordinates dense.Matrix) {
	row := func(i int) int { return int(rows[i]) }
	for _, c := range columns {
		f := frame{size: c.Size(), rank: c.Size()}
		if hasComponents(c.Quantity) {
			runtime.GC() // so that these samples take the place of the last column's
			samples := dense.New(samplesToReduce(known, f.size), f.size)
			f = principalFrame(widen(samples, c.Numbers, row, nil), limit, tolerance)
		}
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

// groupForms divides the coordinates y of the outputs into groups. It returns the forms that each may take, and its values.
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
			if floor := -c.Shift[first] / c.Scale[first]; !hasComponents(c.Quantity) && floats.Min(own.Flat()) > floor+1e-6*math.Abs(floor) {
				choices = append(choices, Group{Size: size, Floor: &floor})
			}
			forms, values = append(forms, choices), append(values, own)
		}
	}
	return forms, values
}
