package schema

import (
	"fmt"
	"slices"

	"fnmflow/quantity"
)

// comparePriors allows for any other prior of what the model reads, as long as the values mean the same. A parameter
// that it does not read is a condition of all its samples, so the two ranges of that must meet.
func (s Schema) comparePriors(priors []quantity.Prior) mismatch {
	own, others := byValue(s.Priors), byValue(priors)
	for _, column := range columnsOf(s.Priors) {
		for i := range min(len(own[column]), len(others[column])) {
			ours, theirs := own[column][i], others[column][i]
			if advice := s.objection(ours, theirs); advice != "" {
				found := fmt.Sprintf("the prior of %q is %s", column, theirs.Describe())
				return mismatch{found, ours.Describe(), advice}
			}
		}
	}
	return mismatch{}
}

// objection says why two priors of a value do not go together, or returns "".
func (s Schema) objection(ours, theirs quantity.Prior) string {
	readsColumn, readsField := named(s.Inputs, ours.Column) >= 0, named(s.Inputs, ours.Field) >= 0
	switch {
	case readsColumn && !sameField(ours, theirs):
		return fmt.Sprintf("another field's coefficients mean something else, so train with %q as the input",
			ours.Field)
	case !readsColumn && !readsField && !overlap(ours, theirs):
		return "a model that does not read it cannot tell the two apart, so train with it as an input"
	}
	return ""
}

func columnsOf(priors []quantity.Prior) (columns []string) {
	for _, p := range priors {
		columns = append(columns, p.Column)
	}
	return slices.Compact(columns)
}

// byValue returns the prior of each value of each column.
func byValue(priors []quantity.Prior) map[string][]quantity.Prior {
	columns := map[string][]quantity.Prior{}
	for _, p := range priors {
		if p.Validate() != nil { // it has no range to compare, and whatever draws from it refuses it
			continue
		}
		for range min(p.Dim, quantity.MaxPriorDim) {
			columns[p.Column] = append(columns[p.Column], p)
		}
	}
	return columns
}

// sameField reports whether the same coefficients give the same field under both priors, if both give one.
func sameField(a, b quantity.Prior) bool {
	a.Low, a.High, a.Dim = b.Low, b.High, b.Dim
	return a.Field == "" || b.Field == "" || a == b
}

// drawn returns the values of a choice that have a weight.
func drawn(p quantity.Prior) (values []string) {
	for _, v := range p.Values.All {
		if v.Value > 0 {
			values = append(values, v.Name)
		}
	}
	return values
}

func overlap(a, b quantity.Prior) bool {
	if a.Kind == quantity.Choice || b.Kind == quantity.Choice {
		return slices.ContainsFunc(drawn(a), func(value string) bool { return slices.Contains(drawn(b), value) })
	}
	aLow, aHigh := a.Range()
	bLow, bHigh := b.Range()
	return aLow <= bHigh && bLow <= aHigh
}

// spans reports whether the wide priors have every value of the narrow ones, over at least the same range.
func spans(wide, narrow []quantity.Prior) bool {
	covers := func(w, n quantity.Prior) bool {
		if slices.ContainsFunc(drawn(n), func(value string) bool { return !slices.Contains(drawn(w), value) }) {
			return false
		}
		wLow, wHigh := w.Range()
		nLow, nHigh := n.Range()
		return wLow <= nLow && nHigh <= wHigh
	}
	columns := byValue(wide)
	for column, values := range byValue(narrow) {
		if !slices.EqualFunc(columns[column], values, covers) {
			return false
		}
	}
	return true
}
