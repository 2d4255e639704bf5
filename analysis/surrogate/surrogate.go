package surrogate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm"
	"fnmflow/fnm/formula"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A Layout says on which grids an ensemble runs, and what it is to give.
type Layout struct {
	// Inputs and Outputs give grids by name. A member reads any other input on its own grid.
	Inputs, Outputs []quantity.Quantity
	// Observables lists those to compute from a member's outputs.
	Observables func(*Member) []quantity.Observable
	// Field describes one that an observable needs beside a predicted field on the given axes, and that the member
	// does not map. An error says why the caller cannot give it, and leaves the observable out.
	Field func(m *Member, name string, axes []quantity.Axis) (quantity.Quantity, error)
	// Parameters are what the caller can give to a formula beside what a member reads.
	Parameters []quantity.Quantity
	// Vectors leaves out of the results all fields but those Kept, and all but the first way to compute each column.
	Vectors bool
	Kept    []string
	Threads int
	Device  string // as in [fnm.Options]
}

// A Surrogate is an ensemble on particular grids. [Surrogate.Load] some rows, and then ask about them. It serves one
// goroutine at a time, and its answers do not depend on the number of threads.
type Surrogate struct {
	// Given is what the caller supplies: the inputs, on each grid on which a member reads them, and the other fields
	// that observables need.
	Given []quantity.Quantity
	// Outputs has the grids of all that any member predicts.
	Outputs []quantity.Quantity
	// Results are the outputs and observables that every member gives, as the first gives them.
	Results []Result
	// Omitted says why others are not among them.
	Omitted []string
	// Chains has one for each member.
	Chains []*Chain
	// Mesh is that of the loaded row, if the members take one.
	Mesh *mesh.Mesh
	// Statements has the formulas, whose results come last.
	Statements Statements

	layout     Layout
	noResults  error // why there are none but formulas
	rows       int
	prediction Prediction
	deviations [][]float64
	failed     []bool
}

// A Result is an output of a model, or an observable of its outputs.
type Result struct {
	// Quantity has the name of its column, with a suffix if the member gives that column in another way too.
	quantity.Quantity
	// Declared and Observer are the definition of an observable. An output has only the Column, and no Observer.
	Declared quantity.Observable
	Observer Observer
	// Operands are the quantities of the Declared fields. Formula is the Observer, if that is one.
	Operands []quantity.Quantity
	Formula  *formula.Formula
	// Alternative tells that an observable is not of the kind that defines its column.
	Alternative bool
}

// An Observer computes an observable or a formula from one sample of each of its operands.
type Observer interface {
	Apply(dst []float64, operands ...[]float64) error
	Gradient(dOperands [][]float64, dy []float64, operands ...[]float64) error
}

// Open prepares the members for a layout. The caller must Close the result.
func (e *Ensemble) Open(l Layout) (*Surrogate, error) {
	s := &Surrogate{Outputs: slices.Clone(l.Outputs), layout: l}
	for _, m := range e.Members {
		if err := s.add(m, l); err != nil {
			s.Close()
			return nil, fmt.Errorf("%s: %w", m.Path, err)
		}
	}
	for _, c := range s.Chains {
		for _, r := range c.offers(l) {
			if !slices.ContainsFunc(s.Results, r.equals) {
				s.Omitted = append(s.Omitted, c.Path+" gives "+r.Name+", and another model does not")
			}
		}
		for _, r := range s.Results {
			c.results = append(c.results, slices.IndexFunc(c.steps, func(t step) bool { return r.equals(t.Result) }))
		}
	}
	s.Omitted = slices.Compact(s.Omitted)
	for _, definition := range e.Formulas {
		if err := s.addFormula(definition, true); err != nil {
			s.Close()
			return nil, err
		}
	}
	s.Statements.Definitions = e.Formulas
	return s, nil
}

// CheckResults returns an error if there are none, as when only vectors are wanted of a model of fields.
func (s *Surrogate) CheckResults() error {
	if len(s.Results) > 0 {
		return nil
	}
	return s.noResults
}

// add appends a member's chain, and keeps the results that it gives too.
func (s *Surrogate) add(m *Member, l Layout) error {
	c, err := s.newChain(m, l)
	if err != nil {
		return err
	}
	s.Chains = append(s.Chains, c)
	omitted, err := s.addObservables(c, l)
	if err != nil {
		return err
	}
	for _, reason := range omitted {
		s.Omitted = append(s.Omitted, reason.Error())
	}
	own := c.offers(l)
	if own == nil {
		const none = "it predicts only fields, and its data declared no observable of them; " +
			"state a formula, such as the max of one"
		s.noResults = fmt.Errorf("%s: %w", m.Path, cmp.Or(append(omitted, errors.New(none))...))
	}
	if s.noResults != nil {
		s.Results = nil
		return nil //nolint:nilerr // only a use that needs numbers fails, with that error
	}
	if len(s.Chains) == 1 {
		s.Results = own
		return nil
	}
	earlier := Quantities(s.Results)
	s.Results = slices.DeleteFunc(s.Results, func(r Result) bool { return !slices.ContainsFunc(own, r.equals) })
	if len(s.Results) == 0 {
		return fmt.Errorf("it gives %v, and the models before it %v; the models of an ensemble must predict the "+
			"same things", Quantities(own), earlier)
	}
	return nil
}

// equals reports whether two results can be averaged value by value.
func (r Result) equals(other Result) bool {
	order, match := quantity.OrderOf(r.Labels, other.Labels)
	return r.Equal(other.Quantity) && match && order == nil
}

// Quantities describes each of the results.
func Quantities(results []Result) (quantities []quantity.Quantity) {
	for _, r := range results {
		quantities = append(quantities, r.Quantity)
	}
	return quantities
}

// Close releases the members' devices.
func (s *Surrogate) Close() {
	for _, c := range s.Chains {
		c.predictor.Close()
	}
}

// ChunkRows returns how many rows are best loaded at once.
func (s *Surrogate) ChunkRows() int {
	rows := math.MaxInt
	for _, c := range s.Chains {
		rows = min(rows, fnm.ChunkRows(c.Size()))
	}
	return rows
}

// Load takes a slice for each of Given, with any number of rows one after another. They must stay as they are while
// the surrogate is asked about them.
func (s *Surrogate) Load(given [][]float64) {
	s.rows = len(given[0]) / s.Given[0].SizeOn(s.Mesh)
	for _, c := range s.Chains {
		c.predicted = false
		for i, t := range c.steps {
			if t.given >= 0 {
				c.values[i] = given[t.given]
			} else {
				c.values[i] = lists.Resized(c.values[i], s.rows*t.size)
			}
		}
	}
}

// TrainingMean returns the mean of a result over the members' training rows, or nil if one of them does not store it.
// A field on a mesh has one for all its places.
func (s *Surrogate) TrainingMean(result int) []float64 {
	mean := make([]float64, max(s.Results[result].Size(), s.Results[result].Channels()))
	for _, c := range s.Chains {
		own := c.trainingMean(c.steps[c.results[result]].Declared.Column)
		if len(own) != len(mean) {
			return nil
		}
		floats.AddScaled(mean, 1/float64(len(s.Chains)), own)
	}
	return mean
}
