package artifacts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"pgregory.net/rapid"

	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// strip returns a rectangle of n by height, with a quadrilateral and then two triangles on each further unit of length.
func strip(n int, height float64) *mesh.Mesh {
	m := &mesh.Mesh{Dim: 2}
	for i := range n + 1 {
		m.Points = append(m.Points, float64(i), 0, float64(i), height)
	}
	m.AddCell(mesh.Quad, 0, 2, 3, 1)
	for p := int32(2); p < int32(2*n); p += 2 {
		m.AddCell(mesh.Triangle, p, p+2, p+3)
		m.AddCell(mesh.Triangle, p, p+3, p+1)
	}
	return m
}

func plateHeader() Header {
	return Header{Columns: ColumnsOf(append(quantity.MeshQuantities("plate", 2, true),
		quantity.FieldOn("plate", mesh.Field{Name: "u", Channels: 2, Labels: []string{"x", "y"}}),
		quantity.FieldOn("plate", mesh.Field{Name: "stress", Channels: 1, OnCells: true}),
		quantity.Quantity{Name: "load"})...)}
}

// plateRow returns a row whose load is its id, with u = load·position and stress = load + the cell's number.
func plateRow(id int, m *mesh.Mesh) Row {
	load := float64(id)
	u, stress := slices.Clone(m.Points), make([]float64, m.NumCells())
	for i := range u {
		u[i] *= load
	}
	for c := range stress {
		stress[c] = load + float64(c)
	}
	return Row{ID: int64(id), Values: append(quantity.MeshSamples(m), u, stress, []float64{load})}
}

func failedPlateRow(id int, m *mesh.Mesh) Row {
	row := Row{ID: int64(id), Failure: "diverged", Values: make([][]float64, len(plateHeader().Columns))}
	if m != nil {
		copy(row.Values, quantity.MeshSamples(m))
	}
	row.Values[len(row.Values)-1] = []float64{float64(id)}
	return row
}

// drawPlates returns rows from few meshes, so that many repeat the first in whole or in part.
func drawPlates(r *rapid.T) (rows []Row, meshes []*mesh.Mesh) {
	for id := range rapid.IntRange(1, 12).Draw(r, "rows") {
		m := strip(rapid.SampledFrom([]int{1, 2, 70}).Draw(r, "n"), float64(rapid.IntRange(1, 2).Draw(r, "height")))
		switch rapid.IntRange(0, 5).Draw(r, "fate") {
		case 0:
			m = nil
			fallthrough
		case 1:
			rows = append(rows, failedPlateRow(id, m))
		default:
			rows = append(rows, plateRow(id, m))
		}
		meshes = append(meshes, m)
	}
	return rows, meshes
}

func openWithMeshes(t testing.TB, path string) *Dataset {
	t.Helper()
	d, err := OpenWithMeshes(path)
	check(t, err)
	t.Cleanup(d.Close)
	return d
}

func TestMeshesRoundTrip(t *testing.T) {
	header := plateHeader()
	names := quantity.Names(quantitiesOf(header.Columns))
	rapid.Check(t, func(r *rapid.T) {
		rows, meshes := drawPlates(r)
		d := openWithMeshes(t, writeDataset(t, header, rows, rapid.IntRange(1, 5).Draw(r, "rows a group")))
		chosen := rapid.SliceOfNDistinct(rapid.IntRange(0, len(rows)-1), 1, -1, rapid.ID).Draw(r, "chosen")
		slices.Sort(chosen)
		batch, err := d.Read(names, chosen)
		check(t, err)
		for i, row := range chosen {
			if got := batch.Samples(i); !slices.EqualFunc(got, rows[row].Values, slices.Equal) {
				r.Fatalf("row %d is %v, want %v", row, got, rows[row].Values)
			}
			got, err := d.ReadMesh("plate", row)
			points := d.Counts("plate")[row]
			if meshes[row] == nil {
				wantError(t, err, d.Path, "no points")
			} else if err != nil || !got.Equal(meshes[row]) || points != got.NumPoints() {
				r.Fatalf("row %d has the mesh %v of %d points (%v), want %v", row, got, points, err, meshes[row])
			}
		}
		if !reflect.DeepEqual(d.Header, header) || d.Version != 2 {
			r.Fatalf("read the header %+v of version %d", d.Header, d.Version)
		}
	})
}

