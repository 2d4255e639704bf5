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
	return batches + bucketMemory(rows, width, batch)
}

// newStreams returns the streams for so many training and validation rows, which are all that the spill has.
func (s *Spill) newStreams(batch, training, validation int) (stream, stream) {
	if s.Width >= shortRow {
		return newRowStream(s, batch), newRowStream(s, batch)
	}
	bucketOf := make([]uint16, training+validation)
	first := newBucketStream(s, bucketOf, training, batch, len(bucketOf)*s.Width)
	return first, newBucketStream(s, bucketOf, validation, batch, first.end())
}

// A rowStream reads each row by itself, and keeps the disk busy with the next ones.
type rowStream struct {
	*Spill
	numbers           []float32
	ahead, prefetched int // upcoming rows
}

func newRowStream(s *Spill, batch int) *rowStream {
	const aheadNumbers = 1 << 18
	return &rowStream{Spill: s, numbers: make([]float32, batch*s.Width), ahead: max(batch, aheadNumbers/s.Width)}
}

func (s *rowStream) fetch(_ context.Context, batch, upcoming []int32) ([]float32, error) {
	s.prefetched = max(s.prefetched-len(batch), 0)
	for ; s.prefetched < min(s.ahead, len(upcoming)); s.prefetched++ {
		s.Prefetch(int(upcoming[s.prefetched])*s.Width, s.Width)
	}
	for i, row := range batch {
		if err := s.ReadAt(s.numbers[i*s.Width:][:s.Width], int(row)*s.Width); err != nil {
			return nil, err
		}
	}
	return s.numbers[:len(batch)*s.Width], nil
}
