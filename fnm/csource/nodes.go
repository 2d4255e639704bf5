package csource

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/fnm/graph"
	"fnmflow/internal/compute/plan"
)

// A printer turns a graph into the statements of a function.
type printer struct {
	*function
	hasGradient bool
	order       []*graph.Node
	// values has no array for a node that is written out inside the one that reads it.
	values, gradients map[*graph.Node]*array
	varies            map[*graph.Node]bool // with the inputs
	networks          map[any]*network
}

func (u *unit) newPrinter(gradient bool) *printer {
	return &printer{
		function: &function{unit: u}, hasGradient: gradient,
		values: map[*graph.Node]*array{}, gradients: map[*graph.Node]*array{},
		varies: map[*graph.Node]bool{}, networks: map[any]*network{},
	}
}

// A formula is z = f(X, Y) in C, with its slope in each operand. One that calls libm keeps a loop to itself.
type formula struct {
	value   string
	slopes  [2]string
	isHeavy bool
}

var formulas = map[*graph.Function]formula{
	graph.Add:      {"(X + Y)", [2]string{"1", "1"}, false},
	graph.Subtract: {"(X - Y)", [2]string{"1", "-1"}, false},
	graph.Multiply: {"(X * Y)", [2]string{"Y", "X"}, false},
	graph.Divide:   {"(X / Y)", [2]string{"1 / Y", "-Z / Y"}, false},
	graph.Max:      {"greater(X, Y)", [2]string{"!(X < Y)", "X < Y"}, false},
	graph.Min:      {"lesser(X, Y)", [2]string{"!(Y < X)", "Y < X"}, false},
	graph.Abs:      {"fabs(X)", [2]string{"copysign(1, X)"}, false},
	graph.Unless:   {"unless(X, Y)", [2]string{"!(Y > 0)"}, false},
	graph.Where:    {"where(X, Y)", [2]string{"Y > 0"}, false},
	graph.Exp:      {"exp(X)", [2]string{"Z"}, true},
	graph.Log:      {"log(X)", [2]string{"1 / X"}, true},
	graph.Sqrt:     {"sqrt(X)", [2]string{"0.5 / Z"}, true},
	graph.Sinh:     {"sinh(X)", [2]string{"hypot(Z, 1)"}, true},
	graph.Sin:      {"sin(X)", [2]string{"cos(X)"}, true},
	graph.Atan:     {"atan(X)", [2]string{"1 / (1 + X * X)"}, true},
	graph.Asinh:    {"asinh(X)", [2]string{"1 / hypot(X, 1)"}, true},
}

