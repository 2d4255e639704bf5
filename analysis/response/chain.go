package response

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"fnmflow/analysis/committee"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A chain leads from the parameters through one model to its observables.
type chain struct {
	model *committee.Member
	// quantities holds the space's columns and then, as they are added, all that follows from them.
	// The other fields refer to it by position.
	quantities      []quantity.Quantity
	paintings       []painting
	inputs, outputs []int
	observations    []observation
	// given is what the model and the observations read of the parameters and their fields, and results what they give.
	given, results []int
}

type painting struct {
	painter
	to int
}

type observation struct {
	*quantity.Observer
	fields []int
	to     int
}

func newChain(model *committee.Member, s *Space) (*chain, error) {
	c := &chain{model: model, quantities: slices.Clone(s.columns)}
	for _, q := range model.Inputs {
		at, err := c.provide(q.Name, q.Axes, s)
		if err != nil {
			return nil, err
		}
		if c.quantities[at].Size() != q.Size() {
			return nil, fmt.Errorf("the prior gives %v, and the model reads %v", c.quantities[at], q)
		}
		c.inputs = append(c.inputs, at)
	}
	for _, q := range model.Outputs {
		if c.outputs = append(c.outputs, c.add(q)); !q.IsField() {
			c.results = append(c.results, len(c.quantities)-1)
		}
	}
	var unobserved error
	for _, o := range model.Observables {
		if indexOf(c.observables(), o.Column) < 0 {
			unobserved = cmp.Or(unobserved, c.observe(o, s))
		}
	}
	if len(c.results) == 0 {
		return nil, cmp.Or(unobserved, errors.New("it predicts only fields, and its data declared no observable of them"))
	}
	return c, nil
}

func (c *chain) add(q quantity.Quantity) int {
	c.quantities = append(c.quantities, q)
	return len(c.quantities) - 1
}

// provide returns the position of a parameter column or of a field that is made from one.
func (c *chain) provide(name string, axes []quantity.Axis, s *Space) (int, error) {
	at := indexOf(c.quantities, name)
	if at < 0 {
		p, err := painterOf(name, axes, c.model.Model, s)
		if err != nil {
			return 0, err
		}
		at = c.add(p.field)
		c.paintings = append(c.paintings, painting{p, at})
	}
	if !slices.Contains(c.given, at) {
		c.given = append(c.given, at)
	}
	return at, nil
}

// observe adds an observable if one of its fields is predicted. The parameters must give the others.
func (c *chain) observe(o quantity.Observable, s *Space) (err error) {
	predicted := slices.IndexFunc(c.model.Outputs, func(q quantity.Quantity) bool { return slices.Contains(o.Fields, q.Name) })
	if predicted < 0 {
		return nil
	}
	fields, quantities := make([]int, len(o.Fields)), make([]quantity.Quantity, len(o.Fields))
	for i, name := range o.Fields {
		if at := indexOf(c.model.Outputs, name); at >= 0 {
			fields[i] = c.outputs[at]
		} else if fields[i], err = c.provide(name, c.model.Outputs[predicted].Axes, s); err != nil {
			return fmt.Errorf("%s needs %s, and %w", o.Column, name, err)
		}
		quantities[i] = c.quantities[fields[i]]
	}
	observer, err := o.Prepare(quantities)
	if err != nil {
		return err
	}
	to := c.add(observer.Output)
	c.observations, c.results = append(c.observations, observation{observer, fields, to}), append(c.results, to)
	return nil
}

func (c *chain) observables() []quantity.Quantity { return lists.Pick(nil, c.quantities, c.results) }

// cost counts the model's operations, and as many as it takes to make or to read each value on the way.
func (c *chain) cost() int {
	const perValue = 200
	cost := c.model.FLOPs()
	for _, q := range c.quantities {
		cost += perValue * q.Size()
	}
	return cost
}
