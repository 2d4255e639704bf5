package artifacts

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxShards bounds the number of shards of a data set.
const MaxShards = 1 << 20

// A Shard is one of Count runs of consecutive rows, whose lengths differ by one at most. Index counts from 1.
// The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// WholeRows is the number of rows of all the shards together.
	WholeRows int `json:"whole_rows"`
}

// ParseShard reads "i/n".
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count || count > MaxShards {
		return Shard{}, fmt.Errorf("it must be i/n, such as 2/8, with i from 1 to n and n up to %d", MaxShards)
	}
	return Shard{Index: index, Count: count}, nil
}

// String returns "i/n".
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// IsWhole reports whether the shard has no siblings.
func (s Shard) IsWhole() bool { return s.Count <= 1 }

// Range returns the positions, from first up to end, of the shard's rows among that many.
func (s Shard) Range(rows int) (first, end int) {
	if s.IsWhole() {
		return 0, rows
	}
	return (s.Index - 1) * rows / s.Count, s.Index * rows / s.Count
}

// SetShard marks the data set as a shard of that many rows, which Open refuses and MergeShards takes.
func (w *Writer) SetShard(shard Shard, wholeRows int) {
	if !shard.IsWhole() {
		shard.WholeRows = wholeRows
		w.encoder.metadata.Shard = shard
	}
}
