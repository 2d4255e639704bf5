package analysis

import (
	"errors"
	"fmt"
	"slices"
)

// A Summary is an experiment's runs, averaged over seeds.
type Summary struct {
	// Tables are ordered by group, with vectors before fields.
	Tables []Table
	// Missing lists the absent runs: of those expected or else of those that the labels, sizes and seeds imply.
	Missing []Key
}

// Summarize averages runs over their seeds. The order of runs does not matter.
func Summarize(runs []Run, expected []Key) (Summary, error) {
	if len(runs) == 0 {
		return Summary{}, errors.New("there is no result to aggregate")
	}
	runs = slices.SortedFunc(slices.Values(runs), func(a, b Run) int { return a.Compare(b.Key) })
	if err := checkComparable(runs); err != nil {
		return Summary{}, err
	}
	summary := Summary{Missing: missingRuns(runs, expected)}
	for _, name := range distinct(runs, func(r Run) string { return r.Group }) {
		g := group{
			runs:    where(runs, func(r Run) bool { return r.Group == name }),
			missing: where(summary.Missing, func(k Key) bool { return k.Group == name }),
		}
		for _, q := range g.quantities() {
			summary.Tables = append(summary.Tables, g.table(q))
		}
	}
	return summary, nil
}

// checkComparable takes sorted runs.
func checkComparable(runs []Run) error {
	for i, b := range runs[1:] {
		switch a := runs[i]; {
		case a.Key == b.Key:
			return fmt.Errorf("model %v is given twice; tell two models apart with evaluate's --label or --group",
				a.Key)
		case a.Group == b.Group && a.TestData != b.TestData:
			return fmt.Errorf("models %v and %v were scored on different test data; "+
				"give each test set its own --group in evaluate", a.Key, b.Key)
		}
	}
	return nil
}

func impliedRuns(runs []Run) (wanted []Key) {
	for _, name := range distinct(runs, func(r Run) string { return r.Group }) {
		members := where(runs, func(r Run) bool { return r.Group == name })
		sizes := distinct(members, func(r Run) int { return r.N })
		seeds := distinct(members, func(r Run) int64 { return r.Seed })
		for _, label := range distinct(members, func(r Run) string { return r.Label }) {
			for _, n := range sizes {
				for _, seed := range seeds {
					wanted = append(wanted, Key{name, label, n, seed})
				}
			}
		}
	}
	return wanted
}

func missingRuns(runs []Run, wanted []Key) []Key {
	if len(wanted) == 0 {
		wanted = impliedRuns(runs)
	}
	present := map[Key]bool{}
	for _, r := range runs {
		present[r.Key] = true
	}
	missing := where(wanted, func(k Key) bool { return !present[k] })
	slices.SortFunc(missing, Key.Compare)
	return slices.Compact(missing)
}

func where[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// distinct returns the values that property takes over list, in order of first appearance.
func distinct[T any, V comparable](list []T, property func(T) V) []V {
	var values []V
	for _, item := range list {
		if value := property(item); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}
