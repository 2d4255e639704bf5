// Package units leads between physical values and the numbers that a model works on. On the way in, a value is
// transformed (by a logarithm, say), brought to scale 1 if the problem has a scaling law, then shifted and scaled. The
// way out undoes each step in turn. Both are recorded once, on a [graph], for training, prediction, gradients and
// export.
package units

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// Units holds the way to and from a model's numbers, and the statistics of the rows that it came from.
type Units struct {
	Inputs, Outputs []*Column
	// Law, if not nil, brings each sample to scale 1, so that the model obeys it exactly, far outside its data too.
	Law *quantity.Homogeneity
}

// A Column is one input or output.
type Column struct {
	quantity.Quantity
	Transforms transform.Set
	Scaling    train.Scaling
	// Mean, Least and Greatest are those of each physical value in training.
	Mean, Least, Greatest []float64
}

// New returns units that have no transforms, and no statistics yet. They follow the law if it covers the quantities.
func New(inputs, outputs []quantity.Quantity, law *quantity.Homogeneity) *Units {
	u := &Units{}
	for _, q := range inputs {
		u.Inputs = append(u.Inputs, &Column{Quantity: q})
	}
	for _, q := range outputs {
		u.Outputs = append(u.Outputs, &Column{Quantity: q})
	}
	if law.Covers(slices.Concat(inputs, outputs)...) && u.scaleSource(law) >= 0 {
		u.Law = law
	}
	return u
}

// scaleSource returns the input that gives a sample's scale, or -1.
func (u *Units) scaleSource(law *quantity.Homogeneity) int {
	return slices.IndexFunc(u.Inputs, func(c *Column) bool { return len(law.Scales[c.Name]) > 0 })
}

// Columns returns the inputs, then the outputs.
func (u *Units) Columns() []*Column { return slices.Concat(u.Inputs, u.Outputs) }

// Quantities returns those of the columns.
func Quantities(columns []*Column) (quantities []quantity.Quantity) {
	for _, c := range columns {
		quantities = append(quantities, c.Quantity)
	}
	return quantities
}

// Constants returns, by position, the values in the channels that training saw vary by no more than rounding.
func (c *Column) Constants() map[int]float64 {
	channels, constants := c.Channels(), map[int]float64{}
	for channel := range channels {
		varies := false
		for at := channel; at < len(c.Mean); at += channels {
			varies = varies || c.Greatest[at]-c.Least[at] > quantity.Rounding*math.Abs(c.Mean[at])
		}
		for at := channel; at < len(c.Mean) && !varies; at += channels {
			constants[at] = c.Mean[at]
		}
	}
	return constants
}

// A Header is what a model file says of its units, besides their arrays.
type Header struct {
	Homogeneous bool `json:"homogeneous,omitempty"`
	// The key is the first release's, so that it refuses a model whose transforms it would otherwise ignore.
	Transforms map[string]transform.Set `json:"logarithms,omitempty"`
}

// eachArray visits the statistics, with their names in a model file.
func (u *Units) eachArray(visit func(name string, c *Column, values *[]float64)) {
	for i, c := range u.Columns() {
		prefix := fmt.Sprint("input", i+1)
		if i >= len(u.Inputs) {
			prefix = fmt.Sprint("output", i-len(u.Inputs)+1)
		}
		visit(prefix+".shift", c, &c.Scaling.Shift)
		visit(prefix+".scale", c, &c.Scaling.Scale)
		visit(prefix+".mean", c, &c.Mean)
		visit(prefix+".min", c, &c.Least)
		visit(prefix+".max", c, &c.Greatest)
	}
}

// Stored returns the units as a model file holds them.
func (u *Units) Stored() (h Header, arrays []artifacts.Array) {
	h = Header{Homogeneous: u.Law != nil, Transforms: map[string]transform.Set{}}
	for _, c := range u.Columns() {
		if c.Transforms != nil {
			h.Transforms[c.Name] = c.Transforms
		}
	}
	u.eachArray(func(name string, c *Column, values *[]float64) {
		arrays = append(arrays, artifacts.Array{Name: name, Shape: c.Shape(), Float64: *values})
	})
	return h, arrays
}

// Open returns the units of a model file, given its arrays by name.
func Open(file *artifacts.Model, h Header, arrays map[string]artifacts.Array) (u *Units, err error) {
	u = New(AtOnePoint(file.Inputs), AtOnePoint(file.Outputs), file.Homogeneity)
	if !h.Homogeneous {
		u.Law = nil
	} else if u.Law == nil {
		return nil, errors.New("the model is marked homogeneous, but its physics does not say how")
	}
	columns := u.Columns()
	for name, set := range h.Transforms {
		i := slices.IndexFunc(columns, func(c *Column) bool { return c.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the model transforms %q, which is none of its inputs and outputs", name)
		}
		if err := set.Validate(columns[i].Quantity, file.Inputs); err != nil {
			return nil, err
		}
		columns[i].Transforms = set
	}
	u.eachArray(func(name string, c *Column, values *[]float64) {
		*values = arrays[name].Float64
		c.Scaling.Channels = c.Channels()
		if len(*values) != c.Size() && err == nil {
			err = fmt.Errorf("array %q has %d values, %v needs %d", name, len(*values), c.Quantity, c.Size())
		}
	})
	return u, err
}
