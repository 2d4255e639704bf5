package calibration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/analysis/response"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

// MostReadings bounds the time and the memory of reducing them.
const MostReadings = 100_000

// ReadMeasurements reads tables that have a row for each reading, with the columns observable, value and perhaps noise,
// or else a column for each measured quantity and for each coordinate of its place. It returns the surrogate that
// their sensors read, which takes the place of the given one.
func ReadMeasurements(
	ctx context.Context, paths []string, options table.Options, s *response.Surrogate,
) (all []Measurement, _ *response.Surrogate, err error) {
	sensors := &sensorList{Surrogate: s, byFormula: map[string]*Sensor{}}
	for _, path := range paths {
		t := &sheet{sensorList: sensors, path: path, labelAt: absent}
		if err := t.read(ctx, options); err != nil {
			return nil, nil, err
		}
		if readings := len(all) + len(t.rows)*len(t.measured); readings > MostReadings {
			return nil, nil, fmt.Errorf("%s: makes %d readings, and the limit is %d; average neighbouring ones",
				path, readings, MostReadings)
		}
		for _, c := range t.measured {
			measurements, err := t.measurementsOf(c)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", path, err)
			}
			all = append(all, measurements...)
		}
	}
	s, err = sensors.finish()
	return all, s, err
}

// absent is the position of a column that a table lacks.
const absent = -1

// A sheet is one table of measurements.
type sheet struct {
	*sensorList
	path string
	// names and units have one for each column of the file. Only the chosen columns are read as numbers.
	names, units []string
	chosen       []int
	labelAt      int
	measured     []column
	notes        []string // for the log
	ignored      []string
	rows         []row
}

// A column holds readings. Its formula is empty if each row names its own.
type column struct {
	formula      string
	value, noise int
	directions   []string
	coordinates  []int
}

type row struct {
	line   int
	label  string
	values []float64 // of the chosen columns
}

func (t *sheet) read(ctx context.Context, options table.Options) error {
	options.Choose, options.KeepTotals, options.AllowNaN = t.choose, true, true
	options.Visit = func(line int, cells []string) {
		t.rows = append(t.rows, row{line: line})
		if 0 <= t.labelAt && t.labelAt < len(cells) {
			t.rows[len(t.rows)-1].label = cells[t.labelAt]
		}
	}
	values, array, err := importer.ReadTable(ctx, formats.Source{Path: t.path, Table: options})
	if err != nil {
		return err
	}
	if t.chosen == nil || len(values) == 0 {
		return fmt.Errorf("%s: is no table of measurements", t.path)
	}
	for i := len(t.rows); i < array.Rows(); i++ { // a binary table shows only its first rows
		t.rows = append(t.rows, row{line: i + 2})
	}
	t.rows = t.rows[:array.Rows()]
	for i := range t.rows {
		t.rows[i].values = values[i*len(t.chosen):][:len(t.chosen)]
	}
	for i, unit := range array.Units {
		if unit != "" {
			t.units[t.chosen[i]] = unit
		}
	}
	for _, note := range t.notes {
		logrus.Infof("%s: %s", t.path, note)
	}
	for _, name := range t.ignored {
		logrus.Warnf("%s: left out the column %q, which the model does not predict", t.path, name)
	}
	return nil
}

// cell returns a row's number in a column of the file, or NaN.
func (t *sheet) cell(r row, at int) float64 {
	if at == absent {
		return math.NaN()
	}
	return r.values[slices.Index(t.chosen, at)]
}

// errOutside marks a reading at a place where the model has no value.
var errOutside = errors.New("the model has no value there")

// measurementsOf returns the readings of a column. A trace may have gaps, and may begin before the model does or end
// later. If most of it does so, its units are likelier to be wrong.
func (t *sheet) measurementsOf(c column) (all []Measurement, err error) {
	var outside []error
	for _, r := range t.rows {
		if math.IsNaN(t.cell(r, c.value)) && c.formula != "" {
			continue
		}
		m, err := t.measurementOf(c, r)
		if err != nil {
			err = fmt.Errorf("line %d: %w", r.line, err)
		}
		switch {
		case errors.Is(err, errOutside):
			outside = append(outside, err)
		case err != nil:
			return nil, err
		default:
			all = append(all, m)
		}
	}
	total := len(all) + len(outside)
	switch {
	case total == 0:
		return nil, fmt.Errorf("the column %q is empty", t.names[c.value])
	case len(outside) > len(all):
		return nil, fmt.Errorf("%d of the %d readings of %s cannot be used; check the unit of their coordinates. On %w",
			len(outside), total, c.formula, outside[0])
	case outside != nil:
		logrus.Warnf("%s: left out %d of the %d readings of %s. On %v",
			t.path, len(outside), total, c.formula, outside[0])
	}
	return all, nil
}

func (t *sheet) measurementOf(c column, r row) (m Measurement, err error) {
	m.Value, m.Noise = t.cell(r, c.value), t.cell(r, c.noise)
	switch {
	case !quantity.IsFinite(m.Value):
		return m, fmt.Errorf("%q holds no finite number", t.names[c.value])
	case math.IsNaN(m.Noise):
		m.Noise = 0
	case m.Noise <= 0 || math.IsInf(m.Noise, 1):
		return m, fmt.Errorf("the noise is %g; give the measurement's standard deviation, which is positive, "+
			"or leave it out to have it estimated", m.Noise)
	}
	if m.Sensor, err = t.sensorOf(c, r); err != nil {
		return m, err
	}
	for _, at := range []int{c.value, c.noise} {
		if at != absent && !quantity.UnitsAgree(t.units[at], m.Unit) {
			return m, fmt.Errorf("%q is in %q here, and in %q in the model; convert it",
				t.names[at], t.units[at], m.Unit)
		}
	}
	if m.Unit == "" {
		m.Unit = t.units[c.value]
	}
	return m, nil
}

func (t *sheet) sensorOf(c column, r row) (*Sensor, error) {
	if c.formula == "" {
		return t.named(r.label)
	}
	if c.directions == nil {
		return t.named(c.formula)
	}
	var place []float64
	var titles []string
	for i, at := range c.coordinates {
		direction, unit := quantity.SplitUnit(c.directions[i])
		if !quantity.UnitsAgree(t.units[at], unit) {
			return nil, fmt.Errorf("%q is in %q here, and in %q in the model; convert it",
				t.names[at], t.units[at], unit)
		}
		if !quantity.IsFinite(t.cell(r, at)) {
			return nil, fmt.Errorf("%q holds no finite number", t.names[at])
		}
		place = append(place, t.cell(r, at))
		titles = append(titles, analysis.Titled(direction, cmp.Or(unit, t.units[at])))
	}
	s, err := t.placed(c.formula, titles, place)
	if err != nil && t.unfolded < mostUnfolded {
		err = fmt.Errorf("%w: %w", errOutside, err)
	}
	return s, err
}
