package cpu

import (
	"fmt"
	"slices"

	"fnmflow/internal/compute"
)

// Freeze promises that the variable t keeps its values from now on. A program that needs it in another layout, as a
// gradient needs a matrix transposed, then copies it once and not in every run. For one sample that copy costs more than
// the product.
func (d *Device[T]) Freeze(t compute.Tensor) { d.frozen[t.Buffer] = map[string][]T{} }

// copyFrozen carries out the sweeps' copies of frozen variables, unless an earlier program has, and returns the rest.
func (d *Device[T]) copyFrozen(sweeps []*sweep) []*sweep {
	return slices.DeleteFunc(sweeps, func(s *sweep) bool {
		s.steps = slices.DeleteFunc(s.steps, func(st step) bool {
			dst, source := st.Operands[compute.Dst], st.Operands[compute.A]
			copies := d.frozen[source.Buffer]
			if st.Kind != compute.Copy || copies == nil {
				return false
			}
			layout := fmt.Sprint(dst.Shape, source.Offset, source.Shape)
			dst.Buffer.Lifetime, d.variables[dst.Buffer] = compute.Variable, copies[layout]
			if copies[layout] == nil {
				d.compile([]*sweep{newSweep(compute.Sweep{Ops: []compute.Op{st.Op}})}).Run()
				copies[layout] = d.variables[dst.Buffer]
			}
			return true
		})
		return len(s.steps) == 0
	})
}
