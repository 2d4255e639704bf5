package train

import (
	"math/rand/v2"
	"slices"
	"sync"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A Column holds the samples of one quantity, as its scaling encodes them.
type Column struct {
	quantity.Quantity
	Scaling
	Numbers []float32
}

func (c Column) row(i int32) []float32 { return c.Numbers[int(i)*c.Size():][:c.Size()] }

// Data is what a network learns from. Training and Validation list rows of the columns.
type Data struct {
	Inputs, Outputs      []Column
	Training, Validation []int32
	// Symmetries is a [Group] on the inputs, then the outputs. Training sees each row under a new one of them each time.
	Symmetries [][]quantity.Transform
}

// A feed carries rows to the device, a batch at a time.
type feed struct {
	device          compute.Device
	columns         []Column
	variables       []compute.Tensor // of the columns
	inputs, targets []compute.Tensor
	images          []image
}

func newFeed(device compute.Device, data Data, batch int) *feed {
	f := &feed{device: device, columns: slices.Concat(data.Inputs, data.Outputs)}
	for _, column := range f.columns {
		f.variables = append(f.variables, compute.NewVariable(nn.BatchOf(column.Quantity, batch)))
	}
	f.inputs, f.targets = f.variables[:len(data.Inputs)], f.variables[len(data.Inputs):]
	return f
}

// load writes rows to the first samples of the batch.
func (f *feed) load(rows []int32) {
	for c, column := range f.columns {
		for i, row := range rows {
			f.write(c, i, column.row(row))
		}
	}
}

// loadImages writes the image of each row under a random symmetry.
func (f *feed) loadImages(rows []int32, symmetries [][]quantity.Transform, rng *rand.Rand) {
	if f.images == nil {
		f.images = make([]image, len(rows))
	}
	var all sync.WaitGroup
	for i, row := range rows {
		symmetry := symmetries[rng.IntN(len(symmetries))]
		all.Go(func() { f.images[i].make(f.columns, row, symmetry) })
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

func (m *image) make(columns []Column, row int32, symmetry []quantity.Transform) {
	for c, column := range columns {
		size := column.Size()
		if c == len(m.numbers) {
			m.numbers = append(m.numbers, make([]float32, size))
		}
		m.before, m.after = slices.Grow(m.before[:0], size)[:size], slices.Grow(m.after[:0], size)[:size]
		column.Decode(m.before, column.row(row))
		symmetry[c].Apply(m.after, m.before)
		column.Encode(m.numbers[c], m.after)
	}
}

// A shuffler deals rows, in a new order each epoch. A batch that an epoch cannot fill takes rows from the next.
type shuffler struct {
	rng   *rand.Rand
	rows  []int32
	dealt int
}

func (s *shuffler) deal(batch []int32) {
	for i := range batch {
		if s.dealt%len(s.rows) == 0 {
			s.rng.Shuffle(len(s.rows), func(a, b int) { s.rows[a], s.rows[b] = s.rows[b], s.rows[a] })
		}
		batch[i] = s.rows[s.dealt%len(s.rows)]
		s.dealt++
	}
}
