package artifacts

import (
	"bytes"
	"slices"
	"syscall"
	"testing"

	"github.com/apache/arrow/go/v15/parquet/file"
)

// These tests guard against the ways in which Arrow v15 loses data or panics.

// decodeWithArrow returns the values and levels of the example's column u in a row group, without this package's
// reader.
func decodeWithArrow(t *testing.T, path string, group int) (values []float32, definitions, repetitions []int16) {
	t.Helper()
	reader, err := file.NewParquetReader(bytes.NewReader(contentOf(t, path)))
	check(t, err)
	chunk, err := reader.RowGroup(group).Column(3)
	check(t, err)
	values, definitions, repetitions = make([]float32, 100), make([]int16, 100), make([]int16, 100)
	levels, n, err := chunk.(*file.Float32ColumnChunkReader).ReadBatch(100, values, definitions, repetitions)
	check(t, err)
	return values[:n], definitions[:levels], repetitions[:levels]
}

// pqarrow writes a fixed-size list that is not nullable as nulls.
func TestTrapRequiredListsAreNotNull(t *testing.T) {
	values, definitions, repetitions := decodeWithArrow(t, writeExample(t, 2, 0), 0)
	twoLists := []int16{0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1}
	if len(values) != 12 || slices.Min(definitions) != 2 || !slices.Equal(repetitions, twoLists) {
		t.Errorf("Arrow reads %v with the levels %v and %v, want two lists of six values",
			values, definitions, repetitions)
	}
}

// pqarrow ignores the offset of a slice, and so repeats the first rows in later row groups.
func TestTrapLaterGroupsHoldTheirOwnRows(t *testing.T) {
	values, _, _ := decodeWithArrow(t, writeExample(t, 5, 2), 2)
	if want := []float32{41, 42, 43, 44, 45, 46}; !slices.Equal(values, want) {
		t.Errorf("Arrow reads %v from the last row group, want %v", values, want)
	}
}

// Arrow's readers stop at a damaged page header as they do at the end of a column.
func TestTrapDamagedPageIsNoEndOfFile(t *testing.T) {
	content := contentOf(t, writePlain(t, counting(40)))
	secondPage := bytes.Index(content, bytesOf([]float64{15})) + 8
	clear(content[secondPage : secondPage+8])
	path := fileWith(t, content)
	_, err := readEverything(path)
	wantError(t, err, path, `column "u" is damaged`)
}

// Arrow can neither write BYTE_STREAM_SPLIT nor read it, and reads it as no rows. interop/ has a real such file.
func TestTrapByteStreamSplitIsNamed(t *testing.T) {
	const byteStreamSplit = 9
	d := open(t, writePlain(t, counting(4)))
	d.parquet.MetaData().RowGroups[0].Columns[0].MetaData.Encodings[0] = byteStreamSplit
	_, err := d.Read([]string{"u"}, nil)
	wantError(t, err, d.Path, `column "u" has the BYTE_STREAM_SPLIT encoding`)
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	n := min(len(p), d.room)
	d.room -= n
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

// Arrow's writer panics when the disk fills at some positions.
func TestTrapFullDiskIsAnErrorAtEveryByte(t *testing.T) {
	header, rows := example(3)
	for room := range len(contentOf(t, writeDataset(t, header, rows, 2))) {
		w := newWriter("data.parquet", header, &fullDisk{room})
		w.groupRows = 2
		for _, row := range rows {
			_ = w.Append(row) // even a caller that ignores this must not get a file
		}
		wantError(t, inFile(w.path, w.finish()), w.path, "no space left on device")
	}
}

// Arrow does not notice a changed value.
func TestTrapChangedValueIsNoticed(t *testing.T) {
	content := contentOf(t, writeExample(t, 1, 0))
	path := fileWith(t, bytes.Replace(content, bytesOf([]float32{5, 6}), bytesOf([]float32{5, 7}), 1))
	if values, _, _ := decodeWithArrow(t, path, 0); values[5] != 7 {
		t.Fatalf("Arrow reads %v, want the changed value", values)
	}
	_, err := readEverything(path)
	wantError(t, err, path, "do not match their hash")
}
