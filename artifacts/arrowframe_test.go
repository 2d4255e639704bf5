package artifacts

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

func TestAnArrowStreamReadsOrIsRefusedWithinBounds(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "u", Type: arrow.ListOf(arrow.PrimitiveTypes.Int16)}, {Name: "status", Type: arrow.BinaryTypes.String},
	}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader(`[{"u": [1, -2], "status": "ok"}, {"u": [3, null], "status": "diverged"}]`))
	if err != nil {
		t.Fatal(err)
	}
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if err := errors.Join(w.Write(record), w.Close()); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "table.arrow")
	read := func(content []byte) (rows string, err error) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return readFrame(path)
	}
	if rows, err := read(stream.Bytes()); err != nil || rows != "[ ok][ diverged][1 -2][3 NaN]" {
		t.Errorf("rows = %s, %v", rows, err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for at := 3; at < stream.Len(); at += 4 {
		if _, err := read(stream.Bytes()[:at]); !errors.Is(err, errCutOff) {
			t.Errorf("the first %d bytes give %v", at, err)
		}
		// The high byte of each count, in turn.
		changed := slices.Clone(stream.Bytes())
		changed[at] = 0x7f
		if _, err := read(changed); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error has several lines: %v", err)
		}
	}
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("damaged files of %d bytes took %d bytes of memory", stream.Len(), after.TotalAlloc-before.TotalAlloc)
	}
}

func TestAnArrowListLongerThanItsValuesIsRefused(t *testing.T) {
	kind := arrow.FixedSizeListOf(1<<24, arrow.Null)
	data := array.NewData(kind, 1, []*memory.Buffer{nil}, []arrow.ArrayData{array.NewNull(2).Data()}, 0, 0)
	_, err := arrowLeaf(arrow.Field{Name: "u", Type: kind}, array.NewFixedSizeListData(data))
	if !strings.Contains(fmt.Sprint(err), "is damaged") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzArrow(f *testing.F) {
	content, err := os.ReadFile("importer/formats/testdata/views.arrow")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(content)
	path := filepath.Join(f.TempDir(), "frame.arrow")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readFrame(path); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error has several lines: %v", err)
		}
	})
}

// readFrame returns the cells of a file, and then the rows of its first column if that holds arrays.
func readFrame(path string) (rows string, err error) {
	frame, err := OpenFrame(path)
	if err != nil {
		return "", err
	}
	defer frame.Close()
	note := func(row any) error {
		rows += fmt.Sprint(row)
		if len(rows) > 1000 {
			return errEnough
		}
		return nil
	}
	err = frame.Cells(frame.Columns, func(cells []string) error { return note(cells) })
	if err == nil && len(frame.Columns) > 0 && frame.Columns[0].IsArray() && frame.Columns[0].Unreadable == "" {
		err = frame.Arrays(frame.Columns[0], func(values []float64) error {
			return note(values[:min(len(values), 100)])
		})
	}
	return rows, err
}
