package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Grid says where the points of an axis lie.
type Grid struct {
	// Extent, if set, holds the two ends. Points, unless 0, is the number of points from one to the other.
	Extent      []float64
	Points      int
	Periodicity Periodicity
	// Coordinates, if it has a path, is a list of increasing numbers, or scattered points as [points][directions].
	Coordinates formats.Source
	// Weights, if it has a path, holds the quadrature weight of each point.
	Weights formats.Source
	// steps holds the coordinates that the runs were interpolated to.
	steps []float64
}

// placeAxes pairs the axes that have no names, and gives each its grid from the flags or from a table's header.
func placeAxes(files *array.Files, r Request, columns []*column) error {
	var unnamed []*quantity.Quantity
	for i, c := range columns {
		if c.IsField() && !c.array.StatesGrid && r.Inputs[i].Axes == nil {
			unnamed = append(unnamed, &c.Quantity)
		}
	}
	if reference, ambiguous := quantity.PairAxes(unnamed); ambiguous != nil {
		q := ambiguous[0]
		return fmt.Errorf("the axes of %s %v can be paired with those of %s %v in more than one way; name them, with "+
			"--axes %[1]s=LIST --axes %[3]s=LIST, and use one name for an axis that they share",
			q.Name, q.Shape(), reference.Name, reference.Shape())
	}
	names := slices.Collect(maps.Keys(r.Grids))
	for _, c := range columns {
		if !c.IsField() {
			continue
		}
		name := c.Axes[0].Name
		if err := c.readHeader(r.Grids[name], r.Observables); err != nil {
			return err
		}
		if c.header != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := r.Grids[name].apply(files, name, columns); err != nil {
			return err
		}
	}
	return nil
}

// apply gives the grid to each field that has an axis of that name.
func (g Grid) apply(files *array.Files, name string, columns []*column) error {
	stated, err := g.read(files, name)
	if err != nil {
		return err
	}
	var known []string
	var headed *column
	for _, c := range headersFirst(columns) {
		for _, axis := range c.Axes {
			known = append(known, axis.Name)
		}
		d := c.AxisIndex(name)
		if d < 0 {
			continue
		}
		if g.Periodicity == Periodic {
			if err := c.checkOpen(d); err != nil {
				return err
			}
		}
		if c.header != nil {
			headed = c
		}
		grid, given := g, stated
		if headed != nil && !c.array.StatesGrid {
			grid, given = g.following(headed, c.Axes[d], stated)
		}
		if c.Axes[d], err = grid.place(c.Axes[d], given); err != nil {
			return fmt.Errorf("axis %s of %s %w", name, c.Name, err)
		}
	}
	if !slices.Contains(known, name) {
		slices.Sort(known)
		return fmt.Errorf("no field has an axis %q; the axes are %s",
			name, cmp.Or(lists.Quote(slices.Compact(known)), "none"))
	}
	return nil
}

// read returns what the grid's files say of the axis.
func (g Grid) read(files *array.Files, name string) (axis quantity.Axis, err error) {
	if g.Weights.Path != "" {
		if axis.Quadrature, _, err = readWhole(files, g.Weights); err != nil {
			return axis, err
		}
	}
	if g.Coordinates.Path == "" || g.steps != nil {
		axis.Coordinates = g.steps
		return axis, nil
	}
	values, a, err := readWhole(files, g.Coordinates)
	if err != nil {
		return axis, err
	}
	switch shape := squeezed(a.Shape); {
	case len(shape) == 1:
		axis.Coordinates, err = values, checkIncreasing(values)
	case len(shape) == 2 && shape[1] <= maxAxes:
		axis, err = scattered(name, values, shape[1], axis.Quadrature)
	default:
		err = fmt.Errorf("has shape %v; coordinates are [points], or [points, directions] with up to %d directions",
			a.Shape, maxAxes)
	}
	if err != nil {
		return axis, fmt.Errorf("%s: %w", g.Coordinates, err)
	}
	return axis, nil
}

func checkIncreasing(coordinates []float64) error {
	for i := 1; i < len(coordinates); i++ {
		if above, x := coordinates[i-1], coordinates[i]; x <= above {
			return fmt.Errorf("coordinates must increase, but %g follows %g; sort the points, in the fields too",
				x, above)
		}
	}
	return nil
}

// scattered returns the axis of points along x1, x2, ..., and estimates their weights if there are none.
func scattered(name string, values []float64, directions int, weights []float64) (axis quantity.Axis, err error) {
	positions := byColumn(values, []string{"x1", "x2", "x3"}[:directions])
	estimated := weights == nil
	if estimated {
		if weights, err = quantity.EstimateWeights(positions); err != nil {
			return axis, fmt.Errorf("%w, so their weights cannot be estimated; give them with --weights", err)
		}
	}
	if points := len(values) / directions; len(weights) != points {
		return axis, fmt.Errorf("has %d points, and --weights has %d", points, len(weights))
	}
	axis = quantity.ScatteredAxis(name, positions, weights)
	axis.EstimatedWeights = estimated
	return axis, nil
}

// place returns the axis of one field on the grid. Its errors are worded to follow the axis.
func (g Grid) place(axis, stated quantity.Axis) (quantity.Axis, error) {
	n, isPeriodic := axis.Len(), g.Periodicity != NotPeriodic
	for _, given := range []int{stated.Len(), len(stated.Quadrature), g.Points} {
		if given > 0 && given != n {
			return axis, fmt.Errorf("has %d points, but its coordinates or weights have %d; if it is another axis, "+
				"name it with --axes", n, given)
		}
	}
	switch {
	case stated.Len() > 0:
		stated.Name = axis.Name
		axis = stated
	case isEvenlySpaced(axis):
		axis = g.spaceEvenly(axis)
		axis.Quadrature, g.Extent = stated.Quadrature, nil
	case stated.Quadrature != nil:
		axis.Quadrature, axis.EstimatedWeights = stated.Quadrature, false
	}
	switch {
	case axis.IsScattered() && isPeriodic:
		return axis, errors.New("has scattered points, which cannot be periodic")
	case isPeriodic:
		return g.wrap(axis)
	case g.Extent != nil:
		return axis, errors.New("has coordinates, so --extent can only give its period, with --periodic")
	}
	return axis, nil
}

// spaceEvenly spreads the points of an axis over the grid's extent, or else over its own.
func (g Grid) spaceEvenly(axis quantity.Axis) quantity.Axis {
	start, end := axis.Start(), axis.Start()+axis.Length()
	if g.Extent != nil {
		start, end = g.Extent[0], g.Extent[1]
	}
	extent := quantity.Axis{Name: axis.Name, Coordinates: []float64{start, end}}
	if g.Periodicity == Periodic || g.Periodicity == HalfOpen || axis.IsPeriodic() {
		extent.Period = end - start
	}
	return extent.Evenly(axis.Len())
}

func isEvenlySpaced(axis quantity.Axis) bool {
	const tolerance = 1e-6 // of the span: coordinates may have been float32
	first, last := axis.Start(), axis.Coordinates[axis.Len()-1]
	even := quantity.UniformAxis("", axis.Len(), first, last)
	return axis.Quadrature == nil &&
		floats.Distance(axis.Coordinates, even.Coordinates, math.Inf(1)) <= tolerance*(last-first)
}
