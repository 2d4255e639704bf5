package artifacts

import (
	"fmt"
	"slices"
)

// A Batch is some rows of a data set, in file order.
type Batch struct {
	// Rows holds the position of each row in the file, from 0.
	Rows []int
	IDs  []int64
	// Failures holds why each sample failed, or "". Only failed rows and Optional columns hold NaN or Inf.
	Failures []string
	// Values[c] holds the c-th column asked for, one flat sample after another. It is empty for a column on a mesh,
	// whose samples only Sample gives.
	Values [][]float64
	// lists has the samples of those columns. No later batch reuses their memory, but rows with one mesh may share it.
	lists map[int][][]float64
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Rows) }

// Sample returns the values of one column in one row of the batch.
func (b *Batch) Sample(column, row int) []float64 {
	if samples, isList := b.lists[column]; isList {
		return samples[row]
	}
	size := len(b.Values[column]) / b.Len()
	return b.Values[column][row*size : (row+1)*size : (row+1)*size]
}

// Samples returns the Sample of each column in one row of the batch.
func (b *Batch) Samples(row int) [][]float64 {
	samples := make([][]float64, len(b.Values))
	for column := range samples {
		samples[column] = b.Sample(column, row)
	}
	return samples
}

func (b *Batch) setLists(column int, samples [][]float64) {
	if b.lists == nil {
		b.lists = map[int][][]float64{}
	}
	b.lists[column] = samples
}

// Hash returns the SampleHash of a row whose inputs are the first len(names) columns of the batch.
func (b *Batch) Hash(row int, names []string) uint64 { return SampleHash(names, b.Samples(row)) }

// Usable returns the positions in the file of the rows that did not fail.
func (b *Batch) Usable() []int {
	usable := make([]int, 0, b.Len())
	for i, row := range b.Rows {
		if b.Failures[i] == "" {
			usable = append(usable, row)
		}
	}
	return usable
}

// keep drops all rows but the given ones, which are in the batch and increase.
func (b *Batch) keep(rows []int) {
	first := b.Rows[0]
	for column, values := range b.Values {
		size := len(values) / b.Len()
		for i, row := range rows {
			copy(values[i*size:], values[(row-first)*size:][:size])
		}
		b.Values[column] = values[:len(rows)*size]
	}
	for column, samples := range b.lists {
		for i, row := range rows {
			samples[i] = samples[row-first]
		}
		b.lists[column] = samples[:len(rows)]
	}
	for i, row := range rows {
		b.Rows[i], b.IDs[i], b.Failures[i] = row, b.IDs[row-first], b.Failures[row-first]
	}
	b.Rows, b.IDs, b.Failures = b.Rows[:len(rows)], b.IDs[:len(rows)], b.Failures[:len(rows)]
}

// FindRow returns the position of the row with an id, or for nil that of the first. The row must not have failed.
func (d *Dataset) FindRow(id *int64) (int, error) {
	index, err := d.Read(nil, nil)
	if err != nil {
		return 0, err
	}
	row := slices.Index(index.Failures, "")
	if row < 0 {
		return 0, fmt.Errorf("%s: has no usable sample: %d rows, %d failed", d.Path, index.Len(), index.Len())
	}
	if id == nil {
		return row, nil
	}
	if row = slices.Index(index.IDs, *id); row < 0 {
		return 0, fmt.Errorf("%s: has no row with id %d; its ids lie between %d and %d",
			d.Path, *id, slices.Min(index.IDs), slices.Max(index.IDs))
	}
	if reason := index.Failures[row]; reason != "" {
		return 0, fmt.Errorf("%s: the sample with id %d failed: %s", d.Path, *id, reason)
	}
	return row, nil
}
