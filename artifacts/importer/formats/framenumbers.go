package formats

import (
	"errors"
	"io"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

// headRows is how many rows of a frame of numbers the reader of tables sees. It finds the columns and the keys in them.
const headRows = 1024

// errNeedsText says that a frame has rows that only the reader of tables can judge.
var errNeedsText = errors.New("the frame must be read as text")

// isNumeric reports whether no row of the frame can be a total, a remark or marked as failed by a word.
func (t *frameTable) isNumeric(o table.Options) bool {
	hasWords := func(c artifacts.FrameColumn) bool {
		return c.Type == artifacts.Text && (!c.IsStatus() || t.failures == nil)
	}
	return o.Visit == nil && o.Missing == nil && !slices.ContainsFunc(t.shown, hasWords)
}

// withAllRows extends what was read of the first rows to the others, whose numbers it takes as they are stored.
func (t *frameTable) withAllRows(files *array.Files, head *array.Array) (*array.Array, error) {
	hasNoNumber := func(c artifacts.FrameColumn) bool { return !c.HasCells() || c.Type == artifacts.Text }
	if slices.ContainsFunc(t.chosen, hasNoNumber) || head.RowSize() != len(t.chosen) {
		return nil, errNeedsText
	}
	count := 0
	data, err := files.Spool(func(w io.Writer) (err error) {
		var raw []byte
		for i := 0; i < len(t.chosen) && err == nil; i++ {
			err = t.Arrays(t.chosen[i], func(values []float64) error {
				if !quantity.IsFinite(values[0]) {
					return errNeedsText
				}
				count++
				raw = array.Float64.AppendFloats(raw[:0], values)
				_, err := w.Write(raw)
				return err
			})
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(errNeedsText, err) // that way words any damage, too
	}
	a, err := array.Dense(data, array.Float64, []int{count / len(t.chosen), len(t.chosen)}, true)
	if err != nil {
		return nil, err
	}
	a.Labels, a.Units, a.Header, a.Keys = head.Labels, head.Units, head.Header, head.Keys
	for row := len(t.samples); row < a.Rows(); row++ {
		t.samples = append(t.samples, row)
	}
	for i := 0; i < len(a.Keys) && err == nil; i++ {
		key := &a.Keys[i]
		key.Values = key.Values[:0]
		err = t.Cells(t.shown[key.Column:][:1], func(cells []string) error {
			key.Values = append(key.Values, cells[0])
			return nil
		})
	}
	return a, err
}
