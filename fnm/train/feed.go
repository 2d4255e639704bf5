package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/lists"
)

// A feed brings rows into a graph, a batch at a time.
type feed struct {
	device  compute.Device
	columns []Column
	batch   int
	// variables holds a batch of each column or, if the data is resident, all its rows.
	variables []compute.Tensor
	resident  bool
	images    []images // of each column, if there are symmetries
	// indices, "nb", holds each sample's row, and then which of each column's images it is seen as.
	indices       compute.Tensor
	indicesOnHost []float32

	rows    []int32
	fetched []float32 // their numbers, if they come from a spill
	staged  []float32 // a batch of one column
}

func newFeed(device compute.Device, data Data, batch int) *feed {
	f := &feed{device: device, columns: slices.Concat(data.Inputs, data.Outputs), batch: batch, resident: data.Resident}
	for c, column := range f.columns {
		rows := batch
		if f.resident {
			rows = len(column.Numbers) / column.Size()
		}
		f.variables = append(f.variables, compute.NewVariable(nn.BatchOf(column.Quantity, rows)))
		if data.Symmetries != nil {
			f.images = append(f.images, newImages(column, data.Symmetries, c))
		}
	}
	f.indices = compute.NewVariable(compute.Dims("nb", 1+len(f.images), batch))
	f.indicesOnHost = make([]float32, f.indices.Len())
	return f
}

// record returns the batch of each column.
func (f *feed) record(g *compute.Graph) []compute.Tensor {
	batches := slices.Clone(f.variables)
	if f.resident {
		for c, column := range f.columns {
			batches[c] = compute.NewTemporary(nn.BatchOf(column.Quantity, f.batch))
			g.Lookup(batches[c], f.variables[c].Rename("b", "r"), f.indices.At('n', 0))
		}
	}
	return batches
}

// recordImages is record with each sample under the symmetry that [feed.drawSymmetries] gave it.
func (f *feed) recordImages(g *compute.Graph) []compute.Tensor {
	batches := f.record(g)
	for c, images := range f.images {
		batches[c] = images.record(g, batches[c], f.indices.At('n', 1+c))
	}
	return batches
}

// begin moves resident data to the device.
func (f *feed) begin() {
	if f.resident {
		for c, column := range f.columns {
			f.device.Write(f.variables[c], column.Numbers)
		}
	}
}

// take makes rows the ones to load. The stream is nil if they are in memory.
func (f *feed) take(ctx context.Context, from stream, rows, upcoming []int32) (err error) {
	f.rows = rows
	if from != nil {
		f.fetched, err = from.fetch(ctx, rows, upcoming)
	}
	return err
}

// drawSymmetries chooses a random one for each sample.
func (f *feed) drawSymmetries(rng *rand.Rand) {
	if f.images == nil {
		return
	}
	for i := range f.rows {
		symmetry := rng.IntN(len(f.images[0].of))
		for c, images := range f.images {
			f.indicesOnHost[(1+c)*f.batch+i] = float32(images.of[symmetry])
		}
	}
}

// load makes the rows the first samples of the batch.
func (f *feed) load() {
	for i, row := range f.rows {
		f.indicesOnHost[i] = float32(row)
	}
	if f.resident || f.images != nil {
		f.device.Write(f.indices, f.indicesOnHost)
	}
	if f.resident {
		return
	}
	for c := range f.columns {
		size := f.columns[c].Size()
		f.staged = lists.Resized(f.staged, f.batch*size)
		for i := range f.rows {
			copy(f.staged[i*size:], f.numbers(c, i))
		}
		clear(f.staged[len(f.rows)*size:])
		f.device.Write(f.variables[c], f.staged)
	}
}

func (f *feed) numbers(column, sample int) []float32 {
	c := &f.columns[column]
	size := c.Size()
	if c.Numbers != nil {
		return c.Numbers[int(f.rows[sample])*size:][:size]
	}
	return f.fetched[len(f.fetched)/len(f.rows)*sample+c.Start:][:size]
}
