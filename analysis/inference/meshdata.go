package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/fnm/meshmodel"
	"fnmflow/fnm/schema"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// meshRows are the rows that a model on meshes is run over: those of a data set, or the one in a mesh file.
type meshRows struct {
	path  string
	count int
	names artifacts.RowNames
	// mesh describes their meshes, as [quantity.MeshQuantities] does.
	mesh []quantity.Quantity
	// scan visits the rows at some positions, or all for nil.
	scan func(positions []int, visit func(meshRow) error) error
	// data is nil for a mesh file.
	data *artifacts.Dataset
}

// A meshRow has no sample and no outputs if it had failed, and no outputs either unless the rows are labelled.
type meshRow struct {
	id       int64
	position int
	failure  string
	meshmodel.Sample
	outputs [][]float64
}

func (r *meshRows) close() {
	if r.data != nil {
		r.data.Close()
	}
}

// openMeshRows opens a data set or a mesh file, for the inputs that the schema has and the given outputs.
func (j Job) openMeshRows(
	ctx context.Context, path, meshName string, s schema.Schema, outputs []quantity.Quantity,
) (*meshRows, error) {
	s.Outputs = outputs
	if _, err := artifacts.Identify(path); err != nil {
		return j.readMeshFile(ctx, path, meshName, s)
	}
	if j.Parameters != "" && path == j.Data {
		return nil, fmt.Errorf("%s: is a data set, which holds its own parameters; --params is for a mesh file", path)
	}
	file, err := artifacts.OpenWithMeshes(path)
	if err != nil {
		return nil, err
	}
	rows, err := meshRowsOf(file, meshName, s)
	if err != nil {
		file.Close()
	}
	return rows, err
}

func meshRowsOf(data *artifacts.Dataset, meshName string, s schema.Schema) (*meshRows, error) {
	parts, err := data.MeshColumns(meshName)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat(s.Inputs, s.Outputs)
	if err := data.Expect(wanted...); err != nil {
		return nil, err
	}
	if data, err = s.Read(data); err != nil {
		return nil, err
	}
	rows := &meshRows{path: data.Path, count: data.Rows(), data: data}
	rows.mesh, _ = data.Quantities(parts...)
	rows.scan = func(positions []int, visit func(meshRow) error) error {
		return data.Scan(slices.Concat(parts, quantity.Names(wanted)), positions, func(b *artifacts.Batch) (err error) {
			for i := 0; i < b.Len() && err == nil; i++ {
				row := meshRow{id: b.IDs[i], position: b.Rows[i], failure: b.Failures[i]}
				if row.failure == "" {
					values := b.Samples(i)
					if row.Mesh, err = validMesh(rows.mesh[0].Channels(), values[:len(parts)]); err != nil {
						return fmt.Errorf("%s: the mesh of the row with id %d: %w", data.Path, row.id, err)
					}
					row.Inputs, row.outputs = values[len(parts):][:len(s.Inputs)], values[len(parts)+len(s.Inputs):]
				}
				err = visit(row)
			}
			return err
		})
	}
	rows.names, err = data.RowNames()
	return rows, err
}

func validMesh(dim int, parts [][]float64) (*mesh.Mesh, error) {
	on, err := quantity.MeshFromSamples(dim, parts)
	if err != nil {
		return nil, err
	}
	return on, on.Validate()
}

// readMeshFile returns the row in a mesh file, which takes its vectors from the job's table of parameters.
func (j Job) readMeshFile(ctx context.Context, path, meshName string, s schema.Schema) (*meshRows, error) {
	content, err := meshfile.Read(path)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat(s.Inputs, s.Outputs)
	vectors, err := j.readParameters(ctx, path, slices.DeleteFunc(slices.Clone(wanted), quantity.Quantity.IsOnMesh))
	if err != nil {
		return nil, err
	}
	values := make([][]float64, len(wanted))
	for i, q := range wanted {
		if !q.IsOnMesh() {
			values[i], vectors = vectors[0], vectors[1:]
		} else if values[i], err = fieldIn(content.Fields, q); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	on, inputs := content.Mesh, len(s.Inputs)
	row := meshRow{Sample: meshmodel.Sample{Mesh: on, Inputs: values[:inputs]}, outputs: values[inputs:]}
	return &meshRows{
		path: path, count: 1, mesh: quantity.MeshQuantities(meshName, on.Dim, on.NumCells() > 0),
		scan: func(_ []int, visit func(meshRow) error) error { return visit(row) },
	}, nil
}

// fieldIn returns the values of q among a file's fields, with its channels in the order of q's labels.
func fieldIn(fields []mesh.Field, q quantity.Quantity) ([]float64, error) {
	wanted := q.AsField(nil)
	at := slices.IndexFunc(fields, func(f mesh.Field) bool { return f.Name == q.Name })
	if at < 0 {
		return nil, fmt.Errorf("has no array %v, which the model needs; it has %v", wanted, fields)
	}
	f := fields[at]
	order, sameLabels := quantity.OrderOf(q.Labels, f.Labels)
	switch {
	case f.Channels != wanted.Channels || f.OnCells != wanted.OnCells:
		return nil, fmt.Errorf("has %v, where the model needs %v", f, wanted)
	case !sameLabels:
		return nil, fmt.Errorf("the components of %s are %s, where the model needs %s",
			f.Name, lists.Quote(f.Labels), lists.Quote(q.Labels))
	case artifacts.FirstNotFinite(f.Values) >= 0:
		return nil, fmt.Errorf("%v has NaN or Inf", f)
	}
	return quantity.Arrange(order, f.Values), nil
}

// readParameters returns the vectors that go with a mesh file.
func (j Job) readParameters(ctx context.Context, meshPath string, vectors []quantity.Quantity) ([][]float64, error) {
	switch {
	case len(vectors) == 0 && j.Parameters != "":
		return nil, fmt.Errorf("%s: the model takes no parameters; leave out --params", j.Parameters)
	case len(vectors) == 0:
		return nil, nil
	case j.Parameters == "":
		return nil, fmt.Errorf("%s: the model needs %s too; give predict a table of one row as --params, or join the "+
			"two with import-data", meshPath, lists.Quote(quantity.ColumnNames(vectors)))
	}
	j.Data = j.Parameters
	data, err := j.openData(ctx, nil, vectors)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if data.Rows() != 1 {
		return nil, fmt.Errorf("%s: has %d rows, and %s is one mesh; join several meshes with their parameters by "+
			"import-data", j.Parameters, data.Rows(), meshPath)
	}
	arranged, err := schema.Schema{Source: j.Models[0], Inputs: vectors}.ReadInputs(data)
	if err := cmp.Or(data.Expect(vectors...), err); err != nil {
		return nil, err
	}
	b, err := arranged.Read(quantity.Names(vectors), nil)
	if err != nil {
		return nil, err
	}
	if b.Failures[0] != "" {
		return nil, fmt.Errorf("%s: its row has failed: %s", j.Parameters, b.Failures[0])
	}
	return b.Samples(0), nil
}
