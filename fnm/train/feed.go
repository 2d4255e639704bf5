package train

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A feed carries rows to the device, a batch at a time.
type feed struct {
	device          compute.Device
	columns         []Column
	variables       []compute.Tensor // of the columns
	inputs, targets []compute.Tensor
	images          []image

	rows    []int32
	fetched []float32 // their numbers, if they come from a spill
}

func newFeed(device compute.Device, data Data, batch int) *feed {
	f := &feed{device: device, columns: slices.Concat(data.Inputs, data.Outputs)}
	for _, column := range f.columns {
		f.variables = append(f.variables, compute.NewVariable(nn.BatchOf(column.Quantity, batch)))
	}
	f.inputs, f.targets = f.variables[:len(data.Inputs)], f.variables[len(data.Inputs):]
	return f
}

// take makes rows the ones to load. The stream is nil if they are in memory.
func (f *feed) take(ctx context.Context, from stream, rows, upcoming []int32) (err error) {
	if f.rows = rows; from != nil {
		f.fetched, err = from.fetch(ctx, rows, upcoming)
	}
	return err
}

func (f *feed) numbers(column, sample int) []float32 {
	c := &f.columns[column]
	size := c.Size()
	if f.fetched == nil {
		return c.Numbers[int(f.rows[sample])*size:][:size]
	}
	return f.fetched[len(f.fetched)/len(f.rows)*sample+c.Start:][:size]
}

// load writes the rows to the first samples of the batch.
func (f *feed) load() {
	for c := range f.columns {
		for i := range f.rows {
			f.write(c, i, f.numbers(c, i))
		}
	}
}

// loadImages writes the image of each row under a random symmetry.
func (f *feed) loadImages(symmetries [][]quantity.Transform, rng *rand.Rand) {
	if f.images == nil {
		f.images = make([]image, len(f.rows))
	}
	var all sync.WaitGroup
	for i := range f.rows {
		symmetry := symmetries[rng.IntN(len(symmetries))]
		all.Go(func() { f.images[i].make(f, i, symmetry) })
	}
	all.Wait()
	for i, image := range f.images {
		for c, numbers := range image.numbers {
			f.write(c, i, numbers)
		}
	}
}

func (f *feed) write(column, sample int, numbers []float32) {
	batch := f.variables[column]
	f.device.Write(compute.Tensor{Buffer: batch.Buffer, Offset: sample * len(numbers), Shape: batch.Shape[1:]}, numbers)
}

// An image is a row under a symmetry, which acts on values and not on their scaled numbers.
type image struct {
	numbers       [][]float32 // of each column
	before, after []float64
}

func (m *image) make(f *feed, sample int, symmetry []quantity.Transform) {
	for c, column := range f.columns {
		size := column.Size()
		if c == len(m.numbers) {
			m.numbers = append(m.numbers, make([]float32, size))
		}
		m.before, m.after = slices.Grow(m.before[:0], size)[:size], slices.Grow(m.after[:0], size)[:size]
		column.Decode(m.before, f.numbers(c, sample))
		symmetry[c].Apply(m.after, m.before)
		column.Encode(m.numbers[c], m.after)
	}
}
