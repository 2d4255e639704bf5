package artifacts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"fnmflow/quantity"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that err is one line that starts with path and contains text.
func wantError(t testing.TB, err error, path, text string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), text) ||
		strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %q, want one line about %s with %q", fmt.Sprint(err), path, text)
	}
}

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func fileWith(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, content, 0o666))
	return path
}

func open(t testing.TB, path string) *Dataset {
	t.Helper()
	d, err := Open(path)
	check(t, err)
	t.Cleanup(d.Close)
	return d
}

// writeDataset writes row groups of perGroup rows, or of the usual size if that is 0.
func writeDataset(t testing.TB, header Header, rows []Row, perGroup int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.parquet")
	w, err := Create(path, header)
	check(t, err)
	if perGroup > 0 {
		w.groupRows = perGroup
	}
	for _, row := range rows {
		check(t, w.Append(row))
	}
	check(t, w.Commit())
	return path
}

func column(name string, storage Type, components ...int) Column {
	return Column{Quantity: quantity.Quantity{Name: name, Components: components}, Type: storage}
}

// example returns n rows in which u[j] is 10·row + j + 1 and z is (row, −row).
func example(n int) (Header, []Row) {
	axes := []quantity.Axis{quantity.UniformAxis("x1", 2, 0, 1), quantity.PeriodicAxis("x2", 3, 1)}
	u := quantity.Quantity{Name: "u", Axes: axes}
	header := Header{
		Columns:     ColumnsOf(quantity.Quantity{Name: "z", Components: []int{2}, Labels: []string{"a", "b"}}, u),
		Priors:      []quantity.Prior{{Kind: quantity.MaternKL, Column: "z", Dim: 2, Low: -1, High: 1}},
		Observables: []quantity.Observable{{Kind: quantity.Moments, Column: "m", Fields: []string{"u"}}},
		Provenance:  Provenance{Stage: "test", Settings: map[string]string{"a": "1", "b": blankSeal}},
		Details:     json.RawMessage(`{"n":1}`),
	}
	rows := make([]Row, n)
	for i := range rows {
		r := float64(i)
		field := []float64{10*r + 1, 10*r + 2, 10*r + 3, 10*r + 4, 10*r + 5, 10*r + 6}
		rows[i] = Row{ID: int64(100 + i), Values: [][]float64{{r, -r}, field}}
	}
	return header, rows
}

func writeExample(t testing.TB, n, perGroup int) string {
	t.Helper()
	header, rows := example(n)
	return writeDataset(t, header, rows, perGroup)
}

func TestHeaderSurvivesAndBytesRepeat(t *testing.T) {
	header, _ := example(0)
	for _, n := range []int{0, 7} {
		path := writeExample(t, n, 3)
		if d := open(t, path); !reflect.DeepEqual(d.Header, header) || d.Rows() != n || d.Version != 1 {
			t.Errorf("read %d rows with the header %+v, want %d with %+v", d.Rows(), d.Header, n, header)
		}
		if !bytes.Equal(contentOf(t, path), contentOf(t, writeExample(t, n, 3))) {
			t.Errorf("two writes of %d rows differ", n)
		}
	}
}

func TestRandomDatasetsRoundTrip(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		header := Header{Columns: []Column{column("count", Int64), column("note", Text)}}
		var names []string
		for i := range 1 + random.IntN(3) {
			shape := make([]int, random.IntN(4))
			for j := range shape {
				shape[j] = 1 + random.IntN(6)
			}
			names = append(names, fmt.Sprint("q.", i))
			storage := []Type{Float32, Float64}[random.IntN(2)]
			header.Columns = append(header.Columns, column(names[i], storage, shape...))
		}
		rows, chosen := make([]Row, random.IntN(30)), []int{}
		want := &Batch{Values: make([][]float64, len(names))}
		var counts []int64
		var notes []string
		for i := range rows {
			counts, notes = append(counts, -random.Int64()), append(notes, strings.Repeat("é", random.IntN(4)))
			row := Row{ID: random.Int64(), Integers: counts[i:], Texts: notes[i:]}
			row.Failure = []string{"", "", "diverged"}[random.IntN(3)]
			keep := random.IntN(2) == 0
			for j, c := range header.Columns[2:] {
				values := make([]float64, c.Size())
				for k := range values {
					values[k] = random.NormFloat64()
					stored := values[k]
					if keep && c.Type == Float32 {
						want.Values[j] = append(want.Values[j], float64(float32(stored)))
					} else if keep {
						want.Values[j] = append(want.Values[j], stored)
					}
				}
				row.Values = append(row.Values, values)
			}
			rows[i] = row
			if keep {
				chosen = append(chosen, i)
				want.Rows = chosen
				want.IDs = append(want.IDs, row.ID)
				want.Failures = append(want.Failures, row.Failure)
			}
		}
		d := open(t, writeDataset(t, header, rows, 1+random.IntN(8)))
		got, err := d.Read(names, chosen)
		gotCounts, countErr := d.Integers("count")
		gotNotes, noteErr := d.Texts("note")
		check(t, errors.Join(err, countErr, noteErr))
		if !reflect.DeepEqual(got, want) || !slices.Equal(gotCounts, counts) || !slices.Equal(gotNotes, notes) {
			t.Fatalf("seed %d: read %v, %v and %q, want %v, %v and %q",
				seed, got, gotCounts, gotNotes, want, counts, notes)
		}
	}
}

