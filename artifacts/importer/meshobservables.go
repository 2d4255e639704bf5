package importer

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A meshObserver computes an observable of a field on a mesh. Its column comes after those of the meshes.
type meshObserver struct {
	quantity.Observable
	// field and parts are the positions among the columns of that field, and of those that make up its mesh.
	field int
	parts []int
}

// liesOnMesh reports whether a column is, or is about to be, a field on a mesh.
func (im *Import) liesOnMesh(name string, inputs []Input) bool {
	isNamed := func(c artifacts.Column) bool { return c.Name == name }
	return slices.ContainsFunc(inputs, func(input Input) bool { return input.Name == name && input.mesh != "" }) ||
		slices.ContainsFunc(im.meshes, func(f *meshFiles) bool { return slices.ContainsFunc(f.columns, isNamed) })
}

// observeOnMeshes adds a column for each observable of a field on a mesh.
func (im *Import) observeOnMeshes() error {
	var quantities []quantity.Quantity
	for _, c := range im.Header.Columns {
		quantities = append(quantities, c.Quantity)
	}
	for _, o := range im.Header.Observables {
		at := slices.Index(quantity.Names(quantities), o.Fields[0])
		if !quantities[at].IsOnMesh() {
			continue
		}
		output, err := o.OutputOnMesh(quantities[at])
		if err != nil {
			return err
		}
		parts, err := quantity.FindMesh(quantities, quantities[at].On.Mesh)
		if err != nil {
			return err
		}
		im.meshObservers = append(im.meshObservers, meshObserver{o, at, parts})
		im.Header.Columns = append(im.Header.Columns, artifacts.ColumnsOf(output)...)
	}
	return nil
}

// addMeshObservables appends their values to a row that has all its other columns.
func (im *Import) addMeshObservables(row artifacts.Row, index int) (artifacts.Row, error) {
	for _, o := range im.meshObservers {
		if row.Failure != "" {
			break
		}
		dim := im.Header.Columns[o.parts[0]].Channels()
		on, err := quantity.MeshFromSamples(dim, lists.Pick(nil, row.Values, o.parts))
		var value []float64
		if err == nil {
			value, err = o.ApplyOnMesh(on, im.Header.Columns[o.field].AsField(row.Values[o.field]))
		}
		if err != nil && !im.allowNaN {
			return row, fmt.Errorf("sample %d (from 0): %w", index, err)
		}
		if err != nil {
			row.Failure = err.Error()
		}
		row.Values = append(row.Values, value)
	}
	return row, nil
}
