package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/quantity"
)

// commonSteps holds, by name, the axes that the runs' own steps are brought to. The first field on one settles it.
type commonSteps map[string]quantity.Axis

// axis returns what the flags say, or else the steps of a typical run. own holds the distinct steps of each run.
func (s commonSteps) axis(files *array.Files, name string, g Grid, own [][]float64) (axis quantity.Axis, err error) {
	if axis, isSettled := s[name]; isSettled {
		return axis, nil
	}
	median := func(of func(steps []float64) float64) []float64 {
		slices.SortStableFunc(own, func(a, b []float64) int { return cmp.Compare(of(a), of(b)) })
		return own[len(own)/2]
	}
	typical := median(func(steps []float64) float64 { return float64(len(steps)) })
	switch {
	case g.Coordinates.Path != "":
		axis, err = g.read(files, name)
	case g.Extent != nil && g.Periodicity == NotPeriodic:
		axis = quantity.UniformAxis(name, cmp.Or(g.Points, max(len(typical), 2)), g.Extent[0], g.Extent[1])
	default:
		first := median(func(steps []float64) float64 { return steps[0] })[0]
		last := slices.Max(median(slices.Max))
		axis.Coordinates = sharedSteps(typical, own, first, last)
	}
	if err == nil && (axis.Len() < 2 || axis.IsScattered()) {
		err = fmt.Errorf("the axis %s needs two steps or more that all runs span, in one direction", name)
	}
	axis.Name = name
	s[name] = axis
	return axis, err
}

// sharedSteps cuts the typical steps to what the runs share. One that misses the usual first or last step by a step or
// more has no say, so that a run that broke off does not shorten the others.
func sharedSteps(typical []float64, own [][]float64, first, last float64) []float64 {
	step := 0.0
	for i := 1; i < len(typical); i++ {
		step = max(step, 0.99*(typical[i]-typical[i-1]))
	}
	from, to := first, last
	for _, steps := range own {
		if start, end := steps[0], steps[len(steps)-1]; start < first+step && end > last-step {
			from, to = max(from, start), min(to, end)
		}
	}
	if from >= to {
		return nil
	}
	inner := slices.DeleteFunc(slices.Clone(typical), func(t float64) bool { return t <= from || t >= to })
	return slices.Concat([]float64{from}, inner, []float64{to})
}

// place gives the common steps to the grids of the columns' axes. Those that only meshes have are no such grids.
func (s commonSteps) place(stated map[string]Grid, columns []*column) map[string]Grid {
	grids := maps.Collect(maps.All(stated))
	for name, axis := range s {
		g := grids[name]
		g.steps = evenIfRounded(axis.Coordinates)
		if g.Periodicity == NotPeriodic {
			g.Extent = nil
		}
		grids[name] = g
		if !slices.ContainsFunc(columns, func(c *column) bool { return c.AxisIndex(name) >= 0 }) {
			delete(grids, name)
		}
	}
	return grids
}

// adviseOnRun adds what to do about a run that cannot be brought to the common steps.
func adviseOnRun(err error, axis string) error {
	if _, isShort := errors.AsType[quantity.SpanError](err); isShort {
		return fmt.Errorf("%w; choose steps that all runs reach with --extent %s=LOW:HIGH, or keep the row as failed "+
			"with --allow-nan", err, axis)
	}
	return err
}

