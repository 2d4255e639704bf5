package inference

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"fnmflow/quantity"
)

const maxPoints = 1 << 22

// atPoints returns the outputs with each field on the points of a CSV file, whose header names their directions.
func atPoints(outputs []quantity.Quantity, path string) ([]quantity.Quantity, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	columns, count, err := readPoints(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !slices.ContainsFunc(outputs, quantity.Quantity.IsField) {
		return nil, fmt.Errorf("%s: the model predicts no field to evaluate at points, only %v", path, outputs)
	}
	outputs, weights := slices.Clone(outputs), slices.Repeat([]float64{1 / float64(count)}, count)
	for i, q := range outputs {
		positions := q.Positions()
		for _, name := range slices.Sorted(maps.Keys(positions)) {
			if positions[name] = columns[name]; positions[name] == nil {
				return nil, fmt.Errorf("%s: has no column %q, which %v needs", path, name, q)
			}
		}
		if q.IsField() {
			outputs[i].Axes = []quantity.Axis{quantity.ScatteredAxis("point", positions, weights)}
		}
	}
	return outputs, nil
}

func readPoints(r io.Reader) (columns map[string][]float64, count int, err error) {
	table := csv.NewReader(r)
	names, err := table.Read()
	for i, name := range names {
		if names[i] = strings.TrimSpace(name); slices.Contains(names[:i], names[i]) {
			return nil, 0, fmt.Errorf("two columns are named %q", names[i])
		}
	}
	for columns = map[string][]float64{}; err == nil; count++ {
		var record []string
		if record, err = table.Read(); err != nil {
			break
		}
		if count == maxPoints {
			return nil, 0, fmt.Errorf("has more than %d points", maxPoints)
		}
		for i, text := range record {
			x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil || !(math.Abs(x) <= math.MaxFloat64) {
				return nil, 0, fmt.Errorf("%s of point %d is %q, not a finite number", names[i], count+1, text)
			}
			columns[names[i]] = append(columns[names[i]], x)
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, 0, err
	case count == 0:
		return nil, 0, errors.New("has no points; it needs a header line and then a line for each")
	}
	return columns, count, nil
}