// forward prints the way from the argument x to the results.
func (p *printer) forward(inputs, results []*graph.Node) error {
	first := 0
	for _, n := range inputs {
		p.values[n], p.varies[n] = p.temporary(double, n.Size()), true
		p.line("memcpy(%s, x + %d, %d * sizeof(double));", p.values[n].from("0"), first, n.Size())
		first += n.Size()
	}
	p.order = graph.Order(results)
	readers := map[*graph.Node][]*graph.Node{}
	for _, n := range p.order {
		for _, operand := range n.Operands {
			readers[operand] = append(readers[operand], n)
			p.varies[n] = p.varies[n] || p.varies[operand]
		}
	}
	for _, n := range p.order {
		isLight := n.Kind == graph.Pointwise && formulas[n.Function].value != "" && !formulas[n.Function].isHeavy
		feedsOneFormula := len(readers[n]) == 1 && readers[n][0].Kind == graph.Pointwise
		isInner := isLight && feedsOneFormula && !slices.Contains(results, n)
		switch {
		case n.Kind == graph.Input || n.Kind == graph.Repeat || isInner:
		case n.Kind == graph.Constant:
			p.values[n] = constant(p.function, double, n.Values)
		case n.IsReshape():
			p.values[n] = p.values[n.Operands[0]]
		default:
			if err := p.evaluate(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// A sweep is the loops over the points p and the channels c of a node.
type sweep struct{ *graph.Node }

func (s sweep) loops() (heads string) {
	if s.Points > 1 {
		heads = loop("p", s.Points)
	}
	if s.Channels > 1 {
		heads += loop("c", s.Channels)
	}
	return heads
}

// index returns that of a node whose dimensions are the sweep's, or 1.
func (s sweep) index(n *graph.Node) string {
	switch {
	case n.Size() == 1:
		return "0"
	case n.Points == 1:
		return "c"
	case n.Channels == 1:
		return "p"
	}
	return times("p", n.Channels) + " + c"
}

// channel returns the index of one of the channels of x.
func (s sweep) channel(x *graph.Node, channel string) string {
	if s.Points == 1 {
		return channel
	}
	return times("p", x.Channels) + " + " + channel
}

// element returns the value of a node inside a sweep.
func (p *printer) element(s sweep, n *graph.Node) string {
	switch {
	case p.values[n] != nil:
		return p.values[n].at(s.index(n))
	case n.Kind == graph.Repeat:
		return p.element(s, n.Operands[0])
	}
	return p.fill(s, n, formulas[n.Function].value)
}

// fill puts the operands and the value of a Pointwise node into a formula.
func (p *printer) fill(s sweep, n *graph.Node, formula string) string {
	var pairs []string
	for i, named := range []*graph.Node{n.Operands[0], n.Operands[len(n.Operands)-1], n} {
		if name := "XYZ"[i : i+1]; strings.Contains(formula, name) {
			pairs = append(pairs, name, p.element(s, named))
		}
	}
	return strings.NewReplacer(pairs...).Replace(formula)
}

// sources visits the parts of a Pick, a Take or a Join: their loops, and the index there in the node and in an operand.
func (p *printer) sources(n *graph.Node, visit func(loops, own string, operand *graph.Node, index string)) {
	s, x := sweep{n}, n.Operands[0]
	points := sweep{&graph.Node{Points: n.Points}}.loops()
	switch n.Kind {
	case graph.Take:
		visit(loop("i", n.Size()), "i", x, p.integers(n.Picked)+"[i]")
	case graph.Pick:
		visit(points+loop("c", n.Channels), s.channel(n, "c"), x, s.channel(x, p.integers(n.Picked)+"[c]"))
	default:
		for i, part := range n.Operands {
			own := s.channel(n, fmt.Sprint("c + ", i*x.Channels))
			visit(points+loop("c", part.Channels), own, part, s.channel(part, "c"))
		}
	}
}

func (p *printer) evaluate(n *graph.Node) error {
	s, z, x := sweep{n}, p.temporary(double, n.Size()), p.values[n.Operands[0]]
	switch n.Kind {
	case graph.Pointwise:
		f, known := formulas[n.Function]
		switch {
		case !known:
			return fmt.Errorf("the function %s has no translation", n.Function.Name)
		case n.Function == graph.Exp:
			p.line("%s%s = %s;", s.loops(), z.at(s.index(n)), p.element(s, n.Operands[0]))
			p.line("exponentials(%s, %[1]s, %d);", z.from("0"), n.Size())
		default:
			p.line("%s%s = %s;", s.loops(), z.at(s.index(n)), p.fill(s, n, f.value))
		}
	case graph.Positive:
		p.line("%s%s = %s > 0 ? %[3]s : NAN;", loop("i", n.Size()), z.at("i"), x.at("i"))
	case graph.Sum, graph.Largest:
		kernel := map[graph.Kind]string{graph.Sum: "sum_of", graph.Largest: "largest_of"}[n.Kind]
		step, stride, count := n.Terms()
		first := x.from(times("i", step))
		p.line("%s%s = %s(%s, %d, %d);", loop("i", n.Size()), z.at("i"), kernel, first, stride, count)
	case graph.Product:
		p.multiply(product{Nest: nestOf(n, dst, left), arrays: [...]*array{z, x, p.values[n.Operands[1]]}})
	case graph.Pick, graph.Take, graph.Join:
		p.sources(n, func(loops, own string, operand *graph.Node, index string) {
			from := p.values[operand]
			if n.Kind != graph.Join { // the table of indices must be read
				from = &array{name: from.name}
			}
			p.line("%s%s = %s;", loops, z.at(own), from.at(index))
		})
	case graph.External:
		p.values[n] = z
		return p.call(n)
	default:
		return fmt.Errorf("a node of kind %d has no translation", n.Kind)
	}
	p.values[n] = z
	return nil
}

// nestOf returns the loops of a Product node, with the node and its first operand in the given positions.
func nestOf(n *graph.Node, node, operand int) plan.Nest {
	terms := n.Operands[0].Channels
	nest := plan.Nest{{Size: n.Points}, {Size: n.Channels}, {Size: terms}}
	nest[0].Stride[node], nest[0].Stride[operand] = n.Channels, terms
	nest[1].Stride[node], nest[1].Stride[right] = 1, 1
	nest[2].Stride[operand], nest[2].Stride[right] = 1, n.Channels
	return slices.DeleteFunc(nest, func(l plan.Loop) bool { return l.Size == 1 })
}

// gradient returns the array of a node's, which it clears when first asked.
func (p *printer) gradient(n *graph.Node) *array {
	if p.gradients[n] == nil {
		p.gradients[n] = p.temporary(double, n.Size())
		p.line("memset(%s, 0, %d * sizeof(double));", p.gradients[n].from("0"), n.Size())
	}
	return p.gradients[n]
}

// backward prints the way from the argument dy, which is the gradient of the results, to those of the inputs.
func (p *printer) backward(results []*graph.Node) error {
	first := 0
	for _, n := range results {
		d := p.gradient(n)
		p.line("%s%s += dy[i + %d];", loop("i", n.Size()), d.at("i"), first)
		first += n.Size()
	}
	for _, n := range slices.Backward(p.order) {
		if n.Kind == graph.External {
			if err := p.callBackward(n); err != nil {
				return err
			}
		} else if n.Kind != graph.Input && p.varies[n] && p.gradients[n] != nil {
			p.pullBack(n)
		}
	}
	return nil
}

// pullBack adds to the gradients of the operands that vary.
func (p *printer) pullBack(n *graph.Node) {
	s, dz, x := sweep{n}, p.gradients[n], n.Operands[0]
	switch {
	case n.Kind == graph.Pointwise:
		for i, operand := range n.Operands {
			if operand.Kind == graph.Repeat {
				operand = operand.Operands[0]
			}
			if slope := formulas[n.Function].slopes[i]; p.varies[operand] && slope != "" {
				d := p.gradient(operand)
				slope = p.fill(s, n, slope)
				p.line("%s%s += chain(%s, %s);", s.loops(), d.at(s.index(operand)), dz.at(s.index(n)), slope)
			}
		}
	case n.Kind == graph.Positive || n.IsReshape():
		dx := p.gradient(x)
		p.line("%s%s += %s;", loop("i", n.Size()), dx.at("i"), dz.at("i"))
	case n.Kind == graph.Sum:
		dx, s := p.gradient(x), sweep{x}
		p.line("%s%s += %s;", s.loops(), dx.at(s.index(x)), dz.at(s.index(n)))
	case n.Kind == graph.Largest:
		dx := p.gradient(x)
		step, stride, count := n.Terms()
		first := times("i", step)
		place := fmt.Sprintf("place_of(%s, %s, %d, %d)", p.values[n].at("i"), p.values[x].from(first), stride, count)
		p.line("%s%s += %s;", loop("i", n.Size()), dx.at(first+" + "+place), dz.at("i"))
	case n.Kind == graph.Product:
		arrays := [...]*array{p.gradient(x), dz, p.values[n.Operands[1]]}
		p.multiply(product{Nest: nestOf(n, left, dst), arrays: arrays, adds: true})
	default:
		p.sources(n, func(loops, own string, operand *graph.Node, index string) {
			if p.varies[operand] {
				d := p.gradient(operand)
				p.line("%s%s += %s;", loops, d.at(index), dz.at(own))
			}
		})
	}
}
