package external

import (
	"fmt"

	"github.com/zeebo/xxh3"
)

// Signature tells the runs of this solver from those of others, given the Identity of its runs. It adds where the
// outputs are read from, and so only the time limit, the observables and the outputs' shapes are left out.
func (s *Solver) Signature(identity string) string {
	hash := xxh3.HashString(identity)
	for _, o := range s.outputs {
		hash += xxh3.HashString(fmt.Sprintf("%q %q %q", o.Name, o.file, o.place()))
	}
	return fmt.Sprintf("the solver file with signature %016x", hash)
}

// reading returns a hash of all that decides whether a simulation's results can be read.
func (s *Solver) reading(extraction uint64) string {
	text := fmt.Append(nil, extraction)
	for _, o := range s.outputs {
		text = fmt.Appendf(text, " %v %q %q %v", o.Quantity, o.file, o.place(), o.missing)
		for d, axis := range o.Axes {
			if d < len(o.along) || o.IsOnMesh() {
				text = fmt.Append(text, axis.Start(), axis.Length())
			}
		}
	}
	return fmt.Sprintf("%016x", xxh3.Hash(text))
}
