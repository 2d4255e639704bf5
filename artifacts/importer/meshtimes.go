package importer

import (
	"fmt"
	"slices"

	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/quantity"
)

// read returns what the files of a run hold.
func (f *meshFiles) read(position int) (*meshfile.Content, error) {
	path := f.paths[position]
	if f.times.Name == "" {
		return meshfile.Read(path)
	}
	return meshfile.ReadRun(path, f.steps[path], true)
}

// changes reports whether the values differ between any two steps.
func changes(h quantity.History) bool {
	width := len(h.Values) / len(h.Steps[0])
	return !slices.Equal(h.Values[width:], h.Values[:len(h.Values)-width])
}

// chooseTimes finds the fields that change in any run, and the times to take them at.
func (f *meshFiles) chooseTimes(im *Import, g Grid) (err error) {
	var own [][]float64
	f.inTime = map[string]bool{}
	for _, s := range f.usable() {
		for _, field := range s.fields {
			if field.changes {
				f.inTime[field.Name], own = true, append(own, field.times)
			}
		}
	}
	if own == nil {
		return fmt.Errorf("%s: has no field that changes in time; leave out --along, or give all the steps' files, "+
			"as in 'runs/*/out_*.vtu'", f.source)
	}
	if f.times, err = im.steps.axis(im.files, f.times.Name, g, own); err != nil {
		return fmt.Errorf("%s: %w", f.source, err)
	}
	return nil
}

// inTimeAs returns a field with the time as its one axis, before that becomes channels.
func (f *meshFiles) inTimeAs(q quantity.Quantity) quantity.Quantity {
	q.Axes = []quantity.Axis{f.times}
	return q
}

// valuesOf returns the sample of a field in the content that was read last, or why the run has failed.
func (f *meshFiles) valuesOf(q quantity.Quantity) (values []float64, failure string, err error) {
	if !f.inTime[q.Name] {
		values = f.content.Field(q.Name).Values
		return values, CodeFailure(q, values, f.missing), nil
	}
	if failure := CodeFailure(q, f.content.Histories[q.Name].Values, f.missing); failure != "" {
		return nil, failure, nil
	}
	if values, err = f.content.AtTimes(q.Name, f.times); err != nil {
		return nil, "", fmt.Errorf("%s: %w", f.paths[f.position], adviseOnRun(err, f.times.Name))
	}
	return f.inTimeAs(q).TimesToChannels(values), "", nil
}

// foldTimes makes channels of the first axis of an array on a mesh, or of a field in 3D.
func (c *column) foldTimes() (err error) {
	n, shape := len(c.Axes), c.gridShape()
	c.layout = slices.Concat(shape[1:n], shape[:1], shape[n:])
	c.strides = slices.Concat(c.strides[1:n], c.strides[:1], c.strides[n:])
	if c.Quantity, err = c.WithTimesAsChannels(); err != nil {
		return fmt.Errorf("%s: %w", c.source, err)
	}
	return nil
}
