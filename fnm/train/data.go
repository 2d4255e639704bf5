package train

import (
	"math/rand/v2"
	"slices"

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

// Data is what a network learns from. Training and Validation list rows of the columns.
type Data struct {
	Inputs, Outputs      []Column
	Training, Validation []int
}

// A feed carries rows to the device, a batch at a time.
type feed struct {
	device          compute.Device
	columns         []Column
	variables       []compute.Tensor // of the columns
	inputs, targets []compute.Tensor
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
func (f *feed) load(rows []int) {
	for i, column := range f.columns {
		size := column.Size()
		sample := compute.Tensor{Buffer: f.variables[i].Buffer, Shape: f.variables[i].Shape[1:]}
		for _, row := range rows {
			f.device.Write(sample, column.Numbers[row*size:][:size])
			sample.Offset += size
		}
	}
}

// A shuffler deals rows, in a new order each epoch. A batch that an epoch cannot fill takes rows from the next.
type shuffler struct {
	rng   *rand.Rand
	rows  []int
	dealt int
}

func (s *shuffler) deal(batch []int) {
	for i := range batch {
		if s.dealt%len(s.rows) == 0 {
			s.rng.Shuffle(len(s.rows), func(a, b int) { s.rows[a], s.rows[b] = s.rows[b], s.rows[a] })
		}
		batch[i] = s.rows[s.dealt%len(s.rows)]
		s.dealt++
	}
}
