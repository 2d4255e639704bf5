package train

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// dealNumbers is the size of a read or a write while dealing.
const dealNumbers = 1 << 13

// A dealer streams short rows. It cuts the announced order into windows, and in one pass through the spill deals each row
// to the pile of its window, further on in the file. A window is then a single read, so an epoch moves the rows three
// times, however many there are. A record in a pile is a row's number, as bits, and then its values.
type dealer struct {
	picker   *picker
	windowOf []uint16 // scratch space, for each row of the spill
	// The piles lie in the file from start on, and each has room for length records.
	start, length, piles int
	dealt                int // rows

	// records holds a pile or, while dealing, a buffer for each.
	records []float32
	window  int      // the one in records, or -1
	keys    []uint64 // row<<32 | place in the window
	ranks   []int32  // the record of each place
}

// windowLength returns the least multiple of batch whose records can buffer dealNumbers for every window of the rows.
func windowLength(rows, width, batch int) int {
	least := math.Sqrt(float64(rows) * math.Ceil(dealNumbers/float64(width+1)))
	return (int(least)/batch + 1) * batch
}

// dealerMemory returns the bytes of two dealers that share the rows. Their windows together are at most √2 times one for all.
func dealerMemory(rows, width, batch int) int {
	return 2*rows + (3*windowLength(rows, width, batch)/2+2*batch)*(4*(width+1)+8+4) + 4*dealNumbers
}

func newDealer(p *picker, windowOf []uint16, rows, batch, start int) *dealer {
	length := windowLength(rows, p.Width, batch)
	return &dealer{
		picker: p, windowOf: windowOf, start: start, length: length, piles: rows/length + 1, window: -1,
		records: make([]float32, length*(p.Width+1)), keys: make([]uint64, 0, length), ranks: make([]int32, 0, length),
	}
}

func (d *dealer) pileStart(window int) int { return d.start + window*len(d.records) }
func (d *dealer) end() int                 { return d.pileStart(d.piles) }

func (d *dealer) fetch(ctx context.Context, batch, upcoming []int32) ([]float32, error) {
	position := d.dealt - len(upcoming) - len(batch) // in what was dealt, if the batch is a part of it
	if position >= 0 && position%d.length == 0 {
		if err := d.load(position/d.length, batch, upcoming); err != nil {
			return nil, err
		}
	}
	if position >= 0 && position/d.length == d.window && d.gather(batch, position%d.length) {
		return d.picker.numbers[:len(batch)*d.picker.Width], nil
	}
	// Validation announces the same rows each time, so piles of the right size get their chance.
	if len(upcoming) > 0 && len(upcoming) != d.dealt {
		if err := d.deal(ctx, upcoming); err != nil {
			return nil, err
		}
	}
	return d.picker.fetch(ctx, batch, nil)
}

// load reads the pile of a window, taking it to hold the batch and the first of the upcoming rows.
func (d *dealer) load(window int, batch, upcoming []int32) error {
	d.keys = d.keys[:0]
	for _, rows := range [][]int32{batch, upcoming[:min(len(upcoming), d.length-len(batch))]} {
		for _, row := range rows {
			d.keys = append(d.keys, uint64(row)<<32|uint64(len(d.keys)))
		}
	}
	slices.Sort(d.keys)
	d.ranks, d.window = d.ranks[:len(d.keys)], window
	for rank, key := range d.keys {
		d.ranks[uint32(key)] = int32(rank)
	}
	d.picker.Prefetch(d.pileStart(window+1), len(d.records))
	return d.picker.ReadAt(d.records[:len(d.keys)*(d.picker.Width+1)], d.pileStart(window))
}

// gather copies the batch from a place in the window to the picker's numbers, and reports whether it was there.
func (d *dealer) gather(batch []int32, place int) bool {
	width := d.picker.Width
	if place+len(batch) > len(d.ranks) {
		return false
	}
	for i, row := range batch {
		record := d.records[int(d.ranks[place+i])*(width+1):][:width+1]
		if math.Float32bits(record[0]) != uint32(row) {
			return false
		}
		copy(d.picker.numbers[i*width:], record[1:])
	}
	return true
}

// deal writes the piles of the order. Each holds its rows as the spill does, in ascending order.
func (d *dealer) deal(ctx context.Context, order []int32) error {
	clear(d.windowOf) // which counts from 1
	for place, row := range order {
		d.windowOf[row] = uint16(place/d.length + 1)
	}
	d.dealt, d.window = 0, -1
	width := d.picker.Width
	room := d.length / d.piles * (width + 1)
	buffers, written := make([][]float32, d.piles), make([]int, d.piles)
	for w := range buffers {
		buffers[w] = d.records[w*room : w*room : (w+1)*room]
	}
	flush := func(w int) error {
		err := d.picker.WriteAt(buffers[w], d.pileStart(w)+written[w])
		buffers[w], written[w] = buffers[w][:0], written[w]+len(buffers[w])
		return err
	}
	block := make([]float32, dealNumbers/width*width)
	for first := 0; first < len(d.windowOf); first += len(block) / width {
		windows := d.windowOf[first:min(first+len(block)/width, len(d.windowOf))]
		if err := cmp.Or(ctx.Err(), d.picker.ReadAt(block[:len(windows)*width], first*width)); err != nil {
			return err
		}
		for i, window := range windows {
			w := int(window) - 1
			if w < 0 {
				continue
			}
			buffers[w] = append(append(buffers[w], math.Float32frombits(uint32(first+i))), block[i*width:][:width]...)
			if len(buffers[w]) == room {
				if err := flush(w); err != nil {
					return err
				}
			}
		}
	}
	for w := range buffers {
		if err := flush(w); err != nil {
			return err
		}
	}
	d.dealt = len(order)
	return nil
}
