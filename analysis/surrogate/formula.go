package surrogate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/fnm/formula"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Statements are the formulas of a surrogate as its user wrote them, and the columns that they read.
type Statements struct {
	// Definitions are NAME=FORMULA, and Texts the formulas without a name.
	Definitions []string `json:"definitions,omitempty"`
	Texts       []string `json:"texts,omitempty"`
	Reads       []string `json:"reads,omitempty"`
}

// Observe appends a formula to the Results, and to Given the Parameters that it is the first to read.
func (s *Surrogate) Observe(text string) error {
	err := s.addFormula(text, false)
	if err == nil {
		s.Statements.Texts = append(s.Statements.Texts, text)
	}
	return err
}

// Parse returns a formula as the first member has it, and adds nothing.
func (s *Surrogate) Parse(text string) (*formula.Formula, error) {
	return s.scopeOf(s.Chains[0]).Parse(text)
}

func (s *Surrogate) scopeOf(c *Chain) *formula.Scope {
	if c.scope == nil {
		c.scope = formula.NewScope(append(c.columns(), s.layout.Parameters...), c.Mesh)
	}
	return c.scope
}

// addFormula adds a step to each chain. Where only vectors are wanted, a field may be defined, for others to read.
func (s *Surrogate) addFormula(text string, isDefinition bool) (err error) {
	formulas := make([]*formula.Formula, len(s.Chains))
	for k, c := range s.Chains {
		parse := s.scopeOf(c).Parse
		if isDefinition {
			parse = c.scope.Define
		}
		if formulas[k], err = parse(text); err == nil {
			err = s.checkFormula(formulas[k], formulas[0], isDefinition)
		}
		if err != nil && len(s.Chains) > 1 {
			err = fmt.Errorf("with %s, %w", c.Path, err)
		}
		if err != nil {
			return fmt.Errorf("formula %.80q: %w", text, err)
		}
	}
	reads := slices.Concat(s.Statements.Reads, formulas[0].Reads())
	s.Statements.Reads = slices.Compact(slices.Sorted(slices.Values(reads)))
	if s.layout.Vectors && !formulas[0].Output.IsVector() {
		return nil
	}
	for k, c := range s.Chains {
		t := step{Result: resultOf(formulas[k]), given: -1}
		for _, operand := range t.Operands {
			if c.find(operand.Name) < 0 {
				s.require(c, operand)
			}
			t.fields = append(t.fields, c.find(operand.Name))
		}
		c.results = append(c.results, len(c.steps))
		c.add(t)
	}
	s.Results = append(s.Results, resultOf(formulas[0]))
	return nil
}

func (s *Surrogate) checkFormula(f, first *formula.Formula, isDefinition bool) error {
	isWanted := !s.layout.Vectors || f.Output.IsVector()
	switch {
	case isWanted && !resultOf(f).equals(resultOf(first)):
		return fmt.Errorf("it gives %v, and with the first model %v", f.Output, first.Output)
	case !isWanted && !isDefinition:
		return fmt.Errorf("it is the field %v, and a number is needed, "+
			"such as its max, its mean or its value @ a place",
			f.Output)
	}
	return nil
}

func resultOf(f *formula.Formula) Result {
	r := Result{Quantity: f.Output, Observer: f, Formula: f}
	r.Declared = quantity.Observable{Column: r.Name, Fields: f.Reads()}
	for _, operand := range f.Operands {
		r.Operands = append(r.Operands, operand.Quantity)
	}
	return r
}

// columns returns those of the chain's steps that a data set holds by the same name.
func (c *Chain) columns() (columns []quantity.Quantity) {
	for _, t := range c.steps {
		if t.given >= 0 || t.Name == t.Declared.Column {
			columns = append(columns, t.Quantity)
		}
	}
	return columns
}

// isOperand reports whether a formula reads a step.
func (c *Chain) isOperand(at int) bool {
	return slices.ContainsFunc(c.steps, func(t step) bool { return t.Formula != nil && slices.Contains(t.fields, at) })
}

// deviateFormula fills the standard deviations of a formula f with Σ |∂f/∂y|·σ(y), over the predicted values y that it
// reads. To first order that bounds them however the errors of those values are correlated. A field's are NaN.
func (c *Chain) deviateFormula(at int) {
	t := &c.steps[at]
	t.slopes = lists.Resized(t.slopes, len(t.fields))
	for k, operand := range t.fields {
		t.slopes[k] = zeroed(t.slopes[k], c.steps[operand].size)
	}
	dy := make([]float64, t.size)
	for i := range c.deviations[at] {
		row, deviation := i/t.size, math.NaN()
		c.sample = c.pick(c.sample, c.values, t.fields, row)
		dy[i%t.size] = 1
		if t.IsVector() && t.Observer.Gradient(t.slopes, dy, c.sample...) == nil {
			deviation = c.spendSlopes(t, row)
		}
		c.deviations[at][i], dy[i%t.size] = deviation, 0
	}
}

// spendSlopes returns Σ |slope|·σ in a row, and clears the slopes.
func (c *Chain) spendSlopes(t *step, row int) (sum float64) {
	for k, operand := range t.fields {
		for i, slope := range t.slopes[k] {
			if slope != 0 && c.steps[operand].given < 0 {
				sum += math.Abs(slope) * c.row(c.deviations, operand, row)[i]
			}
		}
		clear(t.slopes[k])
	}
	return sum
}

// formulaMultiples gives a formula the greatest multiple of the vectors that it reads, or a normal error's if that is
// greater. Those of a field are of its mean square, and do not hold at a point.
func (c *Chain) formulaMultiples(t step, coverage float64) []float64 {
	multiple := distuv.UnitNormal.Quantile((1 + coverage) / 2)
	for k, at := range t.fields {
		if c.steps[at].given < 0 && c.steps[at].IsVector() {
			named := lists.Pick(nil, c.multiples(at, coverage), t.Formula.Operands[k].Named)
			multiple = max(multiple, slices.Max(named))
		}
	}
	return slices.Repeat([]float64{multiple}, t.Channels())
}
