package gpu

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"fnmflow/internal/compute"
)

// formulas holds each operation on one element, in C. {0} to {4} stand for its operands Dst to D.
var formulas = map[compute.Kind]string{
	compute.Product:      "{0} = {3} + {1} * {2};",
	compute.Lookup:       "{0} = {1};",
	compute.Power:        "{0} = pow({1}, {2});",
	compute.GELU:         "{0} = gelu({1});",
	compute.GELUBackward: "{ const float x = {1}; {0} = {2} * gelu_slope(x); {4} = gelu(x); }",
	compute.Adam:         "adam(&{0}, &{3}, &{4}, {1}, {2});",
}

// A printer writes the source of one kernel. A thread holds a run of width elements of each operand in registers:
// x3[u][v] is element v of its u-th run of operand 3.
type printer struct {
	*kernel
	// groups count through the box. The runs lie along the last.
	groups []group
	width  int
	// isLive tells whether anything after the kernel can read a buffer.
	isLive func(*compute.Buffer) bool

	arguments []argument
	registers []register
}

// An argument is a buffer that a kernel reads or writes in memory.
type argument struct {
	*compute.Buffer
	written bool
}

// A register holds an operand from its first access to the end of the kernel.
type register struct {
	access
	written bool
}

// countWith sets the groups, and the longest run that every statement has whole.
func (p *printer) countWith(groups ...group) {
	p.groups, p.width = groups, p.runWidth(groups[len(groups)-1])
}

func (k *kernel) runWidth(g group) int {
	if len(g.axes) == 0 {
		return 1
	}
	axis := g.axes[len(g.axes)-1]
	ragged := func(s statement) bool { return s.loops[axis].Size%vector != 0 }
	countsParts := k.parts > 1 && axis == 0
	if countsParts || k.sizes[axis]%vector != 0 || slices.ContainsFunc(k.statements, ragged) {
		return 1
	}
	return vector
}

// pointer returns the name of the argument that points to a buffer.
func (p *printer) pointer(b *compute.Buffer, written bool) string {
	i := slices.IndexFunc(p.arguments, func(a argument) bool { return a.Buffer == b })
	if i < 0 {
		i = len(p.arguments)
		p.arguments = append(p.arguments, argument{Buffer: b})
	}
	p.arguments[i].written = p.arguments[i].written || written
	return fmt.Sprint("p", i)
}

// literal returns the value of an operand that is one constant number, in C.
func literal(t compute.Tensor) (text string, ok bool) {
	if len(t.Buffer.Values) != 1 {
		return "", false
	}
	value := float64(float32(t.Buffer.Values[0]))
	return strconv.FormatFloat(value, 'e', -1, 32) + "f", math.Abs(value) <= math.MaxFloat32
}

// move returns the call that loads or stores a run.
func (p *printer) move(verb, run string, a access, at address) string {
	along := p.groups[len(p.groups)-1].name
	pointer := p.pointer(a.buffer(), verb == "store")
	if p.width == vector && at.hasVectors(along) {
		return fmt.Sprintf("%s_vector(%s, %s + (%v));", verb, run, pointer, at)
	}
	return fmt.Sprintf("%s(%s, %s + (%v), %d, %d);", verb, run, pointer, at, at.innermost(along).stride, p.width)
}

// guarded returns code under the conditions of a statement that fills only a part of the box.
func (p *printer) guarded(s *statement, code string) string {
	if conditions := p.address(access{s, compute.Dst}, p.groups...).conditions(); len(conditions) > 0 {
		return fmt.Sprintf("if (%s) { %s }", conjunction(conditions...), code)
	}
	return code
}

// addTerm returns the code that adds term k of a statement's sum to a run.
func (p *printer) addTerm(run string, s *statement) string {
	fetch := func(name string, a access) string {
		if value, ok := literal(a.tensor()); ok {
			return fmt.Sprintf("EACH %s[v] = %s;", name, value)
		}
		return p.move("load", name, a, p.factorAddress(a, p.groups...))
	}
	a, b := fetch("a", access{s, compute.A}), fetch("b", access{s, compute.B})
	return fmt.Sprintf("float a[WIDTH], b[WIDTH]; %s %s EACH %s[v] += a[v] * b[v];", a, b, run)
}

