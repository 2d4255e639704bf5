package cpu

import (
	"slices"
	"unsafe"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"
)

type program struct {
	pool   *pool
	phases []*phase
}

// Run implements [compute.Program].
func (p *program) Run() {
	for _, ph := range p.phases {
		p.pool.run(ph)
	}
}

// A lane is the task of one thread: some blocks of a sweep, in order.
type lane struct {
	operands [][compute.Operands]operand // of each step
	index    [2]int
	blocks   []block
	threads  []thread
}

// An operand says where a step finds a tensor. Strides are in bytes, for each split.
type operand struct {
	start                   unsafe.Pointer // nil for scratch
	offset                  int
	indexStride, laneStride [2]int
}

type block struct {
	origin [2]int
	steps  []blockStep // shared by the blocks of one kind
}

type blockStep struct {
	calls   []call
	fetches *operand // the tensor whose next block the calls prefetch, if any
}

type thread struct {
	scratch unsafe.Pointer
	bases   kernel.Bases
	_       [cacheLine]byte
}

func (l *lane) run(index int) {
	t := &l.threads[index]
	for _, b := range l.blocks {
		for i := range b.steps {
			step := &b.steps[i]
			if len(step.calls) == 0 {
				continue
			}
			for position := range compute.Operands {
				t.bases[position] = l.address(&l.operands[i][position], b.origin, t)
			}
			t.bases[kernel.Upcoming] = t.scratch
			if step.fetches != nil {
				t.bases[kernel.Upcoming] = l.address(step.fetches, b.origin, t)
			}
			for j := range step.calls {
				step.calls[j].kernel(&step.calls[j].args, &t.bases)
			}
		}
	}
}

func (l *lane) address(o *operand, origin [2]int, t *thread) unsafe.Pointer {
	if o.start == nil {
		return unsafe.Add(t.scratch, o.offset)
	}
	return unsafe.Add(o.start, o.offset+
		origin[0]*o.indexStride[0]+origin[1]*o.indexStride[1]+l.index[0]*o.laneStride[0]+l.index[1]*o.laneStride[1])
}

// A compiler holds the memory of the program being compiled.
type compiler[T kernel.Float] struct {
	*Device[T]
	plan        memoryPlan
	temporaries unsafe.Pointer
	constants   map[*compute.Buffer][]T
	threads     []thread
}

// Compile implements [compute.Device].
func (d *Device[T]) Compile(g *compute.Graph) (compute.Program, error) { return d.Program(g), nil }

// Program is Compile, which cannot fail on this device.
func (d *Device[T]) Program(g *compute.Graph) compute.Program {
	return d.compile(d.copyFrozen(sweepsOf(g)))
}

func sweepsOf(g *compute.Graph) (sweeps []*sweep) {
	for _, s := range g.Sweeps {
		sweeps = append(sweeps, expand(s)...)
	}
	return sweeps
}

func (d *Device[T]) compile(sweeps []*sweep) compute.Program {
	phases := groupIntoPhases(sweeps)
	c := compiler[T]{Device: d, plan: planMemory(phases), constants: map[*compute.Buffer][]T{}}
	c.temporaries = unsafe.Pointer(d.arenaOf(c.plan.arena))
	c.threads = make([]thread, d.pool.threads)
	for i := range c.threads {
		c.threads[i].scratch = address(d.allocate(c.plan.scratch))
		c.threads[i].bases[kernel.Zeros] = address(d.allocate(kernel.ZeroBytes / d.kernels.Bytes))
	}
	p := &program{pool: d.pool}
	for _, sweeps := range phases {
		ph := &phase{queues: make([]queue, d.pool.threads)}
		for i, s := range sweeps {
			lanes := c.lanes(s)
			for j, l := range lanes {
				owner := j * len(ph.queues) / len(lanes)
				if len(lanes) == 1 {
					owner = i % len(ph.queues)
				}
				ph.queues[owner].tasks = append(ph.queues[owner].tasks, l)
			}
			ph.tasks += len(lanes)
		}
		p.phases = append(p.phases, ph)
	}
	return p
}

func address[T any](memory []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(memory)) }

// A blockKind is all that the kernel calls of a block depend on.
type blockKind struct {
	length [2]int
	// first tells whether the block starts its lane. clip is its end, if some step stops before that.
	first [2]bool
	clip  int
}

func (c *compiler[T]) lanes(s *sweep) []*lane {
	operands := make([][compute.Operands]operand, len(s.steps))
	shortest := s.splits[1].size // of the steps, along the inner label
	for i, st := range s.steps {
		for position, t := range st.Operands {
			if t.Exists() {
				operands[i][position] = c.locate(t, s)
			}
		}
		for j, stride := range st.laneStride {
			operands[i][compute.Dst].laneStride[j] = stride * c.kernels.Bytes
		}
		if d := st.Domain().Dim(s.splits[1].label); d.Size > 0 {
			shortest = min(shortest, d.Size)
		}
	}
	steps := map[blockKind][]blockStep{}
	var lanes []*lane
	for index := range s.splits[0].lanes * s.splits[1].lanes {
		l := &lane{operands: operands, threads: c.threads}
		l.index = [2]int{index / s.splits[1].lanes, index % s.splits[1].lanes}
		for i, outer := range s.splits[0].blocks(l.index[0]) {
			for j, inner := range s.splits[1].blocks(l.index[1]) {
				kind := blockKind{
					length: [2]int{outer.hi - outer.lo, inner.hi - inner.lo},
					first:  [2]bool{i == 0, j == 0},
				}
				if inner.hi > shortest {
					kind.clip = inner.hi
				}
				if steps[kind] == nil {
					steps[kind] = c.lowerBlock(s, [2]interval{outer, inner}, kind.first)
					planPrefetch(s, operands, kind.length, steps[kind])
				}
				l.blocks = append(l.blocks, block{[2]int{outer.lo, inner.lo}, steps[kind]})
			}
		}
		lanes = append(lanes, l)
	}
	return lanes
}

func (c *compiler[T]) locate(t compute.Tensor, s *sweep) operand {
	size := c.kernels.Bytes
	o := operand{offset: t.Offset * size}
	switch t.Buffer.Lifetime {
	case compute.Variable:
		o.start = address(c.variable(t.Buffer))
	case compute.Constant:
		if c.constants[t.Buffer] == nil {
			c.constants[t.Buffer] = c.allocate(len(t.Buffer.Values))
			convert(c.constants[t.Buffer], t.Buffer.Values)
		}
		o.start = address(c.constants[t.Buffer])
	case compute.Temporary:
		p := c.plan.places[t.Buffer]
		o.offset += p.Offset * size
		if !p.scratch {
			o.start = c.temporaries
		}
	}
	for i, p := range s.splits {
		o.indexStride[i] = t.Dim(p.label).Stride * size
	}
	return o
}

// lowerBlock returns the calls of each step on one block.
func (c *compiler[T]) lowerBlock(s *sweep, block [2]interval, first [2]bool) []blockStep {
	steps := make([]blockStep, len(s.steps))
	for i, st := range s.steps {
		domain, continues := st.Domain(), false
		for j, p := range s.splits {
			if at := slices.IndexFunc(domain, func(d compute.Dim) bool { return d.Label == p.label }); at >= 0 {
				domain[at].Size = max(0, min(domain[at].Size, block[j].hi)-block[j].lo)
				continues = continues || !first[j] && !st.Operands[compute.Dst].Has(p.label)
			}
		}
		steps[i].calls = lower(&c.kernels, st.Op, domain, continues)
	}
	return steps
}
