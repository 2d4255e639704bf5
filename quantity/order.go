package quantity

import (
	"slices"
	"strings"
)

// An Order holds, for each channel that is wanted, its position among those given. Nil leaves them as they are.
type Order []int

// OrderOf matches labels by name, and reports whether both lists have the same ones. Letter case counts only where
// labels differ in nothing else. Channels without labels on either side go by position.
func OrderOf(wanted, given []string) (Order, bool) {
	if len(wanted) == 0 || len(given) == 0 || slices.Equal(wanted, given) {
		return nil, true
	}
	for _, key := range []func(string) string{strings.TrimSpace, foldLabel} {
		if order, ok := orderBy(key, wanted, given); ok && slices.IsSorted(order) {
			return nil, true
		} else if ok {
			return order, true
		}
	}
	return nil, slices.EqualFunc(wanted, given, strings.EqualFold)
}

func foldLabel(label string) string { return strings.ToLower(strings.TrimSpace(label)) }

// orderBy fails unless the keys of both lists are distinct and the same.
func orderBy(key func(string) string, wanted, given []string) (order Order, ok bool) {
	positions := make(map[string]int, len(given))
	for at, label := range given {
		positions[key(label)] = at
	}
	for _, label := range wanted {
		at, found := positions[key(label)]
		if !found {
			return nil, false
		}
		delete(positions, key(label))
		order = append(order, at)
	}
	return order, len(wanted) == len(given)
}

// Inverse returns the order that undoes o.
func (o Order) Inverse() Order {
	inverse := slices.Clone(o)
	for c, at := range o {
		inverse[at] = c
	}
	return inverse
}

// Arrange puts the channels in order, in place, at each point of any number of samples. It returns the values.
func Arrange[S ~[]T, T any](o Order, values S) S {
	if o == nil {
		return values
	}
	given := make(S, len(o))
	for point := range slices.Chunk(values, len(o)) {
		copy(given, point)
		for c, at := range o {
			point[c] = given[at]
		}
	}
	return values
}