// A body is the work on a run of elements, as lines of C. Finish needs the contractions' result in sum.
// Fetch writes no memory, so a thread can start it for several runs before it waits for any.
type body struct {
	Arrays        []string
	Fetch, Finish []string
}

func (p *printer) body() (b body) {
	summed := false
	for i := range p.statements {
		s := &p.statements[i]
		operands := [compute.Operands]string{compute.C: "0.0f"}
		for a := range (&kernel{statements: p.statements[i : i+1]}).accesses() {
			if a.isElementwise() {
				operands[a.position] = p.element(&b, a)
			}
		}
		fetched := fmt.Sprint("y", i)
		switch {
		case s.isContraction() && summed:
			continue
		case s.isContraction():
			summed = true
			operands[compute.A], operands[compute.B] = "sum[v]", "1.0f"
		case s.Kind == compute.Adam:
			rule := s.Operands[compute.B]
			operands[compute.B] = fmt.Sprintf("%s + %d", p.pointer(rule.Buffer, false), rule.Offset)
		case s.Kind == compute.Lookup:
			b.Arrays = append(b.Arrays, fetched)
			b.Fetch = append(b.Fetch, p.guarded(s, p.lookup(fetched, s, operands[compute.B])))
			operands[compute.A] = fetched + "[u][v]"
		case len(s.sums) > 0:
			sum := fmt.Sprintf("EACH %s[u][v] = 0; UNROLL for (index k = 0; k < %d; k++) { %s }",
				fetched, s.sums.Len(), p.addTerm(fetched+"[u]", s))
			b.Arrays = append(b.Arrays, fetched)
			b.Fetch = append(b.Fetch, p.guarded(s, sum))
			operands[compute.A], operands[compute.B] = fetched+"[u][v]", "1.0f"
		}
		b.Finish = append(b.Finish, p.guarded(s, "EACH "+formula(s.Kind, operands)))
	}
	for i, r := range p.registers {
		if r.written && p.isLive(r.buffer()) {
			store := p.move("store", fmt.Sprintf("x%d[u]", i), r.access, p.address(r.access, p.groups...))
			b.Finish = append(b.Finish, p.guarded(r.statement, store))
		}
	}
	return b
}

func formula(kind compute.Kind, operands [compute.Operands]string) string {
	text := formulas[kind]
	for position, operand := range operands {
		text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", position), operand)
	}
	return strings.NewReplacer("= 0.0f + ", "= ", " * 1.0f;", ";").Replace(text)
}

// element returns the name of an elementwise operand, and has it fetched if this is its first use.
func (p *printer) element(b *body, a access) string {
	if value, ok := literal(a.tensor()); ok {
		return value
	}
	i := slices.IndexFunc(p.registers, func(r register) bool { return r.covers(a) })
	if i < 0 {
		i = len(p.registers)
		p.registers = append(p.registers, register{access: a})
		b.Arrays = append(b.Arrays, fmt.Sprint("x", i))
		if a.reads() {
			load := p.move("load", fmt.Sprintf("x%d[u]", i), a, p.address(a, p.groups...))
			b.Fetch = append(b.Fetch, p.guarded(a.statement, load))
		}
	}
	p.registers[i].written = p.registers[i].written || a.writes()
	return fmt.Sprintf("x%d[u][v]", i)
}

func (p *printer) lookup(array string, s *statement, index string) string {
	table, stride := access{s, compute.A}, 0
	for _, indexed := range s.sums {
		stride = indexed.Stride[compute.A]
	}
	at := p.address(table, p.groups...)
	return fmt.Sprintf("EACH %s[u][v] = %s[%v + v * %d + (index)%s * %d];",
		array, p.pointer(table.buffer(), false), at, at.innermost(p.groups[len(p.groups)-1].name).stride, index, stride)
}
