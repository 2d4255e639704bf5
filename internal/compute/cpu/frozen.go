package cpu

import (
	"fmt"
	"slices"

	"fnmflow/internal/compute"
)

// A frozenCopy names a frozen variable in another layout, as a gradient needs a matrix transposed. It is made once and
// not in every run: for one sample, that copy costs more than the product.
type frozenCopy struct {
	source *compute.Buffer
	layout string
}

// copyFrozen carries out the sweeps' copies of frozen variables, unless an earlier program has, and returns the rest.
func (d *Device[T]) copyFrozen(sweeps []*sweep) []*sweep {
	return slices.DeleteFunc(sweeps, func(s *sweep) bool {
		s.steps = slices.DeleteFunc(s.steps, func(st step) bool {
			dst, source := st.Operands[compute.Dst], st.Operands[compute.A]
			if st.Kind != compute.Copy || !source.Buffer.Frozen {
				return false
			}
			key := frozenCopy{source.Buffer, fmt.Sprint(dst.Shape, source.Offset, source.Shape)}
			dst.Buffer.Lifetime = compute.Variable
			d.variables[dst.Buffer] = d.frozen[key]
			if d.frozen[key] == nil {
				d.compile([]*sweep{newSweep(compute.Sweep{Ops: []compute.Op{st.Op}})}).Run()
				d.frozen[key] = d.variables[dst.Buffer]
			}
			return true
		})
		return len(s.steps) == 0
	})
}
