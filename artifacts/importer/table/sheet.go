package table

import (
	"encoding/csv"
	"io"
	"iter"
	"strings"

	"fnmflow/artifacts/importer/array"
)

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// ReadRows is Read for the rows of a sheet, from its first on. A row may leave out the empty cells at its end.
func ReadRows(files *array.Files, rows iter.Seq2[[]string, error], options Options) (*array.Array, error) {
	text, err := files.Spool(func(w io.Writer) error {
		lines := csv.NewWriter(w)
		lines.Comma = '\t'
		for row, err := range rows {
			if err != nil {
				return err
			}
			cells := make([]string, max(len(row), 2)) // so that an empty row is no blank line
			for i, cell := range row {
				cells[i] = oneLine.Replace(strings.ReplaceAll(cell, "\r\n", "\n"))
			}
			if err := lines.Write(cells); err != nil {
				return err
			}
		}
		lines.Flush()
		return lines.Error()
	})
	if err != nil {
		return nil, err
	}
	options.Delimiter, options.isSheet = '\t', true
	return Read(files, text, options)
}