func TestWhatRowsShareIsStoredOnce(t *testing.T) {
	const rows, n = 20, 2000
	header := Header{Columns: plateHeader().Columns[:4]}
	const pointBytes, cellBytes = 2 * n * 16, 2 * n * 20
	for _, c := range []struct {
		mesh                func(row int) *mesh.Mesh
		bytes               int
		whole, connectivity bool
	}{
		{func(int) *mesh.Mesh { return strip(n, 1) }, pointBytes + cellBytes, true, true},
		{func(row int) *mesh.Mesh { return strip(n, float64(1+row)) }, rows*pointBytes + cellBytes, false, true},
		{func(row int) *mesh.Mesh { return strip(n-row, 1) }, rows * (pointBytes + cellBytes), false, false},
	} {
		var all []Row
		for row := range rows {
			all = append(all, Row{Values: quantity.MeshSamples(c.mesh(row))})
		}
		d := openWithMeshes(t, writeDataset(t, header, all, 0))
		columns, err := d.MeshColumns("plate")
		check(t, err)
		if d.IsShared(columns...) != c.whole || d.IsShared(columns[1:]...) != c.connectivity {
			t.Errorf("want the mesh shared %v and its cells %v", c.whole, c.connectivity)
		}
		if size := len(contentOf(t, d.Path)); size < c.bytes*95/100 || size > c.bytes*105/100 {
			t.Errorf("the file has %d bytes, want about %d", size, c.bytes)
		}
	}
}

// Groups of meshes end at a number of bytes, and each shard has a first mesh of its own.
func TestShardsOfMeshesMergeToTheSameBytes(t *testing.T) {
	var rows []Row
	for id, n := range []int{30000, 5, 30000, 20000, 5, 30000, 40000, 7} {
		rows = append(rows, plateRow(id, strip(n, 1)))
	}
	rows[1] = failedPlateRow(1, nil)
	whole := openWithMeshes(t, writeDataset(t, plateHeader(), rows, 0))
	if groups := len(whole.groupStarts) - 1; groups != 3 {
		t.Errorf("%d bytes lie in %d row groups, want 3", len(contentOf(t, whole.Path)), groups)
	}
	var paths []string
	for index := range 3 {
		shard, path := Shard{Index: index + 1, Count: 3}, filepath.Join(t.TempDir(), "shard")
		w, err := Create(path, plateHeader())
		check(t, err)
		w.SetShard(shard, len(rows))
		first, end := shard.Range(len(rows))
		for _, row := range rows[first:end] {
			check(t, w.Append(row))
		}
		check(t, w.Commit())
		paths = append(paths, path)
	}
	out := filepath.Join(t.TempDir(), "merged")
	merged, err := MergeShards(t.Context(), out, paths, func(int) {})
	check(t, err)
	check(t, merged.Commit())
	if !bytes.Equal(contentOf(t, out), contentOf(t, whole.Path)) {
		t.Error("the merged file differs from the whole")
	}
}

func TestAResumedWriterOfMeshesGivesTheSameBytes(t *testing.T) {
	logrus.SetOutput(t.Output())
	defer logrus.SetOutput(os.Stderr)
	path := filepath.Join(t.TempDir(), "out")
	rapid.Check(t, func(r *rapid.T) {
		rows, _ := drawPlates(r)
		var saved bytes.Buffer
		writeUpTo := func(end int) *Writer {
			w, err := Create(path, plateHeader())
			check(t, err)
			w.groupRows = 2
			if saved.Len() > 0 {
				check(t, w.Resume(bufio.NewReader(&saved)))
			}
			for w.Rows() < end {
				check(t, w.Append(rows[w.Rows()]))
			}
			return w
		}
		w := writeUpTo(rapid.IntRange(0, len(rows)).Draw(r, "saved"))
		check(t, w.SaveState(&saved))
		w.Discard()
		size := len(contentOf(t, durable.KeptPath(path)))
		check(t, os.Truncate(durable.KeptPath(path), int64(size*rapid.IntRange(0, 4).Draw(r, "quarters kept")/4)))
		check(t, writeUpTo(len(rows)).Commit())
		if !bytes.Equal(contentOf(t, path), contentOf(t, writeDataset(t, plateHeader(), rows, 2))) {
			r.Fatal("the resumed file differs")
		}
	})
}

func TestASplitKeepsEachMeshOnOneSide(t *testing.T) {
	var rows []Row
	for id := range 30 {
		rows = append(rows, plateRow(id, strip(1+id%10, 1)))
	}
	d := openWithMeshes(t, writeDataset(t, plateHeader(), rows, 4))
	train, test, err := d.Split(t.Context(), []string{"plate"}, 0.2, 1)
	check(t, err)
	if len(test) != 6 || slices.ContainsFunc(train, func(row int) bool { return slices.Contains(test, row%10) }) {
		t.Errorf("the test rows are %v, want the three rows of each of two meshes", test)
	}
}

func TestChannelsOnAMeshAreArrangedByLabel(t *testing.T) {
	d := openWithMeshes(t, writeDataset(t, plateHeader(), []Row{plateRow(1, strip(1, 3))}, 0))
	view, err := d.Arranged(quantity.Quantity{Name: "u", Labels: []string{"y", "x"}})
	check(t, err)
	batch, err := view.Read([]string{"u"}, nil)
	check(t, err)
	if got, want := batch.Sample(0, 0), []float64{0, 0, 3, 0, 0, 1, 3, 1}; !slices.Equal(got, want) {
		t.Errorf("read %v, want %v", got, want)
	}
}

