package cpu

import (
	"iter"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// An access is the use of a tensor by a step.
type access struct {
	*compute.Tensor
	step   int
	writes bool
}

func (s *sweep) accesses() iter.Seq[access] {
	return func(yield func(access) bool) {
		for i := range s.steps {
			st := &s.steps[i]
			for position := range st.Operands {
				if t := &st.Operands[position]; t.Exists() && !yield(access{t, i, st.Writes(position)}) {
					return
				}
			}
		}
	}
}

// groupIntoPhases puts neighbouring sweeps that do not depend on each other into one phase.
func groupIntoPhases(sweeps []*sweep) [][]*sweep {
	var phases [][]*sweep
	var written map[*compute.Buffer]bool // has every buffer of the current phase
	for _, s := range sweeps {
		depends := len(phases) == 0
		for a := range s.accesses() {
			wasWritten, used := written[a.Buffer]
			depends = depends || used && (wasWritten || a.writes)
		}
		if depends {
			phases = append(phases, nil)
			written = map[*compute.Buffer]bool{}
		}
		for a := range s.accesses() {
			written[a.Buffer] = written[a.Buffer] || a.writes
		}
		phases[len(phases)-1] = append(phases[len(phases)-1], s)
	}
	return phases
}

// A placement is where a temporary lives: in the arena or, if it never leaves a block, in each thread's scratch.
type placement struct {
	plan.Placement // its times are phases in the arena, and steps in scratch
	scratch        bool
}

// A memoryPlan places every temporary, so that those that are never alive together share memory.
type memoryPlan struct {
	places         map[*compute.Buffer]*placement
	arena, scratch int // elements
}

// planMemory places the temporaries, and changes the views of those in scratch to views of one block.
func planMemory(phases [][]*sweep) memoryPlan {
	const align = cacheLine / 4
	m := memoryPlan{places: map[*compute.Buffer]*placement{}}
	owner := map[*compute.Buffer]*sweep{} // nil once a buffer is known to need the arena
	var all []*placement
	for i, sweeps := range phases {
		for _, s := range sweeps {
			for a := range s.accesses() {
				if a.Buffer.Lifetime != compute.Temporary {
					continue
				}
				if m.places[a.Buffer] == nil {
					m.places[a.Buffer] = &placement{Placement: plan.Placement{Size: a.Buffer.Shape.Len(), First: i}}
					owner[a.Buffer] = s
					all = append(all, m.places[a.Buffer])
				}
				m.places[a.Buffer].Last = i
				if owner[a.Buffer] != s || !s.staysInBlock(*a.Tensor) {
					owner[a.Buffer] = nil
				}
			}
		}
	}
	for _, s := range slices.Concat(phases...) {
		var local []*plan.Placement
		for a := range s.accesses() {
			if owner[a.Buffer] != s {
				continue
			}
			p := m.places[a.Buffer]
			size := s.shrinkToBlock(a.Tensor)
			if !p.scratch {
				*p = placement{Placement: plan.Placement{Size: size, First: a.step}, scratch: true}
				local = append(local, &p.Placement)
			}
			p.Last = a.step
		}
		m.scratch = max(m.scratch, plan.Place(local, align))
	}
	var shared []*plan.Placement
	for _, p := range all {
		if !p.scratch {
			shared = append(shared, &p.Placement)
		}
	}
	m.arena = plan.Place(shared, align)
	return m
}

// staysInBlock reports whether t runs along the sweep's labels exactly as its buffer does.
func (s *sweep) staysInBlock(t compute.Tensor) bool {
	for _, p := range s.splits {
		if p.label == 0 {
			continue
		}
		d := t.Buffer.Shape.Dim(p.label)
		if d.Size == 0 || t.Dim(p.label).Stride != d.Stride || t.Offset%(d.Stride*d.Size) >= d.Stride {
			return false
		}
	}
	return true
}

// shrinkToBlock changes t to the view that it would be if its buffer held one block, and returns that buffer's size.
func (s *sweep) shrinkToBlock(t *compute.Tensor) int {
	size := t.Buffer.Shape.Len()
	t.Shape = slices.Clone(t.Shape)
	for _, d := range t.Buffer.Shape {
		i := slices.IndexFunc(s.splits[:], func(p split) bool { return p.label == d.Label })
		if i < 0 {
			continue
		}
		shrink := func(x int) int {
			whole := d.Stride * d.Size
			return x/whole*d.Stride*min(d.Size, s.splits[i].blockLength) + x%whole
		}
		size, t.Offset = shrink(size), shrink(t.Offset)
		for j := range t.Shape {
			t.Shape[j].Stride = shrink(t.Shape[j].Stride)
		}
	}
	return size
}
