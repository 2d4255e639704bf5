package artifacts

import (
	"fmt"
	"maps"
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Arranged returns a view of the data set in which the column of each quantity has that quantity's labels, in their
// order. It is an error if a column has other labels. The view shares the open file.
func (d *Dataset) Arranged(quantities ...quantity.Quantity) (*Dataset, error) {
	view := *d
	view.Columns, view.leaves = slices.Clone(d.Columns), maps.Clone(d.leaves)
	for _, q := range quantities {
		l := view.leaves[q.Name]
		if len(q.Labels) == 0 || len(l.Labels) == 0 {
			continue
		}
		order, ok := quantity.OrderOf(q.Labels, l.Labels)
		if !ok || len(l.Labels) != l.Channels() {
			return nil, fmt.Errorf(
				"%s: the values of %s are %s, where %s are needed; name them alike with --labels in import-data",
				d.Path, q.Name, lists.Quote(l.Labels), lists.Quote(q.Labels))
		}
		if w := l.widening; w != nil {
			l.widening = &widening{w.stored, quantity.Arrange(order, slices.Clone(w.sources))}
		} else if l.order == nil {
			l.order = order
		} else {
			l.order = quantity.Arrange(order, slices.Clone(l.order))
		}
		l.Labels = q.Labels
		if len(l.Units) == len(order) {
			l.Units = quantity.Arrange(order, slices.Clone(l.Units))
		}
		view.leaves[q.Name] = l
		view.Columns[slices.IndexFunc(d.Columns, func(c Column) bool { return c.Name == q.Name })] = l.Column
	}
	return &view, nil
}

// arrange puts the batch's values in the order of the view's labels.
func (s *scanner) arrange() {
	for column, name := range s.names {
		quantity.Arrange(s.leaves[name].order, s.batch.Values[column])
		if w := s.leaves[name].widening; w != nil {
			s.batch.Values[column] = w.apply(s.batch.Values[column])
		}
	}
}
