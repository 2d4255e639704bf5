// Package formula records what a user writes, such as 100*(max(v)-1) or T@(0.1, 0.3), on the graph. Its value, its
// gradient and its exports follow from that record.
package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// The limits of a formula: its bytes, the depth of its brackets, and the values that it computes for one sample.
const (
	MaxLength = 4000
	MaxDepth  = 32
	MaxValues = 1 << 28
)

// A Formula is a function of some quantities. It serves one goroutine at a time.
type Formula struct {
	// Output describes its value. It has the formula's name, or else its text.
	Output quantity.Quantity
	// Operands are what it reads, in the order in which its methods take their samples.
	Operands []Operand
	// NeedsMesh tells that it depends on each row's own mesh, which [Scope.MoveTo] gives it. It has no one record.
	NeedsMesh bool

	node    *graph.Node
	inputs  []*graph.Node
	program *graph.Program
	dOutput [1][]float64
	err     error // why it has no value on the current mesh
}

// An Operand is a quantity that a formula reads, and the channels that it names.
type Operand struct {
	quantity.Quantity
	Named []int
}

// Cut divides NAME=FORMULA. The name may end in a unit, as in "settling [s]".
func Cut(definition string) (name, text string, err error) {
	name, text, _ = strings.Cut(definition, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	if !isBare(name) || text == "" || strings.ContainsAny(name, "<>") {
		return "", "", errors.New("write NAME=FORMULA, with a letter in the name")
	}
	return name, text, nil
}

// Define is Parse for NAME=FORMULA. Later formulas may use the name.
func (s *Scope) Define(definition string) (*Formula, error) {
	name, text, err := Cut(definition)
	if err != nil {
		return nil, err
	}
	name, unit := quantity.SplitUnit(name)
	if s.isTaken(name) {
		return nil, fmt.Errorf("%q is a name already; choose another", name)
	}
	v, err := s.evaluate(text)
	if err != nil {
		return nil, err
	}
	if unit != "" {
		v.Units = slices.Repeat([]string{unit}, v.Channels())
	}
	f, err := s.newFormula(name, v)
	if err == nil {
		v.Quantity, v.node = f.Output, f.node
		s.addValue(s.withTimesAsAxis(v))
		s.keep(statement{f, (*Scope).Define, definition})
	}
	return f, err
}

// Parse returns the formula that a text states.
func (s *Scope) Parse(text string) (*Formula, error) {
	v, err := s.evaluate(text)
	if err != nil {
		return nil, err
	}
	f, err := s.newFormula(strings.TrimSpace(text), v)
	if err == nil {
		s.keep(statement{f, (*Scope).Parse, text})
	}
	return f, err
}

func (s *Scope) newFormula(name string, v value) (*Formula, error) {
	labels := v.Labels
	v.Name, v.Labels, v.Choices = name, nil, nil
	for _, label := range labels {
		v.Labels = append(v.Labels, name+"."+label)
	}
	v, err := s.asStored(v)
	if err != nil {
		return nil, err
	}
	f := &Formula{Output: v.Quantity, node: v.node}
	for _, c := range v.reads {
		if !slices.Contains(f.inputs, s.inputs[c.quantity]) {
			f.inputs = append(f.inputs, s.inputs[c.quantity])
			f.Operands = append(f.Operands, Operand{Quantity: s.quantities[c.quantity]})
		}
		last := &f.Operands[len(f.Operands)-1]
		last.Named = append(last.Named, c.channel)
	}
	if f.inputs == nil {
		return nil, errors.New("it names no output or parameter")
	}
	return f, nil
}

// Size returns the number of its values, on the current mesh if they lie on one.
func (f *Formula) Size() int { return f.node.Size() }

// Reads returns the name of each operand.
func (f *Formula) Reads() (names []string) {
	for _, operand := range f.Operands {
		names = append(names, operand.Name)
	}
	return names
}

// ErrUndefined is the reason that a formula has no value for a sample.
var ErrUndefined = errors.New("the formula is undefined there: a curve never crosses or settles, " +
	"or a value is outside the domain of a function or a division")

func (f *Formula) run(samples [][]float64) ([]float64, error) {
	if f.err != nil {
		return nil, f.err
	}
	if f.program == nil {
		f.program = graph.Compile(f.inputs, []*graph.Node{f.node})
	}
	outputs, _ := f.program.Run(samples) // no node of a formula refuses
	if slices.ContainsFunc(outputs[0], func(y float64) bool { return !quantity.IsFinite(y) }) {
		return outputs[0], ErrUndefined
	}
	return outputs[0], nil
}

// Apply writes the formula's value to dst, given a sample of each operand.
func (f *Formula) Apply(dst []float64, samples ...[]float64) error {
	y, err := f.run(samples)
	copy(dst, y)
	return err
}

// Gradient adds dyᵀ·∂formula/∂samples[i] to dSamples[i]. Where the formula is undefined it adds nothing.
func (f *Formula) Gradient(dSamples [][]float64, dy []float64, samples ...[]float64) error {
	if !slices.ContainsFunc(dy, func(d float64) bool { return d != 0 }) {
		return nil
	}
	if _, err := f.run(samples); err != nil {
		return err
	}
	f.dOutput[0] = dy
	f.program.AddGradient(dSamples, f.dOutput[:])
	return nil
}

// AsAffine returns the weights and the offset of a formula that is one number, weights·x + offset, of one operand x.
func (f *Formula) AsAffine() (weights []float64, offset float64, ok bool) {
	if len(f.Operands) > 1 || f.Output.Size() != 1 {
		return nil, 0, false
	}
	zero := [][]float64{make([]float64, f.Operands[0].Size())}
	y, err := f.run(zero)
	if err != nil || !f.program.IsAffine() {
		return nil, 0, false
	}
	weights, offset = make([]float64, len(zero[0])), y[0]
	f.program.AddGradient([][]float64{weights}, [][]float64{{1}})
	return weights, offset, true
}

// Record returns the formula of a node for each operand.
func (f *Formula) Record(operands []*graph.Node) *graph.Node {
	return f.node.Substitute(f.inputs, operands)
}
