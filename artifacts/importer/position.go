package importer

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
)

// absent stands for a row that an array does not have. It is what slices.Index gives.
const absent = -1

// pairByPosition returns the number of samples. An empty row of a table is a sample without values, so that the rows
// below keep their places, unless the other arrays or the table's own keys show that it only spaces the table.
func pairByPosition(columns []*column, allowAbsent bool) (samples int, err error) {
	leader := slices.MaxFunc(columns, func(a, b *column) int { return a.rowsToLast() - b.rowsToLast() })
	samples = leader.rowsToLast()
	if at := slices.IndexFunc(columns, func(c *column) bool { return c.array.Gaps == nil }); at >= 0 {
		leader = columns[at]
		samples = leader.array.Rows()
	} else if len(columns) == 1 && slices.ContainsFunc(leader.keys, array.Key.IsSure) {
		samples = leader.array.Rows()
	} else if at := slices.IndexFunc(columns, leader.hasOtherGaps); at >= 0 && !allowAbsent {
		return 0, fmt.Errorf("%s and %s have empty rows in different places; say --allow-nan if these are failed "+
			"runs, or else delete them", leader.source, columns[at].source)
	}
	for _, c := range columns {
		switch rows := c.array.Rows(); {
		case samples == rows:
		case c.rowsToLast() <= samples && samples <= rows+len(c.array.Gaps):
			c.keepGaps(samples)
		default:
			return 0, fmt.Errorf("the sample counts differ: %s and %s; check --header, --sample-axis and --key",
				leader.describeCount(), c.describeCount())
		}
	}
	return samples, nil
}

// innerGaps returns the empty rows that have rows of values below them.
func (c *column) innerGaps() []int {
	inner, _ := slices.BinarySearch(c.array.Gaps, c.array.Rows())
	return c.array.Gaps[:inner]
}

func (c *column) hasOtherGaps(other *column) bool {
	return !slices.Equal(c.innerGaps(), other.innerGaps())
}

// rowsToLast counts the rows, empty ones included, down to the last that is not empty.
func (c *column) rowsToLast() int { return c.array.Rows() + len(c.innerGaps()) }

func (c *column) describeCount() string {
	text := fmt.Sprintf("%s has %d (shape %v)", c.source, c.array.Rows(), c.array.Shape)
	if c.array.Gaps != nil {
		text += fmt.Sprintf(" besides %d empty rows", len(c.array.Gaps))
	}
	return text
}

// keepGaps gives each empty row a sample, as far as there are samples.
func (c *column) keepGaps(samples int) {
	gaps, row := c.array.Gaps, 0
	for range samples {
		if len(gaps) > 0 && gaps[0] == row {
			c.rows, gaps = append(c.rows, absent), gaps[1:]
		} else {
			c.rows = append(c.rows, row)
			row++
		}
	}
}

// rowOf returns the row of the array that holds a sample, or absent.
func (c *column) rowOf(sample int) int {
	if c.rows == nil {
		return sample
	}
	return c.rows[sample]
}

// bySample returns one of c's keys with a value for each sample, which is "" for an empty row.
func (c *column) bySample(key artifacts.Key, samples int) artifacts.Key {
	values := make([]string, samples)
	for sample := range values {
		if row := c.rowOf(sample); row != absent {
			values[sample] = key.Values[row]
		}
	}
	return artifacts.Key{Name: key.Name, Values: values}
}

// failure returns why the file has no usable row for a sample, or "".
func (c *column) failure(sample int) string {
	if row := c.rowOf(sample); row != absent {
		return c.array.Failures[row]
	}
	return "no values for " + c.Name
}
