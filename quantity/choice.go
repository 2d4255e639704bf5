package quantity

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// MaxChoices is the largest number of values that a choice may have.
const MaxChoices = 64

// A OneHot is a choice as a vector holds it, so that no model sees an order in it: from channel First on there is a
// channel for each of the Values, which is 1 for the one that is chosen and 0 for the others.
type OneHot struct {
	Name   string
	First  int
	Values []string
}

// Labels returns those of its channels, as in material=steel.
func (h OneHot) Labels() (labels []string) {
	for _, value := range h.Values {
		labels = append(labels, h.Name+"="+value)
	}
	return labels
}

// Text returns the value that is chosen in a sample of the whole vector.
func (h OneHot) Text(sample []float64) string {
	return h.Values[floats.MaxIdx(sample[h.First:][:len(h.Values)])]
}

// OneHotAt returns the choice that a channel of q belongs to, if there is one.
func (q Quantity) OneHotAt(channel int) (OneHot, bool) {
	if len(q.Labels) != q.Size() || channel >= len(q.Labels) {
		return OneHot{}, false
	}
	for _, name := range q.Choices {
		belongs := func(c int) bool { return c >= 0 && c < len(q.Labels) && strings.HasPrefix(q.Labels[c], name+"=") }
		if !belongs(channel) {
			continue
		}
		h := OneHot{Name: name, First: channel}
		for belongs(h.First - 1) {
			h.First--
		}
		for c := h.First; belongs(c); c++ {
			h.Values = append(h.Values, q.Labels[c][len(name)+1:])
		}
		return h, true
	}
	return OneHot{}, false
}

// AsChoice returns the choice that is all of q, if there is one.
func (q Quantity) AsChoice() (OneHot, bool) {
	h, ok := q.OneHotAt(0)
	return h, ok && len(h.Values) == q.Size()
}

// WithChoicesOf returns q with the values that its choices have only in other, each after its choice's own. It also
// returns the channel of q that each of the result's comes from, or -1. That is nil if no value is added.
func (q Quantity) WithChoicesOf(other Quantity) (wide Quantity, sources []int) {
	if q.Choices == nil || len(q.Labels) != q.Size() {
		return q, nil
	}
	wide = Quantity{Name: q.Name, Choices: q.Choices}
	add := func(source int, label, unit string) {
		sources, wide.Labels = append(sources, source), append(wide.Labels, label)
		if q.Units != nil {
			wide.Units = append(wide.Units, unit)
		}
	}
	for c, label := range q.Labels {
		add(c, label, q.Unit(c))
		own, ok := q.OneHotAt(c)
		if !ok || c < own.First+len(own.Values)-1 {
			continue
		}
		for k, theirs := range other.Labels {
			isSame := func(ours string) bool { return strings.EqualFold(ours, theirs) }
			h, _ := other.OneHotAt(k)
			if strings.EqualFold(h.Name, own.Name) && !slices.ContainsFunc(q.Labels, isSame) {
				add(-1, own.Name+"="+h.Values[k-h.First], q.Unit(c))
			}
		}
	}
	if len(sources) == q.Size() {
		return q, nil
	}
	wide.Components = []int{len(sources)}
	return wide, sources
}

// SheetColumns is ColumnNames for a table that has each choice as one column of text. It also returns the values of
// each column, which are nil for a number.
func SheetColumns(quantities []Quantity) (names []string, choices [][]string) {
	all := ColumnNames(quantities)
	for _, q := range quantities {
		for c, name := range all[:q.Size()] {
			if h, ok := q.OneHotAt(c); !ok {
				names, choices = append(names, name), append(choices, nil)
			} else if c == h.First {
				names, choices = append(names, h.Name), append(choices, h.Values)
			}
		}
		all = all[q.Size():]
	}
	return names, choices
}

// IsDiscrete reports whether p draws whole numbers: integers, or the positions of choices.
func (p Prior) IsDiscrete() bool { return p.Kind == Integer || p.Kind == Choice }

// Size returns the number of values that p has in its column. That is Dim, except that a choice is a OneHot.
func (p Prior) Size() int {
	if p.Kind != Choice {
		return p.Dim
	}
	size := 0
	for range p.Values.All {
		size++
	}
	return size
}

// Store writes the parameters x, [Dim], as their column holds them, [Size]. dst may start where x does.
func (p Prior) Store(dst, x []float64) {
	if p.Kind != Choice {
		copy(dst, x[:p.Dim])
		return
	}
	chosen := int(x[0])
	clear(dst[:p.Size()])
	dst[chosen] = 1
}

// Text writes a value that p draws: a choice by its name.
func (p Prior) Text(x float64) string {
	if p.Kind == Choice {
		return p.Values.Names()[int(x)]
	}
	return fmt.Sprintf("%.15g", x)
}

// Share returns the ends of the part of the unit interval whose quantile is x, for a discrete prior.
func (p Prior) Share(x float64) (from, to float64) {
	if p.Kind == Integer {
		count := p.High - p.Low + 1
		return (x - p.Low) / count, (x - p.Low + 1) / count
	}
	for i, v := range p.Values.All {
		if i <= int(x) {
			from, to = to, to+v.Value
		}
	}
	return from / p.totalWeight(), to / p.totalWeight()
}

func (p Prior) totalWeight() (total float64) {
	for _, v := range p.Values.All {
		total += v.Value
	}
	return total
}

// Level is the quantile of one component of a discrete prior. It never gives a choice of weight 0.
func (p Prior) Level(u float64) (x float64) {
	if p.Kind == Integer {
		return min(p.Low+math.Floor(u*(p.High-p.Low+1)), p.High)
	}
	left := u * p.totalWeight()
	for i, v := range p.Values.All {
		if v.Value > 0 && left >= 0 {
			x, left = float64(i), left-v.Value
		}
	}
	return x
}

func (p Prior) validateDiscrete() error {
	const largest = 1e15
	if p.Kind == Integer {
		if p.Low != math.Trunc(p.Low) || p.High != math.Trunc(p.High) || max(-p.Low, p.High) > largest {
			return fmt.Errorf("the prior of %q has the range [%g, %g]; an integer needs whole numbers, up to %g",
				p.Column, p.Low, p.High, largest)
		}
		return nil
	}
	values, total := p.Values.Items(), p.totalWeight()
	isNegative := func(v NamedNumber) bool { return v.Value < 0 }
	switch {
	case p.Dim != 1 || len(values) < 1 || len(values) > MaxChoices:
		return fmt.Errorf("the prior of %q must be one choice among 1 to %d values", p.Column, MaxChoices)
	case !(total > 0 && IsFinite(total)) || slices.ContainsFunc(values, isNegative):
		return fmt.Errorf("the prior of %q needs a positive weight, and no negative one", p.Column)
	}
	for i, v := range values {
		if slices.ContainsFunc(values[:i], func(o NamedNumber) bool { return strings.EqualFold(o.Name, v.Name) }) {
			return fmt.Errorf("the prior of %q has the choice %q twice", p.Column, v.Name)
		}
	}
	return nil
}