func TestOpenRefusesOnlyTheColumnsOnMeshes(t *testing.T) {
	d := open(t, writeDataset(t, plateHeader(), []Row{plateRow(7, strip(1, 1))}, 0))
	_, err := d.Quantities("load", "plate")
	wantError(t, err, d.Path, `column "plate" is a mesh, and this stage cannot take meshes`)
	_, err = d.Read([]string{"stress"}, nil)
	wantError(t, err, d.Path, `column "stress" lies on the mesh "plate"`)
	batch, err := d.Read([]string{"load"}, nil)
	if err != nil || len(d.Columns) != 1 || batch.Values[0][0] != 7 {
		t.Errorf("read %v from %v: %v", batch, d.Columns, err)
	}
}

func TestWriterRefusesBadMeshes(t *testing.T) {
	const points, types, ends, nodes, u, stress = 0, 1, 2, 3, 4, 5
	for _, c := range []struct {
		column int
		values []float64
		text   string
	}{
		{points, nil, `column "plate" of the row with id 9 has no values`},
		{points, []float64{0, 0, 1}, "has 3 values, but needs 2 for each point"},
		{types, []float64{256 + 9}, "265, which is no type or index"},
		{ends, []float64{4, 4}, "2 cells and 1 cell types"},
		{nodes, []float64{0, 1, 2, 4}, `in the row with id 9, the mesh "plate": cell 0 names point 4`},
		{nodes, []float64{0, 1, 2, 2.5}, "2.5, which is no type or index"},
		{u, make([]float64, 6), `"u" has 6 values, but the 4 points of the mesh "plate" need 8`},
		{stress, []float64{1, 2}, `"stress" has 2 values, but the 1 cells`},
		{stress, []float64{1e300}, "not a finite float32"},
	} {
		path, row := fileWith(t, []byte("older")), plateRow(9, strip(1, 1))
		w, err := Create(path, plateHeader())
		check(t, err)
		row.Values[c.column] = c.values
		wantError(t, w.Append(row), path, c.text)
		wantError(t, w.Commit(), path, c.text)
		wantOnlyOlderFile(t, path)
	}
}

func TestCreateRefusesIncompleteMeshes(t *testing.T) {
	path, all := filepath.Join(t.TempDir(), "data.parquet"), plateHeader().Columns
	for text, columns := range map[string][]Column{
		`there is no mesh "plate"`: all[4:],
		"lacks plate.cell_nodes":   all[:3],
		"lacks plate.cell_types":   {all[0], all[5]},
		"must have 2 or 3":         ColumnsOf(quantity.MeshQuantities("line", 1, false)...),
		"int32 is for the cells":   {column("count", Int32)},
	} {
		_, err := Create(path, Header{Columns: columns})
		wantError(t, err, path, text)
	}
}

func TestImpossibleLengthsAreRefusedOnOpening(t *testing.T) {
	d := openWithMeshes(t, writeDataset(t, plateHeader(), []Row{plateRow(0, strip(1, 1)), plateRow(1, strip(1, 1))}, 0))
	for text, lengths := range map[string][]int{
		"in row 1 has 1099511627776 values, and the limit is": {8, 1 << 40},
		"cannot fit":           {8, MaxSampleValues},
		"in row 0 has -1":      {repeated, 8},
		"1 lengths for 2 rows": {8},
	} {
		description, err := json.Marshal(datasetMetadata{
			Version: 2, Header: Header{Columns: d.Columns[:1]}, Lengths: map[string][]int{"plate": lengths},
		})
		check(t, err)
		if err := d.adopt(string(description)); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("the lengths %v give %v, want an error with %q", lengths, err, text)
		}
	}
}

// pinnedPlates pins format version 2. The tests of inspect, and those with pyarrow, read it too.
const pinnedPlates = "testdata/plates.parquet"

var update = flag.Bool("update", false, "write "+pinnedPlates+" anew")

func TestMeshesKeepTheirBytes(t *testing.T) {
	rows := []Row{
		failedPlateRow(0, nil), plateRow(1, strip(2, 1)), plateRow(2, strip(2, 1)), plateRow(3, strip(2, 0.5)),
		failedPlateRow(4, strip(1, 1)), plateRow(5, strip(3, 1)), plateRow(6, strip(2, 1)),
	}
	path := writeDataset(t, plateHeader(), rows, 4)
	if *update {
		check(t, os.WriteFile(pinnedPlates, contentOf(t, path), 0o666))
	}
	if !bytes.Equal(contentOf(t, path), contentOf(t, pinnedPlates)) {
		t.Errorf("the bytes differ from those of %s", pinnedPlates)
	}
}

// BenchmarkMeshes writes and reads 20 different meshes of 100,000 points, with their fields.
func BenchmarkMeshes(b *testing.B) {
	var rows []Row
	for id := range 20 {
		rows = append(rows, plateRow(id, strip(50_000+id, 1)))
	}
	d := openWithMeshes(b, writeDataset(b, plateHeader(), rows, 0))
	size := int64(len(contentOf(b, d.Path)))
	b.Run("write", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			writeDataset(b, plateHeader(), rows, 0)
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			check(b, d.Scan(quantity.Names(quantitiesOf(d.Columns)), nil, func(*Batch) error { return nil }))
		}
	})
}
