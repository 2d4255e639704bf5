package report

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A table is the content of table.parquet and table.csv.
type table struct {
	texts, integers, numbers []string // the names of its columns, by type
	rows                     []artifacts.Row
}

func (t *table) add(texts []string, integers []int, numbers ...float64) {
	row := artifacts.Row{ID: int64(len(t.rows)), Texts: texts, Values: slices.Collect(slices.Chunk(numbers, 1))}
	for _, n := range integers {
		row.Integers = append(row.Integers, int64(n))
	}
	t.rows = append(t.rows, row)
}

func errorTable(tables []analysis.Table) table {
	out := table{
		texts:    []string{"group", "quantity", "label"},
		integers: []string{"n", "seeds", "missing_seeds"},
		numbers: []string{
			"error", "error_std", "abs_error", "validation_error", "rate", "nrmse", "nrmse_std", "validation_nrmse",
		},
	}
	for _, t := range tables {
		for _, curve := range t.Curves {
			for _, p := range curve.Points {
				out.add([]string{t.Group, t.Quantity.Name, curve.Label}, []int{p.N, p.Seeds, p.MissingSeeds},
					p.Relative, p.Deviation.Relative, p.Absolute, p.ValidationError, curve.Rate(t.Measure),
					p.NRMSE, p.Deviation.NRMSE, p.ValidationNRMSE)
			}
		}
	}
	return out
}

func (t *table) writeParquet(path string, provenance artifacts.Provenance) error {
	header := artifacts.Header{Provenance: provenance}
	add := func(names []string, storage artifacts.Type) {
		for _, name := range names {
			header.Columns = append(header.Columns, artifacts.Column{
				Quantity: quantity.Quantity{Name: name},
				Type:     storage,
				Optional: storage == artifacts.Float64,
			})
		}
	}
	add(t.texts, artifacts.Text)
	add(t.integers, artifacts.Int64)
	add(t.numbers, artifacts.Float64)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for _, row := range t.rows {
		if err := w.Append(row); err != nil {
			return err
		}
	}
	return w.Commit()
}

func (t *table) writeCSV(w io.Writer) error {
	records := [][]string{slices.Concat(t.texts, t.integers, t.numbers)}
	for _, row := range t.rows {
		var record []string
		for _, text := range row.Texts {
			record = append(record, artifacts.SpreadsheetText(text))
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
