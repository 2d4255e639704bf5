package quantity

import (
	"fmt"
	"slices"
	"strings"
)

// A History is a field of one run, on that run's own steps along its first axes.
type History struct {
	// Names and Steps have an entry for each of those axes. Steps do not fall.
	Names []string
	Steps [][]float64
	// Values is [len(Steps[0])][len(Steps[1])]...[width].
	Values []float64
}

// NewHistory takes width values for each combination of the steps, or else for each row of a long table, in which
// steps are columns. Its errors are worded to follow the name of a file.
func NewHistory(name string, along []string, steps [][]float64, values []float64, width int) (History, error) {
	h, rows := History{along, steps, values}, len(values)/width
	combinations, isLong := 1.0, len(steps) > 1
	for d, own := range steps {
		if at := slices.IndexFunc(own, func(t float64) bool { return !IsFinite(t) }); at >= 0 {
			return h, fmt.Errorf("%s is %v in row %d", along[d], own[at], at+1)
		}
		combinations, isLong = combinations*float64(len(own)), isLong && len(own) == rows
	}
	if isLong {
		return h.fromRows(width)
	}
	if combinations*float64(width) != float64(len(values)) {
		return h, fmt.Errorf("has %d rows of %s and %s", rows, name, h.counts())
	}
	for d, own := range steps {
		const mostRepeats = 2 // before and after an event
		if len(own) > mostRepeats*len(h.Distinct(d))+1 {
			return h, fmt.Errorf("has several rows at each %s; list a column for each axis after it", along[d])
		}
		for i := 1; i < len(own); i++ {
			if own[i] < own[i-1] {
				return h, fmt.Errorf("%s falls from %g to %g in row %d", along[d], own[i-1], own[i], i+1)
			}
		}
	}
	return h, nil
}

// Distinct returns the steps along an axis in order, each once.
func (h History) Distinct(d int) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(h.Steps[d])))
}

func (h History) counts() string {
	var counts []string
	for d, name := range h.Names {
		counts = append(counts, fmt.Sprint(len(h.Steps[d]), " of ", name))
	}
	return strings.Join(counts, " by ")
}

// fromRows puts the rows of a long table, which may be in any order, on the grid that they fill.
func (h History) fromRows(width int) (History, error) {
	grid, rows := History{Names: h.Names, Values: make([]float64, len(h.Values))}, len(h.Steps[0])
	points := 1.0
	for d := range h.Steps {
		grid.Steps = append(grid.Steps, h.Distinct(d))
		points *= float64(len(grid.Steps[d]))
	}
	if points != float64(rows) {
		return h, fmt.Errorf("has %d rows, and a grid with its %s needs %.0f", rows, grid.counts(), points)
	}
	rowAt := make([]int, rows) // from 1
	for row := range rows {
		point := 0
		for d, steps := range grid.Steps {
			i, _ := slices.BinarySearch(steps, h.Steps[d][row])
			point = point*len(steps) + i
		}
		if rowAt[point] > 0 {
			return h, fmt.Errorf("has the same %s in rows %d and %d",
				strings.Join(h.Names, " and "), rowAt[point], row+1)
		}
		rowAt[point] = row + 1
		copy(grid.Values[point*width:], h.Values[row*width:][:width])
	}
	return grid, nil
}

// A SpanError says that a run's steps fall short of an axis.
type SpanError struct{ error }

// checkSpan returns an error unless the steps span the first axes of the named field, but for rounding in print.
func (h History) checkSpan(name string, axes []Axis) error {
	for d, steps := range h.Steps {
		from, to := axes[d].Start(), axes[d].Coordinates[axes[d].Len()-1]
		first, last, slack := steps[0], steps[len(steps)-1], 1e-5*(to-from)
		if first > from+slack || last < to-slack {
			return SpanError{fmt.Errorf("%s runs from %.7g to %.7g, and %s needs %.7g to %.7g",
				h.Names[d], first, last, name, from, to)}
		}
	}
	return nil
}

// On interpolates the values linearly to the first axes of the named field.
func (h History) On(name string, axes []Axis) ([]float64, error) {
	if err := h.checkSpan(name, axes); err != nil {
		return nil, err
	}
	values, blocks := h.Values, 1
	for d, steps := range h.Steps {
		var moved []float64
		for block := range slices.Chunk(values, len(values)/blocks) {
			moved = appendInterpolated(moved, block, steps, axes[d].Coordinates)
		}
		values, blocks = moved, blocks*axes[d].Len()
	}
	return values, nil
}

// appendInterpolated appends a row for each of the places, given one for each of the steps.
func appendInterpolated(dst, rows, steps, places []float64) []float64 {
	width := len(rows) / len(steps)
	row := func(i int) []float64 { return rows[i*width:][:width] }
	before := 0 // of several rows at one step, as around an event, the last counts
	for _, t := range places {
		for before+1 < len(steps) && steps[before+1] <= t {
			before++
		}
		dst = append(dst, row(before)...)
		if before+1 < len(steps) && t > steps[before] {
			out, share := dst[len(dst)-width:], (t-steps[before])/(steps[before+1]-steps[before])
			for i, next := range row(before + 1) {
				out[i] += share * (next - out[i])
			}
		}
	}
	return dst
}
