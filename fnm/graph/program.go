package graph

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/lists"
)

// A Program evaluates some nodes, a sample at a time and without allocating. It serves one goroutine at a time.
type Program struct {
	inputs, outputs []*step
	steps           []*step // those that depend on the inputs, in order
	results         [][]float64
	// overwrites says that some steps take the memory of their operands, as they do until a gradient needs those.
	overwrites bool
}

// A step is a node with its memory. For a node of one operand, y is x.
type step struct {
	*Node
	x, y             *step
	varies           bool // with the inputs
	values, gradient []float64
}

// Compile returns the program from some Input nodes to the outputs, which may depend on no others.
func Compile(inputs, outputs []*Node) *Program {
	p, steps := &Program{results: make([][]float64, len(outputs))}, map[*Node]*step{}
	for _, n := range inputs {
		steps[n] = &step{Node: n, varies: true}
		p.inputs = append(p.inputs, steps[n])
	}
	order, readers := Order(outputs), map[*Node]int{}
	for _, n := range outputs {
		readers[n]++
	}
	for _, n := range order {
		for _, operand := range n.Operands {
			readers[operand]++
		}
	}
	for _, n := range order {
		if n.Kind == Input {
			continue
		}
		s := &step{Node: n, values: n.Values}
		steps[n] = s
		if n.Kind == Constant {
			continue
		}
		s.x, s.y = steps[n.Operands[0]], steps[n.Operands[len(n.Operands)-1]]
		s.varies = s.x.varies || s.y.varies
		for _, operand := range []*step{s.x, s.y} {
			isSpent := readers[operand.Node] == 1 && operand.varies && operand.Kind != Input && operand.Kind != Repeat
			if n.Kind == Pointwise && isSpent {
				s.values, p.overwrites = operand.values, true
			}
		}
		if s.values == nil {
			s.values = make([]float64, s.length())
		}
		if s.varies {
			p.steps = append(p.steps, s)
		} else {
			_ = s.evaluate() // only a sample is ever refused
		}
	}
	for _, n := range outputs {
		p.outputs = append(p.outputs, steps[n])
	}
	return p
}

// length returns how many values a step holds. One that repeats a single point holds only enough points for a loop.
func (s *step) length() int {
	const enough = 512
	if s.Kind == Repeat && s.x.Points == 1 {
		return min(s.Points, enough/s.Channels+1) * s.Channels
	}
	return s.Size()
}

// Run returns the outputs for one sample, valid until the next call and while the inputs last. If a Positive node
// refuses the sample, they mean nothing.
func (p *Program) Run(inputs [][]float64) (outputs [][]float64, refusal error) {
	for i, s := range p.inputs {
		s.values = inputs[i]
	}
	for _, s := range p.steps {
		if err := s.evaluate(); err != nil && refusal == nil {
			refusal = err
		}
	}
	for i, s := range p.outputs {
		p.results[i] = s.values
	}
	return p.results, refusal
}

func (s *step) evaluate() (refusal error) {
	z, x, y := s.values, s.x.values, s.y.values
	switch s.Kind {
	case Pointwise:
		for at, n := 0, min(len(x), len(y)); at < len(z); at += n {
			n = min(n, len(z)-at)
			s.Function.apply(z[at:][:n], x[at%len(x):][:n], y[at%len(y):][:n])
		}
	case Sum:
		s.sum()
	case Largest:
		for i := range z {
			z[i] = x[s.largest(i)]
		}
	case Product:
		clear(z)
		for i, value := range x {
			row, column := i/s.x.Channels, i%s.x.Channels
			floats.AddScaled(z[row*s.Channels:][:s.Channels], value, y[column*s.Channels:][:s.Channels])
		}
	case Take:
		lists.Pick(z[:0], x, s.Picked)
	case Linear:
		copy(z, s.Map.Apply(x))
	case Positive:
		copy(z, x)
		if i := slices.IndexFunc(x, func(value float64) bool { return !(value > 0) }); i >= 0 {
			return s.Refusal(i%s.Channels, x[i])
		}
	case Repeat, Pick, Join:
		for c := range s.Channels {
			from, first, stride := s.source(c)
			for i, j := c, first; i < len(z); i, j = i+s.Channels, j+stride {
				z[i] = from.values[j]
			}
		}
	default:
		panic("graph: a program cannot follow an external call")
	}
	return nil
}

