package surrogate

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/fnm"
	"fnmflow/fnm/formula"
	"fnmflow/fnm/support"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Chain leads from what a surrogate is given, through one member, to that member's outputs and observables.
type Chain struct {
	*Member
	// Reads has the positions in the surrogate's Given of the member's inputs, and then of the other fields it needs.
	Reads []int

	predictor Predictor
	grids     []quantity.Quantity // of the outputs
	near      *support.Support    // on the grids of the inputs
	// steps holds the inputs, the outputs, and then each observable after the fields that it needs. results has the
	// position among them of each of the surrogate's.
	steps     []step
	results   []int
	constants []constant
	scope     *formula.Scope // once a formula is stated

	// values holds the loaded rows of each step, and cotangents the derivative of dResults·results in each value.
	values, cotangents [][]float64
	deviations         [][]float64 // of those values, as far as they were asked for
	dInputs            [][]float64
	outcomes           []Outcome
	predicted          bool
	sample, dSample    [][]float64 // room for argument lists
}

// A step is one quantity of a chain.
type step struct {
	Result
	size    int
	given   int         // the position in the surrogate's Given, or -1 if the chain computes it
	fields  []int       // the steps that an observable is computed from
	factors []float64   // that calibrate an observable's standard deviations, once they are known
	slopes  [][]float64 // room for a formula's gradient
}

// A constant is a value of an output that never varied in training. A chain gives it exactly.
type constant struct {
	step, offset int
	// stride is the size of the output, or on a mesh that of one place.
	stride int
	value  float64
}

// onGrids returns the quantities, each replaced by the one of its name among grids, if there is one.
func onGrids(quantities, grids []quantity.Quantity) []quantity.Quantity {
	quantities = slices.Clone(quantities)
	for i, q := range quantities {
		if at := Index(grids, q.Name); at >= 0 {
			quantities[i] = grids[at]
		}
	}
	return quantities
}

// newChain starts a member. A field that is to be averaged lies on the grid of the first member that predicts it.
func (s *Surrogate) newChain(m *Member, l Layout) (*Chain, error) {
	inputs, grids := onGrids(m.Inputs, l.Inputs), s.Outputs
	if l.Vectors && l.Kept == nil {
		grids = l.Outputs
	}
	options := fnm.Options{Inputs: relabelled(inputs, m.Model.Inputs), Threads: l.Threads, Device: l.Device}
	if slices.ContainsFunc(m.Outputs, func(q quantity.Quantity) bool { return Index(grids, q.Name) >= 0 }) {
		options.Outputs = relabelled(onGrids(m.Outputs, grids), m.Model.Outputs)
	}
	predictor, outputs, err := m.Start(options)
	if err != nil {
		return nil, err
	}
	c := &Chain{Member: m, predictor: predictor, grids: relabelled(outputs, m.Outputs)}
	if m.Support() != nil { // a predictor on meshes has its own
		c.near = m.Support().On(inputs)
	}
	c.dInputs = make([][]float64, len(inputs))
	for _, q := range inputs {
		s.require(c, q)
	}
	for i, q := range c.grids {
		c.add(step{Result: Result{Quantity: q, Declared: quantity.Observable{Column: q.Name}}, given: -1})
		c.findConstants(i)
		if Index(s.Outputs, q.Name) < 0 {
			s.Outputs = append(s.Outputs, q)
		}
	}
	return c, nil
}

func (c *Chain) add(t step) {
	t.size = t.Size()
	c.steps = append(c.steps, t)
	c.values = append(c.values, nil)
	c.cotangents = append(c.cotangents, nil)
}

// require adds a step that the caller gives.
func (s *Surrogate) require(c *Chain, q quantity.Quantity) {
	if !slices.ContainsFunc(s.Given, q.Equal) {
		s.Given = append(s.Given, q)
	}
	at := slices.IndexFunc(s.Given, q.Equal)
	c.Reads = append(c.Reads, at)
	c.add(step{Result: Result{Quantity: q}, given: at})
}

// findConstants adds those of an output, on the grid in use.
func (c *Chain) findConstants(output int) {
	own := c.Constants(output)
	if len(own) == 0 {
		return
	}
	isConstant := make([]bool, c.grids[output].Channels())
	for channel := range isConstant {
		_, isConstant[channel] = own[channel]
	}
	quantity.Arrange(c.outputs.fromModel[output], isConstant)
	mean := c.Mean(c.grids)[output]
	for offset, value := range mean {
		if isConstant[offset%len(isConstant)] {
			c.constants = append(c.constants, constant{len(c.Inputs) + output, offset, len(mean), value})
		}
	}
}

