package external

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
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

// readAlong interpolates linearly, from the run's own steps to the first axes.
func (o output) readAlong(dst []float64, path string) error {
	own, width := o, len(dst)
	own.Axes = slices.Clone(o.Axes)
	steps := make([][]float64, len(o.along))
	for d, name := range o.along {
		column := output{key: name}
		if o.columns != nil {
			column = output{key: o.key, columns: []string{name}}
		}
		column.Name = name
		var err error
		if steps[d], err = column.readRows(path, 1); err != nil {
			return err
		}
		own.Axes[d], width = quantity.Axis{Coordinates: steps[d]}, width/o.Axes[d].Len()
	}
	var values []float64
	var shape []int
	err := o.readInto(path, func(found []int) ([]float64, error) {
		size, err := array.Size(found)
		if err != nil || size > maxResultBytes/8 || size%width != 0 {
			return nil, own.shapeError(found)
		}
		values, shape = make([]float64, size), found
		return values, nil
	})
	if err != nil {
		return err
	}
	history, err := quantity.NewHistory(o.Name, o.along, steps, values, width)
	switch {
	case err == nil && len(values) == own.Size(): // as opposed to a long table
		err = own.checkShape(shape)
	case err != nil && len(values) == len(steps[0])*o.Channels() && width > o.Channels():
		err = own.shapeError(shape)
	}
	if err := cmp.Or(err, o.checkCodes(values)); err != nil { // which interpolation would blur
		return err
	}
	values, err = history.On(o.Name, o.Axes)
	copy(dst, values)
	return err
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
