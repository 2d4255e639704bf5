package train

import (
	"context"
	"slices"
	"sync"

	"fnmflow/artifacts"
)

// A Spill holds rows on disk, one after another, each with the numbers of all columns.
type Spill struct {
	*artifacts.Scratch
	Width int // numbers in a row
	// Memory is the bytes that training may hold rows in. It takes at least [LeastSpillMemory].
	Memory int
}

const (
	// Training and validation each have two windows, and those of validation are half as long.
	windows = 3
	// slotBytes is what a window keeps for a row besides its numbers.
	slotBytes = 12
	// One read spans at most readNumbers, or one row. It reads through a gap of gapNumbers, which costs as much as a call.
	readNumbers, gapNumbers = 1 << 15, 1 << 11
)

// LeastSpillMemory returns the bytes that training on a Spill needs, for rows of width numbers.
func LeastSpillMemory(width, batch int) int {
	return (windows + 1) * (batch*(4*width+slotBytes) + 4*max(width, readNumbers))
}

// newStreams returns the streams for training and for validation. Long rows are read one by one, a batch ahead. Short ones
// are worth reading only with their neighbours, so their windows are as long as memory allows.
func (s *Spill) newStreams(batch, rows int) (training, validation *stream) {
	const leastWindows = 16 // in an epoch, whose first one cannot be read ahead
	batches := 1
	if s.Width < gapNumbers {
		spare := s.Memory - LeastSpillMemory(s.Width, batch)
		batches += min(spare/(windows*(4*s.Width+slotBytes)), rows/leastWindows) / batch
	}
	return &stream{s, batches * batch, &window{}, &window{}}, &stream{s, (batches + 1) / 2 * batch, &window{}, &window{}}
}

// A stream serves batches from one window while it reads the next. It is only a cache: it gives whatever rows it is
// asked for, and is fast if they are those announced.
type stream struct {
	*Spill
	length        int // of a window, in rows
	current, next *window
}

// A window holds some rows in the order of their use.
type window struct {
	rows    []int32
	numbers []float32
	used    int // rows

	reading sync.WaitGroup
	err     error
	keys    []uint64 // row<<32 | place in rows
	buffer  []float32
}

// fetch returns the numbers of the batch's rows, valid until the next call. The rows in upcoming are likely to follow.
func (s *stream) fetch(ctx context.Context, batch, upcoming []int32) ([]float32, error) {
	if !s.current.continuesWith(batch) {
		s.current, s.next = s.next, s.current
		if s.current.reading.Wait(); !s.current.continuesWith(batch) {
			s.start(ctx, s.current, batch, upcoming)
			s.current.reading.Wait()
		}
		if s.current.err != nil {
			return nil, s.current.err
		}
		s.start(ctx, s.next, nil, upcoming[min(len(upcoming), len(s.current.rows)-s.current.used-len(batch)):])
	}
	w := s.current
	w.used += len(batch)
	return w.numbers[(w.used-len(batch))*s.Width : w.used*s.Width], nil
}

// wait returns once the stream, which may be nil, has stopped reading.
func (s *stream) wait() {
	if s != nil {
		s.next.reading.Wait()
	}
}

func (w *window) continuesWith(batch []int32) bool {
	return w.err == nil && len(w.rows)-w.used >= len(batch) && slices.Equal(w.rows[w.used:][:len(batch)], batch)
}

// start begins to fill w with the first rows, and with as many more as fit.
func (s *stream) start(ctx context.Context, w *window, first, more []int32) {
	if w.numbers == nil {
		w.rows, w.keys = make([]int32, 0, s.length), make([]uint64, 0, s.length)
		w.numbers, w.buffer = make([]float32, s.length*s.Width), make([]float32, max(s.Width, readNumbers))
	}
	w.rows, w.used = append(append(w.rows[:0], first...), more[:min(len(more), s.length-len(first))]...), 0
	w.reading.Go(func() { w.err = w.read(ctx, s.Spill) })
}

// read goes through the file once, from front to back.
func (w *window) read(ctx context.Context, file *Spill) error {
	keys := w.keys[:0]
	for place, row := range w.rows {
		keys = append(keys, uint64(row)<<32|uint64(place))
	}
	slices.Sort(keys)
	offset := func(key uint64) int { return int(key>>32) * file.Width }
	for len(keys) > 0 && ctx.Err() == nil {
		first, end, n := offset(keys[0]), offset(keys[0])+file.Width, 1
		for ; n < len(keys) && offset(keys[n])-end <= gapNumbers && offset(keys[n])+file.Width-first <= len(w.buffer); n++ {
			end = offset(keys[n]) + file.Width
		}
		if err := file.ReadAt(w.buffer[:end-first], first); err != nil {
			return err
		}
		for _, key := range keys[:n] {
			copy(w.numbers[int(uint32(key))*file.Width:][:file.Width], w.buffer[offset(key)-first:])
		}
		keys = keys[n:]
	}
	return ctx.Err()
}
