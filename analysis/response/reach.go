package response

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

// checkCoefficients refuses to change a random field whose coefficients are an input. To such a model they would go on
// meaning the field that it was trained on.
func checkCoefficients(own []quantity.Parameter, given quantity.Parameter, inputs []quantity.Quantity) error {
	for _, p := range own {
		same := p.Prior == given.Prior && (p.Axes == nil || slices.EqualFunc(p.Axes, given.Axes, nn.SameExtent))
		if p.Field == cmp.Or(given.Field, given.Column) && !same && indexOf(inputs, p.Column) >= 0 {
			return fmt.Errorf("changes the field %q, and a model that reads its coefficients %q cannot follow; give a prior on %[2]q, or use models that read %[1]q",
				p.Field, p.Column)
		}
	}
	return nil
}

// checkReach returns an error if the space has a prior that is not that of training, and that the chain's model cannot
// respond to. It lists the other columns that vary and that the model does not read.
func (c *chain) checkReach(s *Space) (unread []string, err error) {
	for _, b := range s.blocks {
		input := c.inputFrom(b.column)
		var least, greatest []float64
		if input >= 0 {
			least, greatest = c.model.Range(input)
		} else if b.Kind != quantity.Constant {
			unread = append(unread, b.Column)
		}
		for at := b.offset; at < b.offset+b.Dim; at++ {
			switch was, known := priorAt(c.model.Priors, b.Column, at); {
			case known && sameDraw(was, b.Prior), !known && input < 0:
			case input < 0:
				return nil, fmt.Errorf("does not read %q, so it cannot respond to another prior of it; train a model that does", cmp.Or(b.Field, b.Column))
			case slices.Equal(least, greatest) && c.inputs[input] != b.column:
				return nil, errNeverVaried("one " + c.model.Inputs[input].Name)
			case c.inputs[input] == b.column && least[at] == greatest[at] && !b.holds(least[at]):
				return nil, errNeverVaried(fmt.Sprint(quantity.ColumnNames(s.columns[b.column:][:1])[at], " = ", least[at]))
			}
		}
	}
	return unread, nil
}

// inputFrom returns the model's first input that is a column of the space or is made from it, or -1.
func (c *chain) inputFrom(column int) int {
	return slices.IndexFunc(c.inputs, func(at int) bool {
		return at == column || slices.ContainsFunc(c.paintings, func(p painting) bool { return p.to == at && p.column == column })
	})
}

// holds reports whether the block is constant at a value, which may have been stored in single precision.
func (b block) holds(value float64) bool {
	return b.Kind == quantity.Constant && float32(b.Mean) == float32(value)
}

func errNeverVaried(seen string) error {
	return fmt.Errorf("saw only %s in training, so it cannot respond to another; train on data in which that varies", seen)
}

// priorAt returns the prior that draws a value of a column, if there is one.
func priorAt(priors []quantity.Prior, column string, offset int) (quantity.Prior, bool) {
	for _, p := range priors {
		if p.Column != column {
			continue
		}
		if offset -= p.Dim; offset < 0 {
			return p, true
		}
	}
	return quantity.Prior{}, false
}

// sameDraw reports whether a and b draw a value alike. A list may group independent values in any way.
func sameDraw(a, b quantity.Prior) bool {
	if a.Field == "" {
		a.Dim = b.Dim
	}
	return a == b
}
