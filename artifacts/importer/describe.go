package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// String tells how the files were understood, in a few lines for each column.
func (im *Import) String() string {
	var lines []string
	add := func(format string, args ...any) {
		lines = append(lines, quantity.Printable(fmt.Sprintf(format, args...)))
	}
	add("%d samples", im.Rows)
	if im.key.Values != nil {
		add("named by the column %q", im.key.Name)
	}
	for i, c := range im.Header.Columns[:len(im.columns)+len(im.observers)] {
		kind := "number"
		switch {
		case c.IsField():
			kind = fmt.Sprint("field ", c.Shape())
		case c.IsOnMesh():
			kind = kindOnMesh(c.Quantity)
		case c.Size() > 1:
			kind = fmt.Sprint("vector ", c.Shape())
		}
		add("%s: %s, %s", c.Name, kind, c.Type)
		if i < len(im.columns) {
			from := im.columns[i]
			add("  from %s: %s, shape %v", from.source, from.array.Origin, from.array.Shape)
			if keys := from.keyNames(); keys != nil && from.source.Key == "" {
				add("  keys, not values: %s", lists.Quote(keys))
			}
			if from.join != nil && from.join.parent.source.Path != from.source.Path {
				add("  joined with %s on %q", from.join.parent.Name, from.join.key)
			}
		} else {
			o := im.Header.Observables[i-len(im.columns)]
			add("  computed: %s of %s", o.Kind, o.Fields[0])
		}
		for _, axis := range c.Axes {
			add("  axis %s: %s", axis.Name, describeAxis(axis))
		}
		if c.Labels != nil {
			add("  labels: %s", lists.Quote(c.Labels))
		}
		if c.Units != nil {
			add("  units: %s", lists.Quote(c.Units))
		}
	}
	for _, f := range im.meshes {
		f.describe(add)
	}
	for _, s := range im.Header.Symmetries {
		add("declared symmetric under %s", s.Name)
	}
	if im.Header.ShiftInvariant {
		add("declared invariant under shifts along the periodic axes")
	}
	return strings.Join(lines, "\n")
}

func (c *column) keyNames() (names []string) {
	for _, key := range c.array.Keys {
		if key.IsSure() && !key.IsValue {
			names = append(names, key.Name)
		}
	}
	return names
}

func describeAxis(axis quantity.Axis) string {
	if axis.IsScattered() {
		var ranges []string
		for _, name := range slices.Sorted(maps.Keys(axis.Positions)) {
			low, high := slices.Min(axis.Positions[name]), slices.Max(axis.Positions[name])
			ranges = append(ranges, fmt.Sprintf("%s in [%.6g, %.6g]", name, low, high))
		}
		return fmt.Sprintf("%d scattered points, %s, weights summing to %.4g",
			axis.Len(), strings.Join(ranges, ", "), axis.Measure())
	}
	spacing, end := "unevenly spaced", "]"
	if isEvenlySpaced(quantity.Axis{Coordinates: axis.Coordinates}) {
		spacing = "evenly spaced"
	}
	if axis.IsPeriodic() {
		end = "), periodic"
	}
	return fmt.Sprintf("%d points, %s on [%.6g, %.6g%s",
		axis.Len(), spacing, axis.Start(), axis.Start()+axis.Length(), end)
}
