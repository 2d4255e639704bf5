package formats

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/quantity"
)

func BenchmarkParquetTable(b *testing.B) {
	const rows = 100_000
	columns := []quantity.Quantity{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}}
	path, random := filepath.Join(b.TempDir(), "table.parquet"), rand.New(rand.NewPCG(1, 2))
	w, err := artifacts.Create(path, artifacts.Header{Columns: artifacts.ColumnsOf(columns...)})
	for id := int64(0); id < rows && err == nil; id++ {
		row := artifacts.Row{ID: id}
		for range columns {
			row.Values = append(row.Values, []float64{random.Float64()})
		}
		err = w.Append(row)
	}
	if err != nil || w.Commit() != nil {
		b.Fatal("the table cannot be written: ", err)
	}
	for b.Loop() {
		files := array.NewFiles(b.Context())
		if _, err := (Source{Path: path}).Open(files); err != nil {
			b.Fatal(err)
		}
		files.Close()
	}
}