// openAlong returns the column of a field whose runs have their own steps, and names the input's axes.
func (im *Import) openAlong(ctx context.Context, input *Input, grids map[string]Grid) (*column, error) {
	runs, err := openRuns(ctx, im.files, *input)
	if err != nil {
		return nil, err
	}
	var reference run
	own := make([][][]float64, len(input.Along)) // [axis][run]
	err = runs.each(im.allowNaN, func(r run) error {
		if reference.Values == nil {
			reference = r
		}
		if !slices.Equal(r.shape, reference.shape) || !slices.Equal(r.header, reference.header) {
			return fmt.Errorf("has %v values %q at each step, and the first run has %v %q",
				r.shape, r.header, reference.shape, reference.header)
		}
		for d := range own {
			own[d] = append(own[d], r.Distinct(d))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	reference.describe(input, im.steps)
	if len(input.Axes) < len(own) || slices.Contains(input.Axes[:len(own)], input.mesh) {
		return nil, fmt.Errorf("%s: --axes must start with an axis for each of --along, which is no mesh", input.Source)
	}
	axes, shape := make([]quantity.Axis, len(own)), []int{len(runs.names)}
	for d, name := range input.Axes[:len(own)] {
		if axes[d], err = im.steps.axis(im.files, name, grids[name], own[d]); err != nil {
			return nil, fmt.Errorf("%s: %w", input.Source, err)
		}
		shape = append(shape, axes[d].Len())
	}
	if input.Shape != nil {
		input.Shape = slices.Concat(shape[1:], input.Shape)
	}
	a, err := im.resample(runs, *input, axes, append(shape, reference.shape...))
	if err != nil {
		return nil, err
	}
	a.FitsFloat32, a.Units = reference.fitsFloat32, reference.units
	a.Origin = fmt.Sprintf("%s, interpolated along %s", reference.origin, strings.Join(input.Along, " and "))
	input.AllTrue = true // resample has looked for codes, before interpolation blurred them
	c, err := newColumn(a, *input)
	if err == nil && len(reference.units) == c.Channels() {
		c.Units = reference.units
	}
	return c, err
}

// describe fills in what the flags leave open. A table's columns are channels, unless its header or --axes says that
// they are points.
func (r run) describe(input *Input, steps commonSteps) {
	coordinates, counts := headerCoordinates(r.header)
	arePlaces := (coordinates != nil || counts) && input.ChannelAxis == 0
	arePoints := arePlaces || len(input.Axes) > len(input.Along) || input.Shape != nil
	if r.isTable && !arePoints {
		input.ChannelAxis = Last
		if input.Labels == nil && len(r.header) > 1 {
			input.Labels = r.header
		}
	}
	if input.Axes == nil {
		for _, item := range input.Along {
			name, _ := quantity.SplitUnit(strings.TrimSuffix(path.Base(item), ".npy"))
			input.Axes = append(input.Axes, name)
		}
		rest := r.shape
		if input.Shape != nil {
			rest = input.Shape
		}
		for d, n := range rest {
			isChannels := input.ChannelAxis == 1+len(input.Along)+d || input.ChannelAxis == Last && d == len(rest)-1
			if n > 1 && !isChannels {
				input.Axes = append(input.Axes, fmt.Sprint("x", 1+len(input.Axes)-len(input.Along)))
			}
		}
	}
	if arePoints && coordinates != nil && input.Shape == nil && input.mesh == "" {
		steps[input.Axes[len(input.Axes)-1]] = quantity.Axis{Coordinates: coordinates}
	}
}

// resample returns the runs on the axes, as an array of that shape.
func (im *Import) resample(runs *runs, input Input, axes []quantity.Axis, shape []int) (*array.Array, error) {
	size, err := array.Size(shape[1:])
	if err != nil || size > artifacts.MaxSampleValues {
		return nil, fmt.Errorf("%s: has the shape %v on the common steps, and the limit is %d values in a sample",
			input.Source, shape[1:], artifacts.MaxSampleValues)
	}
	raw := &column{source: input.Source, missing: input.Missing}
	raw.Name, raw.Labels = input.Name, input.Labels
	if input.ChannelAxis == Last && input.Shape == nil {
		raw.Components = shape[len(shape)-1:]
	}
	if !input.AllTrue {
		raw.watch = NewCodeWatch(raw.Quantity)
	}
	data, err := im.files.Spool(func(w io.Writer) error {
		written := 0
		writeUpTo := func(row int, values []float64) (err error) { // with NaN for the failed runs before it
			for ; written < row && err == nil; written++ {
				_, err = w.Write(array.Float64.AppendFloats(nil, slices.Repeat([]float64{math.NaN()}, size)))
			}
			if err == nil {
				_, err = w.Write(array.Float64.AppendFloats(nil, values))
			}
			written++
			return err
		}
		err := runs.each(im.allowNaN, func(r run) error {
			if failure := CodeFailure(raw.Quantity, r.Values, input.Missing); failure != "" {
				return markedError(failure)
			}
			values, err := r.On(input.Name, axes)
			if err != nil {
				return adviseOnRun(err, axes[0].Name)
			}
			if raw.watch != nil && artifacts.FirstNotFinite(r.Values) < 0 {
				raw.watch.Add(r.Values)
			}
			return writeUpTo(r.index, values)
		})
		return cmp.Or(err, writeUpTo(shape[0], nil), checkCodes([]*column{raw}))
	})
	if err != nil {
		return nil, err
	}
	a, err := array.Dense(data, array.Float64, shape, false)
	if err != nil {
		return nil, err
	}
	a.Keys, a.Failures = runs.keys, runs.failures
	return a, nil
}
