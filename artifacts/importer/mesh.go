package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// openMeshes takes the meshes that are no array of samples out of the request, and opens them. An array on a mesh is
// read as a field whose last axis has the mesh's name, until placeOnMeshes.
func (im *Import) openMeshes(ctx context.Context, r *Request) error {
	var names []string
	for _, input := range r.Inputs {
		if input.IsMesh {
			names = append(names, input.Name)
		}
	}
	var arrays []Input
	for _, input := range r.Inputs {
		f, err := im.openMesh(ctx, input, r.Grids)
		if err != nil {
			return err
		}
		if f != nil {
			im.meshes = append(im.meshes, f)
			continue
		}
		if input.IsMesh {
			input.IsField, input.Axes, input.AllTrue = true, []string{input.Name}, true
		}
		if n := len(input.Axes); (n == 1 || n == 2) && slices.Contains(names, input.Axes[n-1]) {
			input.mesh = input.Axes[n-1]
		}
		if _, isPlaced := r.Grids[input.mesh]; isPlaced {
			return fmt.Errorf("the mesh %s takes no --extent, --periodic, --coordinates or --weights", input.mesh)
		}
		arrays = append(arrays, input)
	}
	r.Inputs = arrays
	return nil
}

// openMesh returns nil unless the input is mesh files, or one array [points, 2 or 3] that all samples share.
func (im *Import) openMesh(ctx context.Context, input Input, grids map[string]Grid) (*meshFiles, error) {
	if input.IsMesh && input.Files != nil {
		return im.openMeshFiles(ctx, input, grids)
	}
	if !input.IsMesh || input.Shape != nil {
		return nil, nil
	}
	a, err := input.Source.Open(im.files)
	if err != nil || len(a.Shape) != 2 {
		return nil, err
	}
	points, _, err := readWhole(im.files, input.Source)
	if err != nil {
		return nil, err
	}
	m := &mesh.Mesh{Dim: a.Shape[1], Points: points}
	if err := m.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w; if each row is a sample, give its --shape", input.Source, err)
	}
	f := &meshFiles{
		column:    &column{source: input.Source, array: &array.Array{Shape: []int{1}}},
		paths:     []string{input.Source.String()},
		summaries: []meshSummary{{format: a.Origin, dim: m.Dim, points: m.NumPoints()}},
		content:   &meshfile.Content{Mesh: m},
	}
	f.Name = input.Name
	return f, f.declare(f.summaries[0])
}

// channelAxis returns the dimension of a field's channels. On a mesh, one after its axes can be nothing else.
func (input Input) channelAxis(shape []int) int {
	if input.mesh != "" && input.ChannelAxis == 0 && len(squeezed(shape)) == len(input.Axes)+1 {
		return Last
	}
	return input.ChannelAxis
}

// aligned returns the columns whose rows are to be paired. A mesh that is named, not matched by a pattern,
// is shared by all samples.
func (im *Import) aligned() []*column {
	columns, samples := slices.Clone(im.columns), 0
	for _, c := range im.columns {
		samples = max(samples, c.array.Rows())
	}
	for _, f := range im.meshes {
		samples = max(samples, len(f.paths))
	}
	for _, f := range im.meshes {
		f.isShared = len(f.paths) == 1 && samples > 1 && !f.isPattern
		if !f.isShared {
			columns = append(columns, f.column)
		}
	}
	for i, c := range columns {
		if len(c.files) > 1 {
			isNotYetNamed := func(other *column) bool { return other.files != nil && other.keys == nil }
			c.chooseKey(slices.DeleteFunc(slices.Concat(columns[:i], columns[i+1:]), isNotYetNamed))
		}
	}
	return columns
}

// placeOnMeshes turns the arrays on meshes into columns on them, and adds the columns of mesh files after all others.
func (im *Import) placeOnMeshes(inputs []Input) error {
	for _, f := range im.meshes {
		im.Header.Columns = append(im.Header.Columns, f.columns...)
	}
	for i, input := range inputs {
		if input.mesh == "" {
			continue
		}
		c := &im.Header.Columns[i]
		per, err := im.partOf(im.columns[i], input)
		if err != nil {
			return fmt.Errorf("%s: %w", input.Source, err)
		}
		c.Axes, c.On = nil, quantity.Placement{Mesh: input.mesh, Per: per}
		if input.IsMesh {
			c.Type = artifacts.Float64
		}
	}
	if err := im.observeOnMeshes(); err != nil {
		return err
	}
	return im.checkFieldNames()
}

// partOf returns whether an array has a value for each point of its mesh, or else for each cell.
func (im *Import) partOf(c *column, input Input) (quantity.MeshPart, error) {
	if input.IsMesh && c.Channels() != 2 && c.Channels() != 3 {
		return "", fmt.Errorf("has shape %v, and a mesh is [samples, points, 2 or 3]", c.array.Shape)
	}
	var points, cells []int
	if at := slices.IndexFunc(im.meshes, func(f *meshFiles) bool { return f.Name == input.mesh }); at >= 0 {
		points, cells = im.meshes[at].counts()
	} else {
		at := slices.IndexFunc(im.columns, func(c *column) bool { return c.Name == input.mesh })
		points = []int{im.columns[at].Points()}
	}
	fits := func(counts []int) bool { return slices.Equal(slices.Compact(slices.Clone(counts)), []int{c.Points()}) }
	switch {
	case fits(points):
		return quantity.PerPoint, nil
	case fits(cells):
		return quantity.PerCell, nil
	}
	return "", fmt.Errorf("has values at %d points, and the mesh %s has %s; check --channel-axis",
		c.Points(), input.mesh, rangeText(points))
}

// checkFieldNames returns an error if a field of a mesh file has the name of another column.
func (im *Import) checkFieldNames() error {
	uses := map[string]int{"id": 1, "status": 1}
	for _, c := range im.Header.Columns {
		uses[c.Name]++
	}
	for _, f := range im.meshes {
		var taken []string
		for _, field := range f.fields {
			if uses[field.Name] > 1 {
				taken = append(taken, field.Name)
			}
		}
		if taken != nil {
			return fmt.Errorf("%s: has fields with the names of other columns: %s; rename those, or choose the "+
				"fields with --columns %s=LIST", f.source, lists.Quote(taken), f.Name)
		}
	}
	return nil
}

// addMeshes appends the samples of the mesh files to a row.
func (im *Import) addMeshes(row artifacts.Row, index int) (artifacts.Row, error) {
	for len(im.meshes) > 0 && len(row.Values) < len(im.columns)+len(im.observers) {
		row.Values = append(row.Values, nil) // for the observables of a failed row
	}
	for _, f := range im.meshes {
		values, failure, err := f.samples(index)
		if err != nil {
			return row, err
		}
		row.Values, row.Failure = append(row.Values, values...), cmp.Or(row.Failure, failure)
	}
	return im.addMeshObservables(row, index)
}

// kindOnMesh describes a quantity on a mesh.
func kindOnMesh(q quantity.Quantity) string {
	switch {
	case q.IsMesh():
		return fmt.Sprintf("mesh of points alone in %dD", q.Channels())
	case q.Channels() > 1:
		return fmt.Sprintf("field %v on the %ss of %s", q.Components, q.On.Per, q.On.Mesh)
	}
	return fmt.Sprintf("field on the %ss of %s", q.On.Per, q.On.Mesh)
}