// find returns the position of the step that has a name, or -1.
func (c *Chain) find(name string) int {
	return slices.IndexFunc(c.steps, func(t step) bool { return t.Name == name })
}

// addObservables adds those that depend on an output. It says why it omits those that need a field which is not given.
func (s *Surrogate) addObservables(c *Chain, l Layout) (omitted []error, err error) {
	declared := l.Observables(c.Member)
	for _, o := range declared {
		predicted := PredictedFields(o, c.grids)
		if len(predicted) == 0 || l.Vectors && c.find(o.Column) >= 0 {
			continue
		}
		fields, err := s.fieldsOf(c, o, c.grids[Index(c.grids, predicted[0])].Axes, l)
		if err != nil {
			omitted = append(omitted, err)
			continue
		}
		var quantities []quantity.Quantity
		for _, t := range lists.Pick(nil, c.steps, fields) {
			quantities = append(quantities, t.Quantity)
		}
		observer, err := o.Prepare(quantities)
		if err != nil {
			return nil, err
		}
		defining := slices.IndexFunc(declared, func(d quantity.Observable) bool { return d.Column == o.Column })
		r := Result{Quantity: observer.Output, Declared: o, Observer: observer, Operands: quantities}
		r.Alternative = o.Kind != declared[defining].Kind
		if r.Alternative {
			r.Name += "_" + o.Kind
		}
		if c.find(r.Name) >= 0 {
			r.Name += "_from_" + strings.Join(predicted, "_")
		}
		c.add(step{Result: r, given: -1, fields: fields})
	}
	return omitted, nil
}

// fieldsOf returns the steps that hold the fields of an observable, and requires those that the chain lacks.
func (s *Surrogate) fieldsOf(c *Chain, o quantity.Observable, axes []quantity.Axis, l Layout) ([]int, error) {
	var fields []int
	for _, name := range o.Fields {
		if c.find(name) < 0 {
			q, err := l.Field(c.Member, name, axes)
			if err != nil {
				return nil, fmt.Errorf("%s needs %s, and %w", o.Column, name, err)
			}
			s.require(c, q)
		}
		fields = append(fields, c.find(name))
	}
	return fields, nil
}

// PredictedFields lists the fields of an observable that are among the outputs.
func PredictedFields(o quantity.Observable, outputs []quantity.Quantity) []string {
	return slices.DeleteFunc(slices.Clone(o.Fields), func(name string) bool { return Index(outputs, name) < 0 })
}

// offers returns what the chain computes, as far as the layout wants it.
func (c *Chain) offers(l Layout) (results []Result) {
	for _, t := range c.steps {
		if t.given < 0 && (!l.Vectors || !t.IsField() || slices.Contains(l.Kept, t.Name)) {
			results = append(results, t.Result)
		}
	}
	return results
}

// Size returns the number of values that the chain reads and computes for one row.
func (c *Chain) Size() (size int) {
	for _, t := range c.steps {
		size += t.size
	}
	return size
}

// trainingMean returns that of an output or an observable, or nil if the model does not store it.
func (c *Chain) trainingMean(column string) []float64 {
	if at := Index(c.grids, column); at >= 0 {
		return c.Mean(c.grids)[at]
	}
	return quantity.Arrange(c.orderOf(column), slices.Clone(c.Training.ObservableMeans[column]))
}

// split returns the inputs and the outputs among the rows of all steps.
func (c *Chain) split(steps [][]float64) (inputs, outputs [][]float64) {
	return steps[:len(c.Inputs)], steps[len(c.Inputs):][:len(c.Outputs)]
}

// row returns one row of one of the steps.
func (c *Chain) row(steps [][]float64, at, row int) []float64 {
	size := c.steps[at].size
	return steps[at][row*size:][:size]
}

// pick lists one row of some of the steps, in the memory of dst.
func (c *Chain) pick(dst, steps [][]float64, positions []int, row int) [][]float64 {
	dst = dst[:0]
	for _, at := range positions {
		dst = append(dst, c.row(steps, at, row))
	}
	return dst
}
