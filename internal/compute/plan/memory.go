package plan

import "slices"

// A Placement is where a temporary of Size elements lives from the time First to the time Last.
type Placement struct {
	Size, Offset int
	First, Last  int
}

// Place gives each placement, the largest first, the lowest multiple of align that is free while it lives.
// It returns the total size.
func Place(placements []*Placement, align int) (total int) {
	slices.SortStableFunc(placements, func(a, b *Placement) int { return b.Size - a.Size })
	var placed []*Placement // by offset
	for _, p := range placements {
		for _, other := range placed {
			if other.First <= p.Last && p.First <= other.Last && other.Offset < p.Offset+p.Size {
				p.Offset = max(p.Offset, RoundUp(other.Offset+other.Size, align))
			}
		}
		at, _ := slices.BinarySearchFunc(placed, p, func(a, b *Placement) int { return a.Offset - b.Offset })
		placed = slices.Insert(placed, at, p)
		total = max(total, p.Offset+p.Size)
	}
	return total
}
