package artifacts

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A Frame is a Parquet or Arrow file as pandas or polars shows it: id and status are columns like any other, and a
// value may be null. A named index of pandas comes first, as in its CSV files, and an unnamed one is left out.
type Frame struct {
	// Format is Parquet or Arrow.
	Format  string
	Columns []FrameColumn
	frameFile
}

// A FrameColumn is one column of a Frame.
type FrameColumn struct {
	leaf
	// Unreadable says why the column cannot be read, or is "".
	Unreadable string
	// StatesGrid is as for a Dataset.
	StatesGrid bool
	// IsIndex marks the index of pandas.
	IsIndex bool
	// span holds the values of an index that is stored only as a range.
	span *pandasRange
}

// A frameFile reads the stored columns of one format.
type frameFile interface {
	// cells visits each row of the columns, which hold single values, as text. A null is "".
	cells(columns []leaf, visit func(cells []string) error) error
	// arrays visits each row of a column of lists. A null is NaN.
	arrays(column leaf, visit func(values []float64) error) error
	Close()
}

// OpenFrame describes a Parquet file, or an Arrow IPC file or stream. The caller must Close it.
func OpenFrame(path string) (*Frame, error) {
	if format, _ := Identify(path); format == DatasetFormat { // whatever else it is, Arrow's reader words the error
		return openParquetFrame(path)
	}
	return openArrowFrame(path)
}

// IsArray reports whether a row of the column is a list or a tensor.
func (c FrameColumn) IsArray() bool { return len(c.nesting) > 0 || c.isTensor() }

// HasCells reports whether Cells gives the column's values.
func (c FrameColumn) HasCells() bool { return c.Unreadable == "" && !c.IsArray() }

// IsStatus reports whether the column has the name and the type of a data set's status.
func (c FrameColumn) IsStatus() bool { return c.Name == statusColumn && c.Type == Text }

// Failure returns why a row with that status has failed, or "".
func Failure(status string) string {
	if strings.EqualFold(status, statusOK) {
		return ""
	}
	return status
}

// IsCounter reports whether the named column only counts the rows, as id does where text names them.
func (f *Frame) IsCounter(name string) bool {
	isTextKey := func(c FrameColumn) bool { return c.Name == keyColumn && c.Type == Text }
	return name == idColumn && slices.ContainsFunc(f.Columns, isTextKey)
}

// Cells visits each row of the columns as text that reads back exactly. A null is "", and so is every value of a
// column without HasCells. The slice is reused.
func (f *Frame) Cells(columns []FrameColumn, visit func(cells []string) error) error {
	var stored []leaf
	for _, c := range columns {
		if c.HasCells() && c.span == nil {
			stored = append(stored, c.leaf)
		}
	}
	row, cells := int64(0), make([]string, len(columns))
	return f.cells(stored, func(read []string) error {
		for i, c := range columns {
			switch {
			case c.span != nil:
				cells[i] = strconv.FormatInt(c.span.Start+row*c.span.Step, 10)
			case c.HasCells():
				cells[i], read = read[0], read[1:]
			default:
				cells[i] = ""
			}
		}
		row++
		return visit(cells)
	})
}

// Arrays visits each row of a column of numbers or of arrays. A null number is NaN, and so is all of a null row.
func (f *Frame) Arrays(column FrameColumn, visit func(values []float64) error) error {
	return f.arrays(column.leaf, visit)
}

// pandasKey holds the description that pandas adds to the metadata of a file.
const pandasKey = "pandas"

type pandasRange struct {
	Name        string
	Start, Step int64
}

// pandasIndex returns the columns that hold a frame's index, and the range that stands for one.
func pandasIndex(description string) (names []string, span pandasRange) {
	var described struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	_ = json.Unmarshal([]byte(description), &described) // a file of another program has none
	for _, level := range described.Index {
		var name string
		if json.Unmarshal(level, &name) == nil {
			names = append(names, name)
		} else if json.Unmarshal(level, &span) != nil {
			span = pandasRange{}
		}
	}
	return names, span
}

func isUnnamedIndex(name string) bool { return strings.HasPrefix(name, "__index_level_") }

// newFrame orders the stored columns, given the description by pandas.
func newFrame(format string, file frameFile, stored []FrameColumn, description string) *Frame {
	names, span := pandasIndex(description)
	var index, others []FrameColumn
	if span.Name != "" && !slices.ContainsFunc(stored, func(c FrameColumn) bool { return c.Name == span.Name }) {
		c := FrameColumn{IsIndex: true, span: &span}
		c.Name, c.Type = span.Name, Int64
		index = append(index, c)
	}
	for _, c := range stored {
		c.IsIndex = slices.Contains(names, c.Name)
		switch {
		case isUnnamedIndex(c.Name):
		case c.IsIndex:
			index = append(index, c)
		default:
			others = append(others, c)
		}
	}
	return &Frame{Format: format, Columns: append(index, others...), frameFile: file}
}

// errEnough ends a visit early.
var errEnough = errors.New("no more rows are needed")

// floatCell returns the shortest text that reads back as v. A whole number gets no exponent, as it may be a key.
func floatCell(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// decimalValue returns the float64 nearest to digits·10^−scale.
func decimalValue(digits *big.Int, scale int32) float64 {
	value, _ := strconv.ParseFloat(digits.String()+"e"+strconv.Itoa(-int(scale)), 64) // Inf if out of range
	return value
}
