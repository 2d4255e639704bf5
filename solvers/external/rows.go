package external

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
)

// readRows reads a result of any number of rows, each of width values.
func (o output) readRows(path string, width int) (values []float64, err error) {
	if o.pattern != nil {
		return o.readMatches(path)
	}
	err = o.readInto(path, func(shape []int) ([]float64, error) {
		size, err := array.Size(shape)
		isOneRow := size == width && len(shape) < 2
		if err != nil || size > maxResultBytes/8 || !isOneRow && (len(shape) == 0 || size != shape[0]*width) {
			return nil, fmt.Errorf("%s has the shape %v, where the solver file declares rows of %d",
				o.Name, shape, width)
		}
		values = make([]float64, size)
		return values, nil
	})
	return values, err
}

// readLast writes the mean of the last rows to dst.
func (o output) readLast(dst []float64, path string) error {
	values, err := o.readRows(path, len(dst))
	if err != nil {
		return err
	}
	if rows := len(values) / len(dst); rows < o.last {
		return fmt.Errorf("has %s %d times, too few for the mean of the last %d", o.Name, rows, o.last)
	}
	clear(dst)
	for row := range slices.Chunk(values[len(values)-o.last*len(dst):], len(dst)) {
		floats.Add(dst, row)
	}
	for i := range dst {
		dst[i] /= float64(o.last)
	}
	return nil
}

// readAlong interpolates the rows linearly, from the run's own steps to the first axis.
func (o output) readAlong(dst []float64, path string) error {
	axis := o.Axes[0]
	width := len(dst) / axis.Len()
	values, err := o.readRows(path, width)
	if err != nil {
		return err
	}
	column := output{key: o.along}
	if o.columns != nil {
		column = output{key: o.key, columns: []string{o.along}}
	}
	column.Name = o.along
	steps, err := column.readRows(path, 1)
	if err != nil {
		return err
	}
	if len(steps)*width != len(values) {
		return fmt.Errorf("has %d rows of %s and %d of %s", len(values)/width, o.Name, len(steps), o.along)
	}
	if err := o.checkSteps(steps); err != nil {
		return err
	}
	row := func(i int) []float64 { return values[i*width:][:width] }
	before := 0 // of several rows at one step, as around an event, the last counts
	for i, t := range axis.Coordinates {
		for before+1 < len(steps) && steps[before+1] <= t {
			before++
		}
		out := dst[i*width:][:width]
		copy(out, row(before))
		if before+1 < len(steps) && t > steps[before] {
			share := (t - steps[before]) / (steps[before+1] - steps[before])
			floats.Scale(1-share, out)
			floats.AddScaled(out, share, row(before+1))
		}
	}
	return nil
}

// checkSteps returns an error unless the steps rise and span the first axis, but for rounding in print.
func (o output) checkSteps(steps []float64) error {
	if at := artifacts.FirstNotFinite(steps); at >= 0 {
		return fmt.Errorf("%s is %v in row %d", o.along, steps[at], at+1)
	}
	for i := 1; i < len(steps); i++ {
		if steps[i] < steps[i-1] {
			return fmt.Errorf("%s falls from %g to %g in row %d", o.along, steps[i-1], steps[i], i+1)
		}
	}
	axis := o.Axes[0]
	from, to := axis.Start(), axis.Coordinates[axis.Len()-1]
	first, last, slack := steps[0], steps[len(steps)-1], 1e-5*(to-from)
	if first > from+slack || last < to-slack {
		return fmt.Errorf("%s runs from %g to %g, and %s needs %g to %g", o.along, first, last, o.Name, from, to)
	}
	return nil
}

// These match the text before and after a part of a longer number.
var (
	numberBefore = regexp.MustCompile(`(\d|\d\.|(^|[^\pL-])-|[\d.][eEdD][-+]?)$`)
	numberAfter  = regexp.MustCompile(`^(\.?\d|\.?[eEdD][-+]?\d)`)
)

// readMatches returns the numbers in the groups of the pattern's last matches.
func (o output) readMatches(path string) (values []float64, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	matches := o.pattern.FindAllSubmatchIndex(text, -1)
	if matches == nil {
		return nil, fmt.Errorf("has nothing that matches the pattern of %s", o.Name)
	}
	for _, match := range matches[max(len(matches)-o.last, 0):] {
		for group := range slices.Chunk(match[2:], 2) {
			start, end := max(group[0], 0), max(group[1], 0) // −1 if the group took no part
			word := strings.TrimRight(strings.TrimSpace(string(text[start:end])), ",;")
			before, after := text[max(start-3, 0):start], text[end:min(end+4, len(text))]
			isCutBefore := strings.IndexAny(string(text[start:end]), ".0123456789") == 0 && numberBefore.Match(before)
			v, ok := table.Number(word)
			if !ok || isCutBefore || numberAfter.Match(after) {
				return nil, fmt.Errorf("the pattern of %s finds %.40q, which is no number or only part of one",
					o.Name, word)
			}
			values = append(values, v)
		}
	}
	return values, nil
}
