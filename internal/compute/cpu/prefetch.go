package cpu

import (
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// A stream is a tensor whose blocks follow each other in memory.
type stream struct {
	*operand
	bytes int // of a block
}

// planPrefetch lets the products of a block fetch the next block of its largest streams, one stream each.
// Otherwise a thread would wait for memory in the first step that meets a tensor, and leave memory idle in the others.
func planPrefetch(s *sweep, operands [][compute.Operands]operand, length [2]int, steps []blockStep) {
	streams := findStreams(s, operands, length)
	terms := func(st *blockStep) (n int) {
		for _, c := range st.calls {
			n += c.args.Tiles * c.args.Groups * c.args.Terms
		}
		return n
	}
	var longest []*blockStep
	for i := range steps {
		longest = append(longest, &steps[i])
	}
	slices.SortStableFunc(longest, func(a, b *blockStep) int { return terms(b) - terms(a) })
	for i, st := range longest[:min(len(longest), len(streams))] {
		if terms(st) == 0 {
			break
		}
		st.fetches = streams[i].operand
		from, stride := streams[i].bytes, min(cacheLine, plan.CeilDiv(streams[i].bytes, terms(st)))
		for j := range st.calls {
			args := &st.calls[j].args
			args.Fetch, args.FetchStep = from, stride
			from += stride * args.Tiles * args.Groups * args.Terms
		}
	}
}

// findStreams returns a sweep's streams, the largest first.
func findStreams(s *sweep, operands [][compute.Operands]operand, length [2]int) []stream {
	var streams []stream
	seen := map[*compute.Buffer]bool{}
	for i, st := range s.steps {
		for position, t := range st.Operands {
			o := &operands[i][position]
			if o.start == nil || seen[t.Buffer] || !s.hasAll(t.Shape) || len(t.Shape) == 0 {
				continue
			}
			seen[t.Buffer] = true
			order := outermostFirst(t.Shape)
			switch {
			case order[0].Label != s.splits[0].label:
			case length[1] == s.splits[1].size:
				streams = append(streams, stream{o, length[0] * o.indexStride[0]})
			case order[1].Label == s.splits[1].label:
				streams = append(streams, stream{o, length[1] * o.indexStride[1]})
			}
		}
	}
	slices.SortStableFunc(streams, func(a, b stream) int { return b.bytes - a.bytes })
	return streams
}
