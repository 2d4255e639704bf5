package importer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

// headerCoordinates returns the places of a table's columns if its header gives them, and whether it only counts.
func headerCoordinates(header []string) (coordinates []float64, counts bool) {
	coordinates, counts = table.Coordinates(header)
	if coordinates == nil || counts {
		return nil, counts
	}
	return evenIfRounded(coordinates), false
}

// evenIfRounded makes coordinates that are evenly spaced but for their rounding exactly so.
func evenIfRounded(coordinates []float64) []float64 {
	const rounding = 0.01 // of a step
	even := quantity.UniformAxis("", len(coordinates), coordinates[0], coordinates[len(coordinates)-1]).Coordinates
	if floats.Distance(coordinates, even, math.Inf(1)) <= rounding*(even[1]-even[0]) {
		return even
	}
	return coordinates
}

// readHeader notes the coordinates in the header of a field's table, unless the flags in g take their place.
func (c *column) readHeader(g Grid, observables []quantity.Observable) error {
	axis := c.Axes[0]
	if len(c.Axes) > 1 || axis.Len() != len(c.array.Header) || g.Coordinates.Path != "" {
		return nil
	}
	coordinates, counts := headerCoordinates(c.array.Header)
	needsLength := slices.ContainsFunc(observables, func(o quantity.Observable) bool {
		usesSpacing := o.Kind == quantity.Integral && g.Weights.Path == ""
		return o.Fields[0] == c.Name && (usesSpacing || o.Kind == quantity.Point)
	})
	if counts && needsLength && g.Extent == nil {
		return fmt.Errorf("%s: its header may hold coordinates or only count the columns; say "+
			"--extent %[2]s=%s:%s or --extent %[2]s=0:1",
			c.source, axis.Name, c.array.Header[0], c.array.Header[axis.Len()-1])
	}
	if coordinates == nil {
		return nil
	}
	isUneven := slices.IsSorted(coordinates) && !isEvenlySpaced(quantity.Axis{Coordinates: coordinates})
	if g.Extent != nil && !isUneven {
		return nil
	}
	if err := checkIncreasing(coordinates); err != nil {
		return fmt.Errorf("%s: in its header, %w, or set the header aside with --coordinates", c.source, err)
	}
	c.header = coordinates
	return nil
}

func headersFirst(columns []*column) []*column {
	columns = slices.Clone(columns)
	slices.SortStableFunc(columns, func(a, b *column) int { return len(b.header) - len(a.header) })
	return columns
}

// following returns the grid, and the axis that files state, for a field that shares an axis with the table headed.
// The table's own axis must be placed first.
func (g Grid) following(headed *column, own, stated quantity.Axis) (Grid, quantity.Axis) {
	header := quantity.Axis{Coordinates: headed.header}
	if own.Len() != header.Len() && isEvenlySpaced(header) {
		placed := headed.Axes[0]
		g.Extent = []float64{placed.Start(), placed.Start() + placed.Length()}
		return g, stated
	}
	ends := []float64{header.Start(), header.Coordinates[header.Len()-1]}
	if g.Periodicity == NotPeriodic && slices.Equal(g.Extent, ends) {
		g.Extent = nil
	}
	stated.Coordinates = headed.header
	return g, stated
}