// Terms says which values of its operand a Sum or a Largest reads: value i of the node comes from those at
// i·step + k·stride, for k below count.
func (x *Node) Terms() (step, stride, count int) {
	count = x.Operands[0].Size() / x.Size()
	if x.Channels > 1 {
		return 1, x.Channels, count
	}
	return count, 1, count
}

func (s *step) sum() {
	step, stride, count := s.Terms()
	if stride == 1 {
		for i := range s.values {
			s.values[i] = floats.Sum(s.x.values[i*step:][:count])
		}
		return
	}
	clear(s.values)
	for point := range slices.Chunk(s.x.values, stride) {
		floats.Add(s.values, point)
	}
}

// largest returns the position in the operand of value i of a Largest node.
func (s *step) largest(i int) int {
	step, stride, count := s.Terms()
	best := i * step
	for k := range count {
		if at := i*step + k*stride; s.x.values[at] > s.x.values[best] {
			best = at
		}
	}
	return best
}

// source says where a channel of a Repeat, Pick or Join node lies in an operand: at first + point·stride.
func (s *step) source(channel int) (from *step, first, stride int) {
	switch {
	case s.Kind == Pick:
		return s.x, s.Picked[channel], s.x.Channels
	case s.Kind == Join && channel >= s.x.Channels:
		return s.y, channel - s.x.Channels, s.y.Channels
	case s.x.Points == 1:
		return s.x, channel % s.x.Channels, 0
	}
	return s.x, channel % s.x.Channels, s.x.Channels
}

// IsAffine reports whether the gradient is the same for all inputs.
func (p *Program) IsAffine() bool {
	return !slices.ContainsFunc(p.steps, func(s *step) bool {
		switch s.Function {
		case nil:
			return s.Kind == Positive || s.Kind == Largest
		case Add, Subtract:
			return false
		case Multiply:
			return s.x.varies && s.y.varies
		case Divide:
			return s.y.varies
		}
		return true
	})
}

// AddGradient adds dOutputsᵀ·∂outputs/∂inputs, at the sample of the last Run, to dInputs.
func (p *Program) AddGradient(dInputs, dOutputs [][]float64) {
	if p.overwrites {
		p.overwrites = false
		for _, s := range p.steps {
			s.values = make([]float64, s.length())
			_ = s.evaluate() // Run has told of any refusal
		}
	}
	for i, s := range p.inputs {
		s.gradient = dInputs[i]
	}
	for _, s := range p.steps {
		s.gradient = lists.Resized(s.gradient, s.length())
		clear(s.gradient)
	}
	for i, s := range p.outputs {
		if s.varies {
			floats.Add(s.gradient, dOutputs[i])
		}
	}
	for _, s := range slices.Backward(p.steps) {
		s.pullBack()
	}
}

// pullBack adds to the gradients of the operands that vary.
func (s *step) pullBack() {
	dz, dx := s.gradient, s.x.gradient
	switch s.Kind {
	case Pointwise:
		s.pullBackPointwise()
	case Sum:
		step, stride, count := s.Terms()
		for i, slope := range dz {
			for k := range count {
				dx[i*step+k*stride] += slope
			}
		}
	case Largest:
		for i, slope := range dz {
			dx[s.largest(i)] += slope
		}
	case Product:
		for i := range dx {
			row, column := i/s.x.Channels, i%s.x.Channels
			dx[i] += floats.Dot(dz[row*s.Channels:][:s.Channels], s.y.values[column*s.Channels:][:s.Channels])
		}
	case Take:
		for i, at := range s.Picked {
			dx[at] += dz[i]
		}
	case Linear:
		floats.Add(dx, s.Map.Transpose(dz))
	case Positive:
		floats.Add(dx, dz)
	default:
		for c := range s.Channels {
			from, first, stride := s.source(c)
			for i, j := c, first; from.varies && i < len(dz); i, j = i+s.Channels, j+stride {
				from.gradient[j] += dz[i]
			}
		}
	}
}

// position returns where a step holds its value i.
func (s *step) position(i int) int {
	if i < len(s.values) {
		return i
	}
	return i % len(s.values)
}

func (s *step) pullBackPointwise() {
	x, y := s.x, s.y
	for i, dz := range s.gradient {
		// A value that nothing asks for passes on no gradient, even where its slope is infinite.
		if dz == 0 {
			continue
		}
		atX, atY := x.position(i), y.position(i)
		alongX, alongY := s.Function.slopes(x.values[atX], y.values[atY], s.values[i])
		if x.varies {
			x.gradient[atX] += dz * alongX
		}
		if y.varies {
			y.gradient[atY] += dz * alongY
		}
	}
}
