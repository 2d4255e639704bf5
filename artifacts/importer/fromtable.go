package importer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

// FromTable writes a data set of the quantities from a table with a column for each of their values. Columns are found by
// quantity.ColumnNames, and others are passed over. A table without names must have just these columns, in order. The
// samples of a lone quantity may also come as an array of its shape.
func FromTable(ctx context.Context, source formats.Source, quantities []quantity.Quantity, path string) error {
	wanted, hasIDs := quantity.ColumnNames(quantities), false
	source.Table.Choose = func(names []string, width int) ([]int, error) {
		if names != nil {
			_, err := table.Named(idColumn, names)
			hasIDs = err == nil
			return table.Named(wanted, names)
		}
		return table.Options{}.Pick(nil, width)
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
		return fmt.Errorf("%s: has samples of shape %v, where %v is needed; describe it with import-data", source, a.Shape[1:], quantities)
	case a.RowSize() != len(wanted):
		return fmt.Errorf("%s: has shape %v and no names, where %d columns are needed: %s", source, a.Shape, len(wanted), table.List(wanted))
	case !slices.Equal(a.Labels, wanted) && (len(quantities) > 1 || !quantities[0].IsField()):
		logrus.Infof("%s does not name its columns, so they are taken as %s", source, table.List(wanted))
	}
	header := artifacts.Header{}
	for _, q := range quantities {
		header.Columns = append(header.Columns, artifacts.Column{Quantity: q, Type: artifacts.Float64})
	}
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	var ids []float64
	if hasIDs {
		ids = wholeIDs(files, source, a.Rows())
	}
	rows := column{source: source, array: a}
	for index := range a.Rows() {
		values, err := rows.stored(index)
		if err != nil {
			return err
		}
		row := artifacts.Row{ID: int64(index), Failure: a.Failures[index]}
		if ids != nil {
			row.ID = int64(ids[index])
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

var idColumn = []string{"id"}

// wholeIDs returns a table's own ids, or nil unless each row has a whole number there. Row numbers would pass for them.
func wholeIDs(files *array.Files, source formats.Source, rows int) []float64 {
	source.Table.Choose = func(names []string, _ int) ([]int, error) { return table.Named(idColumn, names) }
	ids, _, err := readWhole(files, source)
	if err != nil || len(ids) != rows || slices.ContainsFunc(ids, func(id float64) bool { return id != math.Trunc(id) || math.Abs(id) > 1<<53 }) {
		return nil
	}
	return ids
}
