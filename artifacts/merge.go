package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A shardFile is what the footer of a shard says.
type shardFile struct {
	path string
	Shard
}

// MergeShards starts at out the data set that an unsharded job would have written, from all its shards in any order.
// The caller must Commit or Discard it. One shard is open at a time. advance gets 1 after each.
func MergeShards(ctx context.Context, out string, paths []string, advance func(int)) (*Writer, error) {
	shards, header, err := orderShards(paths)
	if err != nil {
		return nil, err
	}
	whole := header
	whole.Details = nil // those of a shard are for the merge
	w, err := Create(out, whole)
	if err != nil {
		return nil, err
	}
	for _, shard := range shards {
		if err := w.appendShard(ctx, shard, header); err != nil {
			w.Discard()
			return nil, err
		}
		advance(1)
	}
	return w, nil
}

// orderShards checks that paths are the shards of one job, each once, and returns them in order with their header.
func orderShards(paths []string) (shards []shardFile, header Header, err error) {
	for i, path := range paths {
		d, err := OpenShard(path)
		if err != nil {
			return nil, header, err
		}
		d.Close()
		if d.Version == 0 || d.Shard.IsWhole() && len(paths) > 1 {
			return nil, header, fmt.Errorf("%s: is no shard; a solver writes one when given --shard i/n", path)
		}
		shards = append(shards, shardFile{path, d.Shard})
		if i == 0 {
			header = d.Header
		}
		if difference := d.differenceFrom(header, shards[0].Shard); difference != "" {
			return nil, header, fmt.Errorf("%s: does not belong with %s: %s", path, paths[0], difference)
		}
	}
	slices.SortStableFunc(shards, func(a, b shardFile) int { return a.Index - b.Index })
	present := map[int]bool{}
	for i, s := range shards {
		if present[s.Index] {
			return nil, header, fmt.Errorf("%s: repeats shard %v, which is %s", s.path, s.Shard, shards[i-1].path)
		}
		present[s.Index] = true
	}
	return shards, header, checkComplete(present, shards[0].Count)
}

func checkComplete(present map[int]bool, count int) error {
	const mostNamed = 10
	var missing []string
	for i := 1; i <= count && len(missing) < mostNamed; i++ {
		if !present[i] {
			missing = append(missing, Shard{Index: i, Count: count}.String())
		}
	}
	if missing == nil {
		return nil
	}
	if more := count - len(present) - len(missing); more > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("missing shards: %s", strings.Join(missing, ", "))
}

// differenceFrom says why d is no sibling of the shard with that header, or returns "".
func (d *Dataset) differenceFrom(header Header, shard Shard) string {
	own, other := d.Provenance, header.Provenance
	if own.Stage != other.Stage {
		return fmt.Sprintf("it was made by %s, not %s", own.Stage, other.Stage)
	}
	if name := firstDifference(own.Settings, other.Settings); name != "" {
		return fmt.Sprintf("it was made with --%s %s, not %s", name, own.Settings[name], other.Settings[name])
	}
	input := cmp.Or(firstDifference(own.Inputs, other.Inputs), firstDifference(other.Inputs, own.Inputs))
	if input != "" {
		return fmt.Sprintf("it was made from another %q input", input)
	}
	if d.Shard.Count != shard.Count {
		return fmt.Sprintf("it is one of %d shards, not %d", d.Shard.Count, shard.Count)
	}
	if d.Shard.WholeRows != shard.WholeRows || !reflect.DeepEqual(d.Header, header) {
		return "it describes other rows or columns"
	}
	return ""
}

// firstDifference returns the first key of a whose value in b is another, or "".
func firstDifference(a, b map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if a[key] != b[key] {
			return key
		}
	}
	return ""
}

// appendShard copies the rows of a shard.
func (w *Writer) appendShard(ctx context.Context, shard shardFile, header Header) error {
	d, err := OpenShard(shard.path)
	if err != nil {
		return err
	}
	defer d.Close()
	if d.Shard != shard.Shard || d.differenceFrom(header, shard.Shard) != "" {
		return fmt.Errorf("%s: was replaced during the merge", shard.path)
	}
	return w.appendRows(ctx, d, d.Columns, nil, RowNames{})
}
