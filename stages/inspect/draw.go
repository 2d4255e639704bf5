package main

import (
	"fmt"
	"io"

	"fnmflow/analysis/picture"
	"fnmflow/artifacts"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// drawSample draws the fields of the sample with the given id, or its vectors if it has no field. A nil id picks the
// first sample that did not fail.
func drawSample(png, path string, id *int64) error {
	data, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	defer data.Close()
	var fields, vectors []quantity.Quantity
	for _, c := range data.Columns {
		if c.IsField() {
			fields = append(fields, c.Quantity)
		} else if len(c.Components) > 0 {
			vectors = append(vectors, c.Quantity)
		}
	}
	drawn := fields
	if len(drawn) == 0 {
		drawn = vectors
	}
	if len(drawn) == 0 {
		return fmt.Errorf("%s: has no field or vector to draw", path)
	}
	sample, err := readSample(data, drawn, id)
	if err != nil {
		return err
	}
	return durable.WriteFile(png, func(w io.Writer) error { return picture.Sample(w, drawn, sample) })
}

func readSample(data *artifacts.Dataset, quantities []quantity.Quantity, id *int64) ([][]float64, error) {
	row, err := data.FindRow(id)
	if err != nil {
		return nil, err
	}
	sample, err := data.Read(quantity.Names(quantities), []int{row})
	if err != nil {
		return nil, err
	}
	return sample.Values, nil
}
