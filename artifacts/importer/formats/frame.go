package formats

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
)

// spell rewrites a stored number, as Go spells it, so that the reader of tables cannot mistake it beside numbers that
// are stored as text: with the decimal mark that the user states, and never like 1.234, which may be thousands.
func spell(number string, decimal rune) string {
	if at := len(number) - len(".234"); at > 0 && number[at] == '.' && !strings.ContainsAny(number[at:], "eE") {
		number += "0"
	}
	if decimal == ',' {
		return strings.Replace(number, ".", ",", 1)
	}
	return number
}

// A frameTable passes a Parquet or Arrow file to the reader of tables, so that it is understood as its CSV file would
// be. A column of arrays takes part as one number, and if it is the one chosen, its values then replace the table's.
type frameTable struct {
	*artifacts.Frame
	// shown holds the columns that the reader of tables sees, and chosen those that it takes.
	shown, chosen []artifacts.FrameColumn
	// failures holds the status of each row of the frame that failed.
	failures map[int]string
	// samples holds the rows of the frame that the reader takes for samples.
	samples []int
	decimal rune
	// headOnly stops at headRows, and yielded counts the rows that the reader got.
	headOnly bool
	yielded  int
}

func namesOf(columns []artifacts.FrameColumn) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// ArrayColumns returns the names of the columns that hold lists or tensors, if the file is Parquet or Arrow.
func (s Source) ArrayColumns() []string {
	frame, err := artifacts.OpenFrame(s.Path)
	if err != nil {
		return nil
	}
	defer frame.Close()
	return namesOf(slices.DeleteFunc(frame.Columns, func(c artifacts.FrameColumn) bool { return !c.IsArray() }))
}

func (s Source) readFrame(files *array.Files) (*array.Array, error) {
	frame, err := artifacts.OpenFrame(s.Path)
	if err != nil {
		return nil, err
	}
	defer frame.Close()
	a, err := s.readFrameWith(files, frame, true)
	if errors.Is(err, errNeedsText) {
		return s.readFrameWith(files, frame, false)
	}
	return a, err
}

// readFrameWith gives the reader of tables all the rows or, if quickly and the frame is numeric, only the first.
func (s Source) readFrameWith(files *array.Files, frame *artifacts.Frame, quickly bool) (*array.Array, error) {
	t := &frameTable{Frame: frame, shown: slices.Clone(frame.Columns), decimal: s.Table.Decimal}
	if err := t.readStatus(); err != nil {
		return nil, err
	}
	options := t.options(s)
	if len(t.shown) == 0 {
		return nil, missingKey("", nil)
	}
	t.headOnly = quickly && t.isNumeric(s.Table)
	a, err := table.ReadRows(files, t.rows, options)
	if err != nil {
		return nil, err
	}
	if options.Choose == nil {
		t.chooseAllBut(a.Keys)
	}
	if t.headOnly && t.yielded == headRows {
		if a, err = t.withAllRows(files, a); err != nil {
			return nil, err
		}
	}
	if a, err = t.withArrays(files, a); err != nil {
		return nil, err
	}
	a.Keys = slices.DeleteFunc(a.Keys, func(key array.Key) bool {
		return key.Evidence != array.Stated && t.IsCounter(key.Name)
	})
	for sample, row := range t.samples {
		if failure := t.failures[row]; failure != "" {
			a.Failures[sample] = failure
		}
	}
	a.FitsFloat32 = !slices.ContainsFunc(t.chosen, func(c artifacts.FrameColumn) bool {
		return c.Type != artifacts.Float32
	})
	a.Origin = frame.Format + ", float64"
	if a.FitsFloat32 {
		a.Origin = frame.Format + ", float32"
	}
	return a, nil
}

// readStatus sets failures if the frame has the status of a data set. In another program's, no row need be "ok".
func (t *frameTable) readStatus() error {
	at := slices.IndexFunc(t.Columns, artifacts.FrameColumn.IsStatus)
	if at < 0 {
		return nil
	}
	rows, failures := 0, map[int]string{}
	err := t.Cells(t.Columns[at:at+1], func(cells []string) error {
		if failure := artifacts.Failure(cells[0]); failure != "" {
			failures[rows] = failure
		}
		rows++
		return nil
	})
	if len(failures) < rows {
		t.failures = failures
	}
	return err
}

