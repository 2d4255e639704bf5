package train

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// blockNumbers is the size of a read or a write while partitioning.
const blockNumbers = 1 << 13

// A bucketStream reads short rows by an external bucket sort. It cuts the announced order into buckets, and in one pass
// through the spill copies each row to its bucket, further on in the file. A bucket is then a single read, so an epoch
// moves the rows three times, however many there are. That takes a tenth of the CPU time of a system call for each row.
//
// A record in a bucket is a row's number, as bits, and then its values. Records lie in the order of the spill.
type bucketStream struct {
	*rowStream // for the batches that no bucket holds
	// bucketOf is scratch space: for each row of the spill its bucket, from 1, or 0 for none.
	bucketOf []uint16
	// The buckets lie in the file from start on, and each has room for length records.
	start, length, buckets int
	partitioned            int // rows

	// records holds one bucket or, while partitioning, a buffer for each.
	records []float32
	loaded  int      // the bucket in records, or -1
	keys    []uint64 // row<<32 | place in that bucket's part of the order
	ranks   []int32  // the record of each place
}

// bucketLength returns the least multiple of batch whose records can buffer a block for every bucket of the rows.
func bucketLength(rows, width, batch int) int {
	blockRecords := math.Ceil(blockNumbers / float64(width+1))
	least := math.Sqrt(float64(rows) * blockRecords)
	return (int(least)/batch + 1) * batch
}

// bucketMemory returns the bytes of two streams that share the rows.
func bucketMemory(rows, width, batch int) int {
	records := 3*bucketLength(rows, width, batch)/2 + 2*batch // √a + √b ≤ √2·√(a+b)
	const keyBytes, rankBytes, bucketOfBytes = 8, 4, 2
	recordBytes := 4*(width+1) + keyBytes + rankBytes
	return bucketOfBytes*rows + records*recordBytes + 4*blockNumbers
}

func newBucketStream(spill *Spill, bucketOf []uint16, rows, batch, start int) *bucketStream {
	length := bucketLength(rows, spill.Width, batch)
	return &bucketStream{
		rowStream: newRowStream(spill, batch),
		bucketOf:  bucketOf,
		start:     start,
		length:    length,
		buckets:   rows/length + 1,
		records:   make([]float32, length*(spill.Width+1)),
		loaded:    -1,
		keys:      make([]uint64, 0, length),
		ranks:     make([]int32, 0, length),
	}
}

func (s *bucketStream) startOf(bucket int) int { return s.start + bucket*len(s.records) }
func (s *bucketStream) end() int               { return s.startOf(s.buckets) }

func (s *bucketStream) fetch(ctx context.Context, batch, upcoming []int32) ([]float32, error) {
	// The batch has this position in the partitioned order, if it is a part of it.
	if position := s.partitioned - len(upcoming) - len(batch); position >= 0 {
		bucket, place := position/s.length, position%s.length
		if place == 0 {
			if err := s.load(bucket, batch, upcoming); err != nil {
				return nil, err
			}
		}
		if bucket == s.loaded && s.gather(batch, place) {
			return s.numbers[:len(batch)*s.Width], nil
		}
	}
	// Validation announces the same rows each time, so buckets of the right size are tried again.
	if len(upcoming) > 0 && len(upcoming) != s.partitioned {
		if err := s.partition(ctx, upcoming); err != nil {
			return nil, err
		}
	}
	return s.rowStream.fetch(ctx, batch, nil)
}

// load reads a bucket, taking it to hold the batch and the first of the upcoming rows.
func (s *bucketStream) load(bucket int, batch, upcoming []int32) error {
	s.keys = s.keys[:0]
	for _, rows := range [][]int32{batch, upcoming[:min(len(upcoming), s.length-len(batch))]} {
		for _, row := range rows {
			s.keys = append(s.keys, uint64(row)<<32|uint64(len(s.keys)))
		}
	}
	slices.Sort(s.keys)
	s.ranks = s.ranks[:len(s.keys)]
	for rank, key := range s.keys {
		s.ranks[uint32(key)] = int32(rank)
	}
	s.loaded = bucket
	s.Prefetch(s.startOf(bucket+1), len(s.records))
	return s.ReadAt(s.records[:len(s.keys)*(s.Width+1)], s.startOf(bucket))
}

// gather copies the batch from a place in the loaded bucket to s.numbers, and reports whether it was there.
func (s *bucketStream) gather(batch []int32, place int) bool {
	if place+len(batch) > len(s.ranks) {
		return false
	}
	for i, row := range batch {
		record := s.records[int(s.ranks[place+i])*(s.Width+1):][:s.Width+1]
		if math.Float32bits(record[0]) != uint32(row) {
			return false
		}
		copy(s.numbers[i*s.Width:], record[1:])
	}
	return true
}

// partition writes the buckets of the order.
func (s *bucketStream) partition(ctx context.Context, order []int32) error {
	clear(s.bucketOf)
	for place, row := range order {
		s.bucketOf[row] = uint16(place/s.length + 1)
	}
	s.partitioned, s.loaded = 0, -1
	room := s.length / s.buckets * (s.Width + 1)
	buffers, written := make([][]float32, s.buckets), make([]int, s.buckets)
	for b := range buffers {
		buffers[b] = s.records[b*room : b*room : (b+1)*room]
	}
	flush := func(b int) error {
		err := s.WriteAt(buffers[b], s.startOf(b)+written[b])
		written[b] += len(buffers[b])
		buffers[b] = buffers[b][:0]
		return err
	}
	blockRows := blockNumbers / s.Width
	block := make([]float32, blockRows*s.Width)
	for first := 0; first < len(s.bucketOf); first += blockRows {
		buckets := s.bucketOf[first:min(first+blockRows, len(s.bucketOf))]
		if err := cmp.Or(ctx.Err(), s.ReadAt(block[:len(buckets)*s.Width], first*s.Width)); err != nil {
			return err
		}
		for i, bucket := range buckets {
			if bucket == 0 {
				continue
			}
			b := int(bucket) - 1
			buffers[b] = append(buffers[b], math.Float32frombits(uint32(first+i)))
			buffers[b] = append(buffers[b], block[i*s.Width:][:s.Width]...)
			if len(buffers[b]) < room {
				continue
			}
			if err := flush(b); err != nil {
				return err
			}
		}
	}
	for b := range buffers {
		if err := flush(b); err != nil {
			return err
		}
	}
	s.partitioned = len(order)
	return nil
}
