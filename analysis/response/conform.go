package response

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fnmflow/analysis/surrogate"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// conform checks the parameters against the columns that the models know, and gives each choice the values of its
// column, in their order. With an error it returns the line of the parameter at fault.
func conform(parameters []quantity.Parameter, known []quantity.Quantity) (line int, err error) {
	offset := 0
	for i := range parameters {
		p := &parameters[i]
		if i > 0 && p.Column != parameters[i-1].Column {
			offset = 0
		}
		if at := surrogate.Index(known, cmp.Or(p.Field, p.Column)); at >= 0 {
			if err := conformTo(p, known[at], offset); err != nil {
				return p.Line, err
			}
		}
		offset += p.Size()
	}
	return 0, nil
}

// conformTo does so for a parameter that starts at an offset in its column.
func conformTo(p *quantity.Parameter, q quantity.Quantity, offset int) error {
	for c := offset; c < offset+p.Dim; c++ {
		if h, ok := q.OneHotAt(c); ok && p.Kind != quantity.Choice {
			return fmt.Errorf("%q is a choice among %s in the model, so its kind must be choice",
				h.Name, lists.Quote(h.Values))
		}
		if !quantity.UnitsAgree(p.Unit, q.Unit(c)) {
			return fmt.Errorf("%q is in %q here, and in %q in the model; convert it", q.Name, p.Unit, q.Unit(c))
		}
	}
	if p.Kind != quantity.Choice {
		return nil
	}
	h, ok := q.OneHotAt(offset)
	if !ok {
		return fmt.Errorf("%q is a choice here, and a number in the model", q.Name)
	}
	weights := make([]float64, len(h.Values))
	for _, v := range p.Values.All {
		at := slices.IndexFunc(h.Values, func(value string) bool { return strings.EqualFold(value, v.Name) })
		if at < 0 {
			return fmt.Errorf("%q has no choice %q in the model; it has %s", h.Name, v.Name, lists.Quote(h.Values))
		}
		weights[at] = v.Value
	}
	p.Prior = choiceAmong(p.Column, h.Values, weights)
	return nil
}

func choiceAmong(column string, values []string, weights []float64) quantity.Prior {
	items := make([]quantity.NamedNumber, len(values))
	for i, value := range values {
		items[i] = quantity.NamedNumber{Name: value, Value: weights[i]}
	}
	return quantity.Prior{Kind: quantity.Choice, Column: column, Dim: 1, Values: quantity.ListOf(items...)}
}
