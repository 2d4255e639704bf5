package gpu

import (
	"iter"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// A schedule says how threads share a kernel's contractions. It follows from the shapes and the target alone, never
// from a timing, so the order of every sum is the same in each run.
type schedule struct {
	// parts is the number of pieces into which a long sum is cut. A second kernel then adds them up.
	parts int
	// lanes is the number of threads that share a sum in a strip, and 0 for a tiled kernel.
	lanes  int
	tiling tiling
	cost   float64 // estimated microseconds
}

// mostShared is the bytes of shared memory that a CUDA block can declare.
const mostShared = 48 << 10

// A target is what planning needs to know of a device.
type target struct {
	sharedFloats int // of a block
}

// scheduled returns the kernel with its best schedule: one kernel, or two if its sum is cut into parts.
func (t target) scheduled(k *kernel) []*kernel { return t.with(k, t.bestSchedule(k)) }

func (t target) with(k *kernel, s schedule) []*kernel {
	k = k.clone()
	k.schedule = s
	if s.parts == 1 {
		return []*kernel{k}
	}
	partial, total := k.inParts()
	total.schedule = cheapest(total.stripSchedules(1))
	return []*kernel{partial, total}
}

func (t target) bestSchedule(k *kernel) schedule {
	if len(k.contractions()) == 0 {
		return schedule{parts: 1, lanes: 1}
	}
	return cheapest(t.schedules(k))
}

func cheapest(schedules iter.Seq[schedule]) (best schedule) {
	for s := range schedules {
		if best.parts == 0 || s.cost < best.cost {
			best = s
		}
	}
	return best
}

// schedules yields every schedule worth a thought, with its cost.
func (t target) schedules(k *kernel) iter.Seq[schedule] {
	const leastTerms, mostParts, mostPartials = 32, 1024, 4 << 20
	sums := k.contractions()
	return func(yield func(schedule) bool) {
		for parts := 1; parts <= mostParts; parts *= 2 {
			summing, adding := k, 0.0
			if parts > 1 {
				if len(sums) > 1 || sums[0].sums.Len() < parts*leastTerms || parts*k.elements() > mostPartials {
					return
				}
				cut := k.clone()
				cut.parts = parts
				partial, total := cut.inParts()
				summing, adding = partial, cheapest(total.stripSchedules(1)).cost
			}
			for _, kind := range []iter.Seq[schedule]{summing.stripSchedules(parts), t.tiledSchedules(summing, parts)} {
				for s := range kind {
					s.cost += adding
					if !yield(s) {
						return
					}
				}
			}
		}
	}
}

func (k *kernel) stripSchedules(parts int) iter.Seq[schedule] {
	terms := 1
	for _, s := range k.contractions() {
		terms = max(terms, plan.CeilDiv(s.sums.Len(), parts))
	}
	return func(yield func(schedule) bool) {
		for lanes := 1; lanes <= min(terms, stripThreads); lanes *= 2 {
			if !yield(schedule{parts: parts, lanes: lanes, cost: newStrip(k, lanes, parts).effort().cost()}) {
				return
			}
		}
	}
}

func (t target) tiledSchedules(k *kernel, parts int) iter.Seq[schedule] {
	return func(yield func(schedule) bool) {
		for _, transposed := range []bool{false, true} {
			m := k.matrices(transposed)
			for tiling := range tilings(m, plan.CeilDiv(m.sums[0].sums.Len(), parts)) {
				tiling.Transposed = transposed
				d := newTiled(k, m, tiling, parts)
				if d.Shared > t.sharedFloats {
					continue
				}
				if !yield(schedule{parts: parts, tiling: tiling, cost: d.effort().cost()}) {
					return
				}
			}
		}
	}
}

// tilings yields those whose warps all have work, and whose fragments fit in registers.
func tilings(m matrices, terms int) iter.Seq[tiling] {
	const mostFragments = 16
	warps := [][2]int{{1, 2}, {2, 1}, {1, 4}, {2, 2}, {4, 1}, {1, 8}, {2, 4}, {4, 2}, {8, 1}, {1, 3}, {3, 1}, {1, 1}}
	steps := [][2]int{{64, 2}, {32, 3}, {32, 2}, {16, 3}}
	if terms <= 16 {
		steps = steps[2:3]
	}
	rows, columns := plan.CeilDiv(m.Rows, fragmentRows), plan.CeilDiv(m.Columns, fragmentColumns)
	return func(yield func(tiling) bool) {
		for _, w := range warps {
			for _, down := range []int{1, 2, 3, 4} {
				for _, across := range []int{1, 2, 3, 4, 5, 6, 8} {
					idle := (w[0]-1)*down >= rows || (w[1]-1)*across >= columns || down > rows || across > columns
					if idle || down*across > mostFragments {
						continue
					}
					t := tiling{WarpsDown: w[0], WarpsAcross: w[1], Down: down, Across: across}
					for _, s := range steps {
						t.Depth, t.Stages = s[0], s[1]
						if !yield(t) {
							return
						}
					}
				}
			}
		}
	}
}

// inParts returns the kernel that computes each part of k's contraction, and the one that does the rest of k's work.
func (k *kernel) inParts() (partial, total *kernel) {
	at := slices.IndexFunc(k.statements, statement.isContraction)
	parts := compute.NewTemporary(compute.Dims("pe", k.parts, k.elements()))

	summing := k.clone().statements[at]
	summing.Operands[compute.Dst], summing.Operands[compute.C] = parts, compute.Tensor{}
	total = k.clone()
	total.schedule = schedule{}
	adding := &total.statements[at]
	adding.Operands[compute.A], adding.Operands[compute.B] = compute.One, parts
	adding.sums = plan.Nest{{Size: k.parts, Stride: plan.Offsets{compute.B: k.elements()}}}
	for axis := range k.sizes {
		stride := product(k.sizes[axis+1:])
		summing.loops[axis].Stride[compute.Dst] = stride
		adding.loops[axis].Stride[compute.A], adding.loops[axis].Stride[compute.B] = 0, stride
	}
	overParts := plan.Loop{Size: k.parts, Stride: plan.Offsets{compute.Dst: k.elements()}}
	summing.loops = slices.Insert(summing.loops, 0, overParts)
	sizes := slices.Concat([]int{k.parts}, k.sizes)
	return &kernel{sizes: sizes, statements: []statement{summing}, schedule: k.schedule}, total
}
