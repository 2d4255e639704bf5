package response

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

// checkCoefficients refuses to change a random field whose coefficients are an input. To such a model they would go on
// meaning the field that it was trained on.
func checkCoefficients(own []quantity.Parameter, given quantity.Parameter, inputs []quantity.Quantity) error {
	for _, p := range own {
		same := p.Prior == given.Prior && (p.Axes == nil || slices.EqualFunc(p.Axes, given.Axes, nn.SameExtent))
		if p.Field == cmp.Or(given.Field, given.Column) && !same && surrogate.Index(inputs, p.Column) >= 0 {
			return fmt.Errorf("changes the field %q, and a model that reads its coefficients %q cannot follow; "+
				"give a prior on %[2]q, or use models that read %[1]q", p.Field, p.Column)
		}
	}
	return nil
}

// checkReach returns an error if the space has a prior that is not that of training, and that the chain's model cannot
// respond to. It lists the other columns that vary and that the model does not read.
func (s *Surrogate) checkReach(c *surrogate.Chain) (unread []string, err error) {
	for _, b := range s.Space.blocks {
		input := slices.IndexFunc(c.Reads[:len(c.Inputs)], func(given int) bool { return s.origin(given) == b.column })
		if input < 0 && b.Kind != quantity.Constant {
			unread = append(unread, b.Column)
		}
		var least, greatest []float64
		if input >= 0 {
			least, greatest = c.Range(input)
		}
		isField := input >= 0 && s.sources[c.Reads[input]] != b.column
		for at := b.offset; at < b.offset+b.Dim; at++ {
			switch was, known := priorAt(c.Priors, b.Column, at); {
			case known && sameDraw(was, b.Prior), !known && input < 0:
			case input < 0:
				return nil, fmt.Errorf("does not read %q, so it cannot respond to another prior of it; "+
					"train a model that does", cmp.Or(b.Field, b.Column))
			case isField && slices.Equal(least, greatest):
				return nil, errNeverVaried("one " + c.Inputs[input].Name)
			case !isField && b.Kind != quantity.Choice && least[at] == greatest[at] && !b.holds(least[at]):
				name := quantity.ColumnNames(s.Space.columns[b.column:][:1])[at]
				return nil, errNeverVaried(fmt.Sprint(name, " = ", least[at]))
			}
		}
	}
	return unread, nil
}

// origin returns the column of the space that is, or makes, one of the quantities that the models are given.
func (s *Surrogate) origin(given int) int {
	if field := s.sources[given] - len(s.Space.columns); field >= 0 {
		return s.fields[field].column
	}
	return s.sources[given]
}

// holds reports whether the block is constant at a value, which may have been stored in single precision.
func (b block) holds(value float64) bool {
	return b.Kind == quantity.Constant && float32(b.Mean) == float32(value)
}

func errNeverVaried(seen string) error {
	return fmt.Errorf("saw only %s in training, so it cannot respond to another; "+
		"train on data in which that varies", seen)
}

// priorAt returns the prior that draws a value of a column, if there is one.
func priorAt(priors []quantity.Prior, column string, offset int) (quantity.Prior, bool) {
	for _, p := range priors {
		if p.Column != column {
			continue
		}
		if offset -= p.Size(); offset < 0 {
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
