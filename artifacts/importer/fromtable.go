package importer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// FromTable writes a data set of the quantities from a table with a column for each of their values. Columns are found
// by quantity.SheetColumns, and others are passed over. A table without names must have just these columns, in order.
// The samples of a lone quantity may also come as an array of its shape.
func FromTable(ctx context.Context, source formats.Source, quantities []quantity.Quantity, path string) error {
	wanted := quantity.ColumnNames(quantities)
	inSheet, choices := quantity.SheetColumns(quantities)
	source.Table.FindKeys, source.Table.Choices = true, choices
	if source.Table.Header != table.NoHeader {
		source.Table.Wanted = inSheet
	}
	source.Table.Choose = func(names []string, width int) ([]int, error) {
		if names == nil {
			return table.Options{}.Pick(nil, width)
		}
		positions, err := table.Named(inSheet, names)
		if err != nil && len(quantities) == 1 && quantities[0].IsField() {
			return placedColumns(names, err)
		}
		return positions, err
	}
	files := array.NewFiles(ctx)
	defer files.Close()
	a, err := source.Open(files)
	if err != nil {
		return err
	}
	isArray := len(a.Shape) > 2
	switch {
	case isArray && (len(quantities) > 1 || !slices.Equal(squeezed(a.Shape[1:]), squeezed(quantities[0].Shape()))):
		return fmt.Errorf("%s: has samples of shape %v, where %v is needed; describe it with import-data",
			source, a.Shape[1:], quantities)
	case a.RowSize() != len(wanted):
		return fmt.Errorf("%s: has shape %v and no names, where %d columns are needed: %s",
			source, a.Shape, len(inSheet), lists.Quote(inSheet))
	case a.Labels == nil && (len(quantities) > 1 || !quantities[0].IsField()):
		logrus.Infof("%s does not name its columns, so they are taken as %s", source, lists.Quote(inSheet))
	}
	header := artifacts.Header{}
	for _, q := range quantities {
		header.Columns = append(header.Columns, artifacts.Column{Quantity: q, Type: artifacts.Float64})
	}
	if err := cmp.Or(checkHeader(a.Header, quantities), checkUnits(a, quantities)); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	rows := &column{source: source, array: a, keys: a.Keys}
	rows.Name = "the inputs"
	samples, err := pairByPosition([]*column{rows}, true)
	if err != nil {
		return err
	}
	var names artifacts.RowNames
	if key, ok := identifying(a.Keys, true); ok {
		names = rows.bySample(key, samples).RowNames()
	}
	header.Columns = names.Extend(header.Columns)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	empty := slices.Repeat([]float64{math.NaN()}, len(wanted))
	for index := range samples {
		row := names.Apply(artifacts.Row{ID: int64(index), Failure: rows.failure(index)}, index)
		values := empty
		if at := rows.rowOf(index); at != absent {
			if values, err = rows.stored(at); err != nil {
				return err
			}
		}
		if at := artifacts.FirstNotFinite(values); at >= 0 && row.Failure == "" {
			return fmt.Errorf("%s: row %d (from 0) has %v for %s", source, index, values[at], wanted[at])
		}
		for _, q := range quantities {
			row.Values, values = append(row.Values, values[:q.Size()]), values[q.Size():]
		}
		if err := cmp.Or(w.Append(row), ctx.Err()); err != nil {
			return err
		}
	}
	return w.Commit()
}

// placedColumns returns the columns besides the keys if their names are coordinates, and otherwise the error unnamed.
func placedColumns(names []string, unnamed error) (positions []int, err error) {
	for at, name := range names {
		if !artifacts.IsKeyName(name) {
			positions = append(positions, at)
		}
	}
	if coordinates, _ := table.Coordinates(lists.Pick(nil, names, positions)); coordinates == nil {
		return nil, unnamed
	}
	return positions, nil
}

// checkUnits returns an error if a column has another unit than its quantity. Where either has none, any will do.
func checkUnits(a *array.Array, quantities []quantity.Quantity) error {
	var wanted []string
	for _, q := range quantities {
		for at := range q.Size() {
			wanted = append(wanted, q.Unit(at%q.Channels()))
		}
	}
	for at, unit := range unitsOf(a) {
		if !quantity.UnitsAgree(unit, wanted[at]) {
			return fmt.Errorf("has %.40q in %.20q, where the model has it in %.20q; convert the values",
				quantity.ColumnNames(quantities)[at], unit, wanted[at])
		}
	}
	return nil
}

// checkHeader returns an error if a header places the values of a field elsewhere than the field's own points.
func checkHeader(header []string, quantities []quantity.Quantity) error {
	const rounding = 1e-3 // of the axis's length
	q := quantities[0]
	coordinates, _ := headerCoordinates(header)
	if len(q.Axes) != 1 || len(coordinates) != q.Points() || q.IsScattered() {
		return nil
	}
	axis := q.Axes[0]
	if floats.Distance(coordinates, axis.Coordinates, math.Inf(1)) <= rounding*axis.Length() {
		return nil
	}
	return fmt.Errorf("its header holds other coordinates than the %s that %s was trained on; describe it with "+
		"import-data", describeAxis(axis), q.Name)
}
