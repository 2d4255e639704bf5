package train

import (
	"math/rand/v2"

	"fnmflow/quantity"
)

// A Column holds the samples of one quantity, as its scaling encodes them.
type Column struct {
	quantity.Quantity
	Scaling
	// Numbers has them all, unless the data has a Spill. They then lie in each of its rows from Start on.
	Numbers []float32
	Start   int
	// Sizes, if set, has a number for each channel. One that is not 0 stands for the channel's values in the norm that
	// a relative loss divides by.
	Sizes []float64
	// Mask, if set, names an input of one channel on the same points. The loss multiplies the values by it.
	Mask string
}

// Data is what a network learns from. Training and Validation list rows of the columns.
type Data struct {
	Inputs, Outputs      []Column
	Spill                *Spill
	Training, Validation []int32
	// Resident keeps all rows on the device, which then picks its batches itself. There are at most [compute.MaxIndex].
	Resident bool
	// Symmetries is a [Group] on the inputs, then the outputs. Training sees each row under a new one of them each
	// time.
	Symmetries [][]quantity.Transform
}

// Samples returns the values of one of the columns in the first n training rows, or in all if there are fewer.
func (d Data) Samples(c Column, n int) (samples [][]float64, err error) {
	numbers := make([]float32, c.Size())
	for _, row := range d.Training[:min(n, len(d.Training))] {
		if d.Spill == nil {
			copy(numbers, c.Numbers[int(row)*len(numbers):])
		} else if err := d.Spill.ReadAt(numbers, int(row)*d.Spill.Width+c.Start); err != nil {
			return nil, err
		}
		sample := make([]float64, len(numbers))
		c.Decode(sample, numbers)
		samples = append(samples, sample)
	}
	return samples, nil
}

// A shuffler draws batches from rows, which it reorders in place each epoch. A batch that an epoch cannot fill takes
// rows from the next.
type shuffler struct {
	source *rand.PCG
	rng    *rand.Rand
	rows   []int32
	drawn  int64 // in this epoch, or 0 if it is over
}

func newShuffler(rows []int32, seed uint64) shuffler {
	source := rand.NewPCG(seed, 2)
	return shuffler{source: source, rng: rand.New(source), rows: rows}
}

func (s *shuffler) draw(batch []int32) {
	for i := range batch {
		if s.drawn == 0 {
			s.rng.Shuffle(len(s.rows), func(a, b int) { s.rows[a], s.rows[b] = s.rows[b], s.rows[a] })
		}
		batch[i] = s.rows[s.drawn]
		s.drawn = (s.drawn + 1) % int64(len(s.rows))
	}
}

// upcoming returns the rest of the epoch.
func (s *shuffler) upcoming() []int32 {
	if s.drawn == 0 {
		return nil
	}
	return s.rows[s.drawn:]
}
