package cpu

import (
	"slices"

	"fnmflow/internal/compute"
)

// Need estimates the bytes that the graphs and their programs take, if compiled in this order. It allocates nothing.
func (d *Device[T]) Need(graphs ...*compute.Graph) (bytes int) {
	const stepBytes = 8 << 10 // the kernel calls of a typical step
	add := func(elements int) {
		bytes += elements * d.kernels.Bytes
		if elements*d.kernels.Bytes >= hugePage/2 {
			bytes += 2 * hugePage // alignment, at worst
		}
	}
	counted, arena := map[*compute.Buffer]bool{}, 0
	for _, g := range graphs {
		phases := groupIntoPhases(sweepsOf(g))
		for _, s := range slices.Concat(phases...) {
			bytes += len(s.steps) * stepBytes
			for a := range s.accesses() {
				if b := a.Buffer; !counted[b] && b.Lifetime != compute.Temporary {
					counted[b] = true
					bytes += 8 * len(b.Values)
					add(b.Shape.Len())
				}
			}
		}
		plan := planMemory(phases)
		if plan.arena > arena {
			arena = plan.arena
			add(arena)
		}
		for range d.pool.threads {
			add(plan.scratch)
		}
	}
	return bytes
}