// options returns those for the reader of tables. Unless columns are chosen, it hides those that are never data.
func (t *frameTable) options(s Source) table.Options {
	o := s.Table
	o.Header = 1
	o.AllowNaN = o.AllowNaN || len(t.failures) > 0 // NaN in a row that has not failed is met later
	o.Visit = func(line int, cells []string) {
		t.samples = append(t.samples, line-2)
		if s.Table.Visit != nil {
			s.Table.Visit(line, cells)
		}
	}
	if s.Key != "" || o.Choose != nil {
		o.Choose = func(names []string, width int) (positions []int, err error) {
			if s.Key != "" {
				names = namesOf(t.shown)
			}
			if s.Key != "" && !slices.Contains(names, s.Key) {
				return nil, missingKey(s.Key, names)
			}
			positions, err = s.asColumn().Choose(names, width)
			if err == nil {
				t.chosen = lists.Pick(nil, t.shown, positions)
			}
			return positions, err
		}
	}
	isKeyed := o.FindKeys && o.Key == nil
	for at, c := range t.shown {
		if c.IsIndex && c.HasCells() && isKeyed {
			o.Key = append(o.Key, fmt.Sprintf("%d-%[1]d", at+1))
		}
	}
	if o.Choose == nil {
		t.shown = slices.DeleteFunc(t.shown, func(c artifacts.FrameColumn) bool {
			isKey := isKeyed && c.HasCells() || slices.Contains(o.Key, c.Name)
			return c.IsStatus() && t.failures != nil || c.IsIndex && !isKey
		})
	}
	return o
}

// rows yields the names of the columns that are shown, and then their cells.
func (t *frameTable) rows(yield func([]string, error) bool) {
	const anyValue = "0.5" // which is neither a key nor missing
	if !yield(namesOf(t.shown), nil) {
		return
	}
	stopped := errors.New("stopped")
	err := t.Cells(t.shown, func(cells []string) error {
		for i := range t.shown {
			switch c := &t.shown[i]; {
			case !c.HasCells():
				cells[i] = spell(anyValue, t.decimal)
			case c.Type != artifacts.Text:
				cells[i] = spell(cells[i], t.decimal)
			}
		}
		t.yielded++
		if !yield(cells, nil) || t.headOnly && t.yielded == headRows {
			return stopped
		}
		return nil
	})
	if err != nil && !errors.Is(err, stopped) {
		yield(nil, err)
	}
}

func (t *frameTable) chooseAllBut(keys []array.Key) {
	for at, c := range t.shown {
		if !slices.ContainsFunc(keys, func(key array.Key) bool { return key.Column == at && !key.IsValue }) {
			t.chosen = append(t.chosen, c)
		}
	}
}

// withArrays returns the table as it was read, unless the column chosen holds arrays.
func (t *frameTable) withArrays(files *array.Files, read *array.Array) (*array.Array, error) {
	for _, c := range t.chosen {
		if c.Unreadable != "" {
			return nil, fmt.Errorf("column %q %s", c.Name, c.Unreadable)
		}
	}
	if read.Failures == nil {
		read.Failures = map[int]string{}
	}
	at := slices.IndexFunc(t.chosen, artifacts.FrameColumn.IsArray)
	if at < 0 {
		return read, nil
	}
	if read.RowSize() > 1 {
		return nil, missingKey("", namesOf(t.chosen))
	}
	column, element := t.chosen[at], array.Float64
	if column.Type == artifacts.Float32 {
		element.Bytes = 4
	}
	data, err := files.Spool(func(w io.Writer) error {
		var raw []byte
		row, samples := -1, t.samples
		return t.Arrays(column, func(values []float64) error {
			row++
			if len(samples) == 0 || samples[0] != row {
				return nil
			}
			raw, samples = element.AppendFloats(raw[:0], values), samples[1:]
			_, err := w.Write(raw)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	a, err := array.Dense(data, element, append([]int{read.Rows()}, column.Shape()...), false)
	if err != nil {
		return nil, err
	}
	a.Keys, a.Failures = read.Keys, read.Failures
	a.Quantity, a.StatesGrid = &column.Quantity, column.StatesGrid
	if column.Size() == 1 {
		a.Labels = []string{column.Name}
	} else if !column.IsField() {
		a.Labels = column.Labels
	}
	return a, nil
}
