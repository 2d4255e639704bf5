package artifacts

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// mixedRows returns rows of every type of column, of which 7 fill a row group and every third has failed.
func mixedRows(n int) (Header, []Row) {
	const size = groupBytes / 4 / 8
	header := Header{Columns: []Column{
		column("u", Float32, size), column("note", Text), column("k", Int64), column("x", Float64),
	}}
	rows := make([]Row, n)
	for i := range rows {
		u := slices.Repeat([]float64{float64(i)}, size)
		rows[i] = Row{
			ID:       int64(50 - i),
			Values:   [][]float64{u, {0.1}},
			Texts:    []string{strings.Repeat("é", i)},
			Integers: []int64{int64(i)},
		}
		if i%3 == 1 {
			rows[i].Failure, rows[i].Values = fmt.Sprint("failure ", i), nil
		}
	}
	return header, rows
}

func writeShard(t *testing.T, header Header, rows []Row, shard Shard) string {
	path := filepath.Join(t.TempDir(), "shard")
	w, err := Create(path, header)
	check(t, err)
	w.SetShard(shard, len(rows))
	first, end := shard.Range(len(rows))
	for _, row := range rows[first:end] {
		check(t, w.Append(row))
	}
	check(t, w.Commit())
	return path
}

func TestAMergeEqualsTheWhole(t *testing.T) {
	header, rows := mixedRows(17)
	want := contentOf(t, writeDataset(t, header, rows, 0))
	for _, count := range []int{1, 2, 5, 19} {
		var paths []string
		for index := count; index > 0; index-- {
			paths = append(paths, writeShard(t, header, rows, Shard{Index: index, Count: count}))
		}
		out := filepath.Join(t.TempDir(), "merged")
		w, err := MergeShards(t.Context(), out, paths, func(int) {})
		check(t, err)
		failed, first := w.Failures()
		check(t, w.Commit())
		if !bytes.Equal(contentOf(t, out), want) || failed != 6 || first != "id 49: failure 1" {
			t.Errorf("%d shards give other bytes, or %d failures from %q", count, failed, first)
		}
	}
}

func TestShardsCoverEachRowOnce(t *testing.T) {
	const rows = groupRows + 40
	for _, d := range []*Dataset{open(t, writeExample(t, rows, 100)), open(t, writePlain(t, counting(rows)))} {
		whole, err := d.Read([]string{"u"}, nil)
		check(t, err)
		rapid.Check(t, func(t *rapid.T) {
			var ids []int64
			var values []float64
			for index, count := 1, rapid.IntRange(1, 12).Draw(t, "count"); index <= count; index++ {
				first, end := Shard{Index: index, Count: count}.Range(rows)
				err := d.ScanRange([]string{"u"}, first, end, func(b *Batch) error {
					ids, values = append(ids, b.IDs...), append(values, b.Values[0]...)
					return nil
				})
				if extra := end - first - rows/count; err != nil || len(ids) != end || extra != 0 && extra != 1 {
					t.Fatalf("shard %d from %d to %d reads up to %d (%v)", index, first, end, len(ids), err)
				}
			}
			if !slices.Equal(ids, whole.IDs) || !slices.Equal(values, whole.Values[0]) {
				t.Fatal("the shards hold other rows than the whole")
			}
		})
	}
}

func TestAMergeNamesADamagedShard(t *testing.T) {
	header, rows := example(4)
	paths := []string{
		writeShard(t, header, rows, Shard{Index: 1, Count: 2}),
		writeShard(t, header, rows, Shard{Index: 2, Count: 2}),
	}
	changed := bytes.Replace(contentOf(t, paths[1]), bytesOf([]float32{31, 32}), bytesOf([]float32{31, 33}), 1)
	paths[1] = fileWith(t, changed)
	out := fileWith(t, []byte("older"))
	_, err := MergeShards(t.Context(), out, paths, func(int) {})
	wantError(t, err, paths[1], `column "u" is damaged`)
	wantOnlyOlderFile(t, out)
}
