package artifacts

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// A plainColumn is nullable float64 in lists nested depth deep, as pyarrow writes them.
type plainColumn struct {
	depth       int
	values      []float64
	repetitions []int16
	nullAt      []int // the positions among the levels that are null, and have no entry in values
	// arrowColumn, if named, is stored as the Arrow schema.
	arrowColumn Column
}

// counting returns rows of nested lists that hold 0, 1, 2, ...
func counting(rows int, nesting ...int) plainColumn {
	c := plainColumn{depth: len(nesting), repetitions: slices.Repeat(levelsOf(nesting), rows)}
	for i := range c.repetitions {
		c.values = append(c.values, float64(i))
	}
	return c
}

// writePlain writes c as the column "u" with Arrow's own writer: one row group of small pages.
func writePlain(t *testing.T, c plainColumn) string {
	t.Helper()
	var node schema.Node = schema.NewFloat64Node("u", parquet.Repetitions.Optional, -1)
	for range c.depth {
		node = schema.Must(schema.ListOf(node, parquet.Repetitions.Optional, -1))
	}
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{node}, -1))
	definitions := slices.Repeat([]int16{int16(2*c.depth + 1)}, len(c.repetitions))
	for _, at := range c.nullAt {
		definitions[at]--
	}
	var content bytes.Buffer
	w := file.NewParquetWriter(&content, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithDictionaryDefault(false), parquet.WithStats(false),
		parquet.WithBatchSize(16), parquet.WithDataPageSize(128))))
	if c.arrowColumn.Name != "" {
		encoded, err := encodeArrowSchema([]Column{c.arrowColumn})
		check(t, errors.Join(err, w.AppendKeyValueMetadata(arrowSchemaKey, encoded)))
	}
	chunk, err := w.AppendRowGroup().NextColumn()
	check(t, err)
	_, err = chunk.(*file.Float64ColumnChunkWriter).WriteBatch(c.values, definitions, c.repetitions)
	check(t, errors.Join(err, w.Close()))
	return fileWith(t, content.Bytes())
}

func TestPlainListsGetTheirShapes(t *testing.T) {
	for want, c := range map[string]plainColumn{
		"u":                           counting(3),
		"u [5]":                       counting(groupRows+3, 5),
		"u [5000]":                    counting(2, 5000),
		"u [3 5] over x1, x2":         counting(1, 3, 5),
		"u [4] over x1":               counting(2, 4, 1),
		"u [3 5 7 2] over x1, x2, x3": counting(2, 3, 5, 7, 2),
	} {
		d := open(t, writePlain(t, c))
		b, err := d.Read([]string{"u"}, nil)
		check(t, err)
		if got := d.Columns[0].String(); got != want || !slices.Equal(b.Values[0], c.values) {
			t.Errorf("read %s with %d values, want %s with %d counting up", got, len(b.Values[0]), want, len(c.values))
		}
		last, err := d.Read([]string{"u"}, []int{d.Rows() - 1})
		check(t, err)
		if last.IDs[0] != int64(d.Rows()-1) || !slices.Equal(last.Values[0], b.Sample(0, d.Rows()-1)) {
			t.Errorf("%s: the last row alone has id %d and differs from that of the whole", want, last.IDs[0])
		}
	}
}

func TestTensorDescriptions(t *testing.T) {
	tensor := func(metadata string) map[string]string {
		return map[string]string{"ARROW:extension:name": tensorExtension, "ARROW:extension:metadata": metadata}
	}
	for want, metadata := range map[string]map[string]string{
		"u [2 3] over x1, x2": tensor(`{"shape":[2,3],"permutation":[0,1]}`),
		"u [6] over x1":       tensor(`{"shape":[6]}`),
		"u [3 2]":             {quantityKey: `{"name":"renamed","components":[3,2]}`},
		"u [6]":               {quantityKey: `{"name":"resized","components":[4]}`},
		"is a tensor with its axes permuted as [1 0]; save it in C order": tensor(
			`{"shape":[2,3],"permutation":[1,0]}`),
		`is declared as the tensor "{\"shape\":[7]}", but its first row has 6 values`: tensor(`{"shape":[7]}`),
	} {
		q, err := inferQuantity("u", []int{6}, metadata)
		got := q.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPlainFileKeepsAQuantityOfOurs(t *testing.T) {
	header, _ := example(0)
	c := counting(2, 6)
	c.arrowColumn = header.Columns[1]
	d := open(t, writePlain(t, c))
	if got := d.Columns[0]; !got.Equal(c.arrowColumn.Quantity) || !d.StatesGrid("u") {
		t.Errorf("read %+v with the grids of %v, want %+v", got, d.Gridded, c.arrowColumn)
	}
	if open(t, writePlain(t, counting(2, 3, 2))).StatesGrid("u") {
		t.Error("a grid inferred from nested lists counts as stated")
	}
}

func TestBadPlainValues(t *testing.T) {
	flat := func(levels ...int16) plainColumn {
		return plainColumn{depth: 1, values: make([]float64, len(levels)), repetitions: levels}
	}
	withNull := func(c plainColumn, at int) plainColumn {
		c.values, c.nullAt = c.values[1:], []int{at}
		return c
	}
	withValue := func(c plainColumn, at int, v float64) plainColumn {
		c.values[at] = v
		return c
	}
	transposed := counting(1, 2, 3)
	transposed.values = make([]float64, 12)
	transposed.repetitions = slices.Concat(levelsOf([]int{2, 3}), levelsOf([]int{3, 2}))
	longAtBatchEnd := flat(slices.Insert(counting(groupRows+1, 2).repetitions, 2*groupRows, 1)...)
	for i, tc := range []struct {
		column plainColumn
		rows   []int
		text   string
	}{
		{flat(0, 1, 0, 0, 1, 1), nil, "is ragged: row 1 does not have the shape [2] of the first row"},
		{flat(0, 1, 0, 1, 1, 0), nil, "is ragged: row 1"},
		{flat(0, 1, 0, 1, 0), nil, "is ragged: row 2"},
		{flat(0, 1, 0, 1, 0, 1, 1), nil, "is ragged: row 2"},
		{transposed, nil, "is ragged: row 1 does not have the shape [2 3]"},
		{longAtBatchEnd, []int{groupRows - 1}, fmt.Sprint("is ragged: row ", groupRows-1)},
		{withNull(counting(3), 2), nil, "has a null or an empty list in row 2"},
		{withNull(counting(3, 2), 1), nil, "has a null or an empty list in row 0"},
		{withNull(counting(3, 2, 2), 7), nil, "has a null or an empty list in row 1"},
		{withValue(counting(3, 2), 5, math.NaN()), nil, "has NaN at position 1 of row 2"},
		{withValue(counting(3), 1, math.Inf(-1)), nil, "has -Inf at position 0 of row 1"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			d := open(t, writePlain(t, tc.column))
			_, err := d.Read([]string{"u"}, tc.rows)
			wantError(t, err, d.Path, `column "u" `+tc.text)
		})
	}
}

// A plain file has no hashes, so a flip may change a value. It must still never panic.
func TestFlipsInAPlainFileAreNamed(t *testing.T) {
	c := counting(8, 6)
	c.arrowColumn = column("u", Float64, 2, 3)
	path := writePlain(t, c)
	noticed := 0
	forEachFlip(t, path, func(int) {
		if _, err := readEverything(path); err != nil {
			wantError(t, err, path, "")
			noticed++
		}
	})
	if noticed == 0 {
		t.Error("no flip was noticed")
	}
}
