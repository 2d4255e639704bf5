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

// place returns the key, if there is one, and the columns.
func (o output) place() []string {
	if o.key == "" {
		return o.columns
	}
	return append([]string{o.key}, o.columns...)
}
