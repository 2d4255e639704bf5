package report

import (
	"encoding/csv"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// The columns of table.parquet and table.csv, in the order of tableRows.
var (
	textColumns    = []string{"group", "quantity", "label"}
	integerColumns = []string{"n", "seeds", "missing_seeds"}
	numberColumns  = []string{"error", "error_std", "abs_error", "validation_error", "rate"}
)

func tableRows(tables []analysis.Table) []artifacts.Row {
	var rows []artifacts.Row
	for _, t := range tables {
		for _, curve := range t.Curves {
			for _, p := range curve.Points {
				rows = append(rows, artifacts.Row{
					ID:       int64(len(rows)),
					Texts:    []string{t.Group, t.Quantity.Name, curve.Label},
					Integers: []int64{int64(p.N), int64(p.Seeds), int64(p.MissingSeeds)},
					Values:   [][]float64{{p.Relative}, {p.Deviation.Relative}, {p.Absolute}, {p.ValidationError}, {curve.Rate(t.Measure)}},
				})
			}
		}
	}
	return rows
}

func writeParquet(path string, rows []artifacts.Row, provenance artifacts.Provenance) error {
	header := artifacts.Header{Provenance: provenance}
	add := func(names []string, storage artifacts.Type) {
		for _, name := range names {
			column := artifacts.Column{Quantity: quantity.Quantity{Name: name}, Type: storage, Optional: storage == artifacts.Float64}
			header.Columns = append(header.Columns, column)
		}
	}
	add(textColumns, artifacts.Text)
	add(integerColumns, artifacts.Int64)
	add(numberColumns, artifacts.Float64)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for _, row := range rows {
		if err := w.Append(row); err != nil {
			return err
		}
	}
	return w.Commit()
}

func writeCSV(w io.Writer, rows []artifacts.Row) error {
	records := [][]string{slices.Concat(textColumns, integerColumns, numberColumns)}
	for _, row := range rows {
		var record []string
		for _, text := range row.Texts {
			record = append(record, asSpreadsheetText(text))
		}
		for _, n := range row.Integers {
			record = append(record, strconv.FormatInt(n, 10))
		}
		for _, value := range row.Values {
			cell := ""
			if !math.IsNaN(value[0]) {
				cell = strconv.FormatFloat(value[0], 'g', -1, 64)
			}
			record = append(record, cell)
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

var formulaNumberOrDate = regexp.MustCompile(`^\s*[-+=@]|^[\t\r]|^[\d.][-+\d.,:/eE%]*$`)

// asSpreadsheetText puts an apostrophe before text that a spreadsheet would evaluate or convert.
func asSpreadsheetText(text string) string {
	if formulaNumberOrDate.MatchString(text) {
		return "'" + text
	}
	return text
}
