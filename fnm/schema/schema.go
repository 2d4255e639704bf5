// Package schema holds the one test that a data set or a model fits a model: in its labels, axes and domain, the
// definitions of its observables, its physics, its solver and the meaning of its parameters. What one side leaves
// unsaid, as a plain file does its grids, agrees with anything.
package schema

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Schema is what a model or a data set says about its samples.
type Schema struct {
	// Source names it in messages.
	Source          string
	Inputs, Outputs []quantity.Quantity
	Observables     []quantity.Observable
	Priors          []quantity.Prior
	Physics         quantity.Physics
	// AnySolver accepts samples of another solver or geometry.
	AnySolver bool
	// AnyPoints leaves the axes to a model that takes any points, and checks them itself.
	AnyPoints bool
}

// Of returns what a data set says about itself, and about those of the named columns whose grids it states.
func Of(data *artifacts.Dataset, inputs, outputs []string) Schema {
	stated := func(names []string) (quantities []quantity.Quantity) {
		for _, name := range names {
			if c, err := data.Column(name); err == nil && data.StatesGrid(name) {
				quantities = append(quantities, c.Quantity)
			}
		}
		return quantities
	}
	return Schema{
		Source: data.Path, Inputs: stated(inputs), Outputs: stated(outputs),
		Observables: data.Observables, Priors: data.Priors, Physics: data.Physics,
	}
}

func (s Schema) quantities() []quantity.Quantity { return slices.Concat(s.Inputs, s.Outputs) }

func named(quantities []quantity.Quantity, name string) int {
	return slices.IndexFunc(quantities, func(q quantity.Quantity) bool { return q.Name == name })
}

// Check returns an error unless the samples of other are of the same kind as those of s. Grids may differ.
func (s Schema) Check(other Schema) error {
	return s.explain(other, cmp.Or(s.comparePhysics(other.Physics), s.compareQuantities(other.quantities()),
		s.compareObservables(other.Observables), s.comparePriors(other.Priors)))
}

// Join is Check and Merge for samples that are to become one model or ensemble.
func (s Schema) Join(other Schema) (Schema, error) {
	if err := s.Check(other); err != nil {
		return s, err
	}
	return s.Merge(other), nil
}

// explain returns the error of a mismatch, if it is one.
func (s Schema) explain(other Schema, found mismatch) error {
	switch {
	case found == mismatch{}:
		return nil
	case found.ours == "":
		return fmt.Errorf("%s: %s differs from that of %s; %s", other.Source, found.theirs, s.Source, found.advice)
	}
	return fmt.Errorf("%s: %s, but %s in %s; %s", other.Source, found.theirs, found.ours, s.Source, found.advice)
}

// A mismatch reads as "theirs, but ours in the schema; advice". Without ours, theirs only names what differs.
// Its zero value is agreement.
type mismatch struct{ theirs, ours, advice string }

func (s Schema) compareQuantities(others []quantity.Quantity) mismatch {
	for _, q := range s.quantities() {
		at := named(others, q.Name)
		if at < 0 {
			continue
		}
		other := others[at]
		if _, added := q.WithChoicesOf(other); added != nil {
			return mismatch{
				fmt.Sprintf("the values of %s are %s", q.Name, lists.Quote(other.Labels)), lists.Quote(q.Labels),
				"a model knows only the choices that it was trained on",
			}
		}
		if !slices.Equal(q.Components, other.Components) || q.IsField() != other.IsField() {
			return mismatch{"there is " + other.String(), q.String(), "give both the same shape"}
		}
		order, ok := quantity.OrderOf(q.Labels, other.Labels)
		if !ok {
			return mismatch{
				fmt.Sprintf("the values of %s are %s", q.Name, lists.Quote(other.Labels)), lists.Quote(q.Labels),
				"name them alike with --labels in import-data, if they are the same things in the same units",
			}
		}
		for c, unit := range q.Units {
			at := c
			if c < len(order) {
				at = order[c]
			}
			if theirs := other.Unit(at); !quantity.UnitsAgree(unit, theirs) {
				found := fmt.Sprintf("%s is in %s", q.ChannelName(c), theirs)
				return mismatch{found, "in " + unit, "convert the values"}
			}
		}
		if found := compareDomains(q, other); found != (mismatch{}) && !s.AnyPoints {
			return found
		}
	}
	return mismatch{}
}

// Read checks a data set, and returns a view of it that has the schema's labels, in their order.
func (s Schema) Read(data *artifacts.Dataset) (*artifacts.Dataset, error) {
	data = data.WithChoicesOf(s.Inputs...)
	if err := s.Check(Of(data, quantity.Names(s.Inputs), quantity.Names(s.Outputs))); err != nil {
		return nil, err
	}
	wanted, known := s.quantities(), s.quantities()
	for _, c := range data.Columns {
		known = append(known, c.Quantity)
	}
	for _, o := range s.Observables {
		if observer, err := o.Prepare(known); err == nil && s.predicts(o) && named(wanted, o.Column) < 0 {
			wanted = append(wanted, observer.Output)
		}
	}
	return data.Arranged(wanted...)
}

// ReadInputs is Read for a data set whose other columns are of no concern.
func (s Schema) ReadInputs(data *artifacts.Dataset) (*artifacts.Dataset, error) {
	data = data.WithChoicesOf(s.Inputs...)
	if err := s.Check(Of(data, quantity.Names(s.Inputs), nil)); err != nil {
		return nil, err
	}
	return data.Arranged(s.Inputs...)
}

// Merge returns s with what only other says, given that other fits it. It keeps its priors, unless other's are wider.
func (s Schema) Merge(other Schema) Schema {
	s.Inputs, s.Outputs = mergeQuantities(s.Inputs, other.Inputs), mergeQuantities(s.Outputs, other.Outputs)
	own := s.Observables
	for _, o := range other.Observables {
		if _, declared := definition(own, o.Column); !declared {
			s.Observables = append(slices.Clip(s.Observables), o)
		}
	}
	if spans(other.Priors, s.Priors) && !spans(s.Priors, other.Priors) {
		s.Priors = other.Priors
	}
	s.Physics = mergePhysics(s.Physics, other.Physics)
	return s
}

func mergeQuantities(own, others []quantity.Quantity) []quantity.Quantity {
	own = slices.Clone(own)
	for _, q := range others {
		at := named(own, q.Name)
		if at < 0 {
			own = append(own, q)
			continue
		}
		if len(own[at].Labels) == 0 {
			own[at].Labels = q.Labels
		}
		if len(own[at].Units) == 0 && len(q.Units) == q.Channels() {
			order, _ := quantity.OrderOf(own[at].Labels, q.Labels)
			own[at].Units = quantity.Arrange(order, slices.Clone(q.Units))
		}
	}
	return own
}
