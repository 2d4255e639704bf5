package train

import (
	"context"

	"fnmflow/internal/durable"
)

// A Spill holds rows on disk, one after another, each with the numbers of all columns.
type Spill struct {
	*durable.Scratch
	Width int // numbers in a row
}

// A stream gives whatever rows of a spill it is asked for, and is fast if they are those announced.
type stream interface {
	// fetch returns the numbers of the batch's rows, valid until the next call. The rows in upcoming all differ, and
	// are likely to follow.
	fetch(ctx context.Context, batch, upcoming []int32) ([]float32, error)
}

// shortRow is the width below which a row is too little to ask a disk for.
const shortRow = 512

// SpillMemory returns the bytes that training on a Spill needs, for so many rows of width numbers.
func SpillMemory(rows, width, batch int) int {
	batches := 2 * 4 * batch * width
	if width >= shortRow {
		return batches
	}
	return batches + dealerMemory(rows, width, batch)
}

// newStreams returns the streams for so many training and validation rows, which are all that the spill has.
func (s *Spill) newStreams(batch, training, validation int) (stream, stream) {
	if s.Width >= shortRow {
		return newPicker(s, batch), newPicker(s, batch)
	}
	windowOf := make([]uint16, training+validation)
	first := newDealer(newPicker(s, batch), windowOf, training, batch, len(windowOf)*s.Width)
	return first, newDealer(newPicker(s, batch), windowOf, validation, batch, first.end())
}

// A picker reads each row by itself, and keeps the disk busy with the next ones.
type picker struct {
	*Spill
	numbers           []float32
	ahead, prefetched int // upcoming rows
}

func newPicker(s *Spill, batch int) *picker {
	const aheadNumbers = 1 << 18
	return &picker{Spill: s, numbers: make([]float32, batch*s.Width), ahead: max(batch, aheadNumbers/s.Width)}
}

func (p *picker) fetch(_ context.Context, batch, upcoming []int32) ([]float32, error) {
	for p.prefetched = max(p.prefetched-len(batch), 0); p.prefetched < min(p.ahead, len(upcoming)); p.prefetched++ {
		p.Prefetch(int(upcoming[p.prefetched])*p.Width, p.Width)
	}
	for i, row := range batch {
		if err := p.ReadAt(p.numbers[i*p.Width:][:p.Width], int(row)*p.Width); err != nil {
			return nil, err
		}
	}
	return p.numbers[:len(batch)*p.Width], nil
}