func TestBatchesStaySmall(t *testing.T) {
	header := Header{Columns: []Column{column("u", Float64, groupBytes/8/3)}}
	wide := Row{Values: [][]float64{make([]float64, groupBytes/8/3)}}
	for _, tc := range []struct {
		path string
		want []int
	}{
		{writeExample(t, groupRows+5, 0), []int{groupRows, 5}},
		{writeDataset(t, header, slices.Repeat([]Row{wide}, 3), 0), []int{2, 1}},
	} {
		var sizes []int
		check(t, open(t, tc.path).Scan([]string{"u"}, nil, func(b *Batch) error {
			sizes = append(sizes, b.Len())
			return nil
		}))
		if !slices.Equal(sizes, tc.want) {
			t.Errorf("got batches of %v rows, want %v", sizes, tc.want)
		}
	}
}

func TestFailedRowsAndOptionalColumnsHoldNaN(t *testing.T) {
	header := Header{Columns: []Column{column("z", Float64, 2), column("error", Float32)}}
	header.Columns[1].Optional = true
	path := writeDataset(t, header, []Row{{ID: 4, Failure: "bad \xff"}, {ID: 5, Values: [][]float64{{1, 2}}}}, 0)
	b, err := open(t, path).Read([]string{"z", "error", "z", "id"}, nil)
	check(t, err)
	const want = "[bad \uFFFD ] [1] [[NaN NaN 1 2] [NaN NaN] [NaN NaN 1 2] [4 5]]"
	if got := fmt.Sprint(b.Failures, b.Usable(), b.Values); got != want {
		t.Errorf("read %s, want %s", got, want)
	}
}

func TestWriterRefusesBadRowsAndKeepsTheOlderFile(t *testing.T) {
	for text, values := range map[string][]float64{
		`column "u" of the row with id 9 has NaN at position 1`:   {0, math.NaN()},
		"has 1e+300 at position 0, which is not a finite float32": {1e300, 0},
		"has 3 values, but its shape [2] needs 2":                 {1, 2, 3},
	} {
		path := fileWith(t, []byte("older"))
		w, err := Create(path, Header{Columns: []Column{column("u", Float32, 2)}})
		check(t, err)
		wantError(t, w.Append(Row{ID: 9, Values: [][]float64{values}}), path, text)
		wantError(t, w.Commit(), path, text)
		wantOnlyOlderFile(t, path)
	}
}

func wantOnlyOlderFile(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	if content := string(contentOf(t, path)); len(entries) != 1 || content != "older" {
		t.Errorf("the folder holds %v and the file %q, want only the older file", entries, content)
	}
}

func TestCreateRefusesBadHeaders(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.parquet")
	for text, c := range map[string]Column{
		`two columns are named "status"`: column("status", Text),
		"a column has no name":           column("", Float32),
		`unknown type "float16"`:         column("u", "float16"),
		"holds one value a row":          column("u", Int64, 2),
		"has shape [2 0]":                column("u", Float32, 2, 0),
		"from 1 to 67108864 values":      column("u", Float32, 1<<32, 1<<32),
	} {
		_, err := Create(path, Header{Columns: []Column{c}})
		wantError(t, err, path, text)
	}
}

func TestAskingForTheWrongColumn(t *testing.T) {
	d := open(t, writeExample(t, 1, 0))
	_, err := d.Read([]string{"U"}, nil)
	wantError(t, err, d.Path, `has no column "U"; it has z [2], u [2 3]`)
	_, err = d.Read([]string{"status"}, nil)
	wantError(t, err, d.Path, `column "status" holds text`)
	_, err = d.Texts("z")
	wantError(t, err, d.Path, `column "z" holds float64, where text is needed`)
	wantError(t, d.Expect(column("u", Float32, 3, 2).Quantity), d.Path,
		`column "u" has shape [2 3], where [3 2] is needed`)
	check(t, d.Expect(d.Columns[1].Quantity))
}

func TestSampleHashFollowsTheInputsAlone(t *testing.T) {
	header, rows := example(3)
	hash := func(rows []Row, row int, names ...string) uint64 {
		b, err := open(t, writeDataset(t, header, rows, 2)).Read(names, []int{row})
		check(t, err)
		return b.Hash(0, names)
	}
	moved := []Row{{ID: 0, Values: rows[2].Values}}
	if hash(rows, 2, "z", "u") != hash(moved, 0, "u", "z") {
		t.Error("the hash depends on the id, the position or the order of the columns")
	}
	if hash(rows, 2, "z") == hash(rows, 1, "z") {
		t.Error("different samples hash the same")
	}
	names := []string{"a", "b"}
	if SampleHash(names, [][]float64{{1}, {2}}) == SampleHash(names, [][]float64{{2}, {1}}) {
		t.Error("swapping the values of two quantities keeps the hash")
	}
}

// BenchmarkDataset writes and reads 1000 samples the size of advection-diffusion's.
func BenchmarkDataset(b *testing.B) {
	header := Header{Columns: []Column{column("z", Float64, 20), column("state", Float32, 33, 33)}}
	rows := slices.Repeat([]Row{{Values: [][]float64{make([]float64, 20), make([]float64, 33*33)}}}, 1000)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			writeDataset(b, header, rows, 0)
		}
	})
	b.Run("read", func(b *testing.B) {
		d := open(b, writeDataset(b, header, rows, 0))
		for b.Loop() {
			check(b, d.Scan([]string{"z", "state"}, nil, func(*Batch) error { return nil }))
		}
	})
}
