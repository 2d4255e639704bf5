package calibration

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/response"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
)

// A Measurement is one reading of the surrogate's y[Observable], with independent normal noise of that deviation.
type Measurement struct {
	Observable   int
	Value, Noise float64
}

// ReadMeasurements reads a table with the columns observable, value and noise, and a row for each reading.
func ReadMeasurements(
	ctx context.Context, path string, options table.Options, s *response.Surrogate,
) ([]Measurement, error) {
	rows, err := importer.ReadLabelled(ctx, formats.Source{Path: path, Table: options}, "observable", "value", "noise")
	if err != nil {
		return nil, err
	}
	measurements := make([]Measurement, len(rows))
	for i, row := range rows {
		at, err := s.Observe(row.Label)
		if err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, row.Line, err)
		}
		measurements[i] = Measurement{at, row.Values[0], row.Values[1]}
		if measurements[i].Noise <= 0 {
			return nil, fmt.Errorf("%s: line %d: the noise is %g; give the measurement's standard deviation, "+
				"which is positive", path, row.Line, row.Values[1])
		}
	}
	return measurements, nil
}

// pool replaces the readings of each observable by their precision-weighted mean, which tells all that they do.
// It keeps the observables' order in y, so that the order of the readings does not matter.
func pool(measurements []Measurement, names []string) (fits []Fit, checks []check) {
	readings := make([][]Measurement, len(names))
	for _, m := range measurements {
		readings[m.Observable] = append(readings[m.Observable], m)
	}
	for at, repeats := range readings {
		if len(repeats) == 0 {
			continue
		}
		var values, noises, weights []float64
		for _, m := range repeats {
			values = append(values, m.Value)
			noises = append(noises, m.Noise)
		}
		least := slices.Min(noises)
		for _, noise := range noises {
			weights = append(weights, least/noise*least/noise)
		}
		fit := Fit{
			Name:     names[at],
			Readings: len(repeats),
			Measured: stat.Mean(values, weights),
			Noise:    least / math.Sqrt(floats.Sum(weights)),
			at:       at,
		}
		fits = append(fits, fit)
		if len(repeats) == 1 {
			continue
		}
		scatter := 0.0
		for _, m := range repeats {
			scatter += square((m.Value - fit.Measured) / m.Noise)
		}
		checks = append(checks, check{scatter, len(repeats) - 1, fmt.Sprintf(
			"the %d readings of %s scatter %.3g times as much as their noise; "+
				"check their units, and that the noise is that of one reading",
			len(repeats), fit.Name, math.Sqrt(scatter/float64(len(repeats)-1)))})
	}
	return fits, checks
}

func square(v float64) float64 { return v * v }
