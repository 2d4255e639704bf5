package main

import (
	"fmt"
	"io"
	"slices"

	"fnmflow/analysis/picture"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
	"fnmflow/stages/internal/cli"
)

// A meshSample is the mesh of one row, and the fields on it.
type meshSample struct {
	mesh   *mesh.Mesh
	fields []quantity.Quantity
	values [][]float64
}

// readMeshSample reads the named mesh or, without a name, the first. It returns nil if there is no such mesh.
func readMeshSample(path, name string, id *int64) (*meshSample, error) {
	data, err := artifacts.OpenWithMeshes(path)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	at := slices.IndexFunc(data.Columns, func(c artifacts.Column) bool {
		return c.IsMesh() && (name == "" || c.Name == name)
	})
	if at < 0 {
		return nil, nil
	}
	name = data.Columns[at].Name
	row, err := data.FindRow(id)
	if err != nil {
		return nil, err
	}
	s := &meshSample{}
	for _, c := range data.Columns {
		if c.On.Mesh == name && !c.IsMesh() && !c.IsConnectivity() && data.Counts(c.Name)[row] > 0 {
			s.fields = append(s.fields, c.Quantity)
		}
	}
	batch, err := data.Read(quantity.Names(s.fields), []int{row})
	if err != nil {
		return nil, err
	}
	s.values = batch.Samples(0)
	s.mesh, err = data.ReadMesh(name, row)
	return s, err
}

// show writes the picture and the VTU file of a sample, where their paths are not empty.
func show(png, vtu, path, meshName string, id *int64, window *picture.Window) error {
	s, err := readMeshSample(path, meshName, id)
	switch {
	case err != nil:
		return err
	case s == nil && vtu != "" && meshName == "":
		return fmt.Errorf("%s: has no mesh for --vtu", path)
	case s == nil && vtu != "":
		return fmt.Errorf("%s: has no mesh %q for --vtu", path, meshName)
	case s == nil && meshName != "":
		return drawOnMesh(png, path, id, meshName, window)
	case s == nil && window != nil:
		return cli.Usagef("--window needs --mesh")
	case s == nil:
		return drawSample(png, path, id)
	case window != nil && s.mesh.Dim == 3:
		return fmt.Errorf("%s: its mesh is in 3D, and --window is for 2D", path)
	}
	if png != "" {
		err = durable.WriteFile(png, func(w io.Writer) error {
			return picture.MeshSample(w, s.mesh, window, s.fields, s.values)
		})
	}
	if err != nil || vtu == "" {
		return err
	}
	var fields []mesh.Field
	for i, q := range s.fields {
		fields = append(fields, q.AsField(s.values[i]))
	}
	return durable.WriteFile(vtu, func(w io.Writer) error { return meshfile.WriteVTU(w, s.mesh, fields) })
}
