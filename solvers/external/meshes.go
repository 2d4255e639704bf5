package external

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A meshReader reads the outputs on meshes of one run, each mesh before its parts and fields.
type meshReader struct {
	outputs []output
	files   map[string]*meshfile.Content // by the output's file
	meshes  map[string]*mesh.Mesh        // by name
	parts   map[string][]float64         // by name
}

func newMeshReader(outputs []output) meshReader {
	return meshReader{outputs, map[string]*meshfile.Content{}, map[string]*mesh.Mesh{}, map[string][]float64{}}
}

// paths returns that of the output's file, or on a mesh those that it matches as a pattern.
func (o output) paths(folder string) (paths []string) {
	matches, _ := fs.Glob(os.DirFS(folder), o.file) // a bad pattern matches nothing
	if matches == nil || !o.IsOnMesh() {
		matches = []string{o.file}
	}
	for _, file := range matches {
		paths = append(paths, filepath.Join(folder, file))
	}
	return paths
}

// files returns the names in folder of all that the output is read from.
func (o output) files(folder string) (files []string) {
	if !o.IsOnMesh() {
		return []string{o.file}
	}
	for _, path := range meshfile.WithMembers(o.paths(folder)) {
		if file, err := filepath.Rel(folder, path); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func (r meshReader) content(o output, folder string) (*meshfile.Content, error) {
	if content := r.files[o.file]; content != nil {
		return content, nil
	}
	paths := o.paths(folder)
	for _, path := range paths {
		if err := checkFile(path); err != nil {
			return nil, err
		}
	}
	inTime := slices.ContainsFunc(r.outputs, func(other output) bool { return other.file == o.file && other.IsField() })
	content, err := meshfile.ReadRun(paths[0], paths, inTime)
	r.files[o.file] = content
	return content, errors.Unwrap(err) // without the path
}

func (r meshReader) read(o output, folder string) ([]float64, error) {
	content, err := r.content(o, folder)
	if err != nil {
		return nil, err
	}
	switch m := content.Mesh; {
	case o.IsMesh() && m.Dim > o.Channels():
		return nil, fmt.Errorf("has points off the plane z = 0, where %s is declared as 2D", o.Name)
	case o.IsMesh():
		r.meshes[o.Name] = m
		samples := quantity.MeshSamples(m.WithDim(o.Channels()))
		for i, q := range quantity.MeshQuantities(o.Name, o.Channels(), m.CellDim() > 0) {
			r.parts[q.Name] = samples[i]
		}
		return r.parts[o.Name], nil
	case o.IsConnectivity() && r.parts[o.Name] == nil:
		return nil, fmt.Errorf(`has no cells; if that is right, give %s "cells: false"`, o.On.Mesh)
	case o.IsConnectivity():
		return r.parts[o.Name], nil
	case !haveOneOrder(m, r.meshes[o.On.Mesh], o.On.Per):
		return nil, fmt.Errorf("has another mesh than %s", o.On.Mesh)
	}
	return o.fieldIn(content)
}

// haveOneOrder reports whether values for each point or cell of a suit b. The points may have moved.
func haveOneOrder(a, b *mesh.Mesh, per quantity.MeshPart) bool {
	isCloud := per == quantity.PerPoint && (a.CellDim() == 0 || b.CellDim() == 0)
	return a.NumPoints() == b.NumPoints() && (isCloud || slices.Equal(a.Nodes, b.Nodes))
}

// fieldIn returns the chosen components of the array that the key names, or else the output's name.
func (o output) fieldIn(content *meshfile.Content) ([]float64, error) {
	name, onCells := cmp.Or(o.key, o.Name), o.On.Per == quantity.PerCell
	field := content.Field(name)
	if twin := content.Field(name + "_cells"); onCells && twin != nil && (field == nil || !field.OnCells) {
		field = twin
	}
	if field == nil {
		var names []string
		for _, f := range content.Fields {
			names = append(names, f.Name)
		}
		absence := fmt.Sprintf("has no array %q; the keys there are [%s]", name, lists.Quote(names))
		return nil, errors.New(strings.Join(append([]string{absence}, content.Notes...), "; "))
	}
	if per := quantity.FieldOn("", *field).On.Per; per != o.On.Per {
		return nil, fmt.Errorf(`has %q on the %ss; give %s "per: %[2]s"`, name, per, o.Name)
	}
	var choice table.Options
	if o.columns != nil {
		choice.Choose = table.Select(o.columns)
	}
	chosen, err := choice.Pick(field.Labels, field.Channels)
	if err != nil {
		return nil, fmt.Errorf("%q %w", name, err)
	}
	if len(chosen) != o.Channels() {
		return nil, fmt.Errorf("has %d components of %q, where %s declares %d; give it a size or columns",
			len(chosen), name, o.Name, o.Channels())
	}
	pick := func(all []float64) (values []float64) {
		for entry := range slices.Chunk(all, field.Channels) {
			for _, channel := range chosen {
				values = append(values, entry[channel])
			}
		}
		return values
	}
	if !o.IsField() {
		return pick(field.Values), nil
	}
	values, err := content.AtTimes(field.Name, o.Axes[0])
	return pick(values), cmp.Or(err, o.checkCodes(pick(content.Histories[field.Name].Values)))
}
