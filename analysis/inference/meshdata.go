package inference

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/fnm/schema"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// sharedMesh returns the mesh that the first model's rows shared, or nil.
func sharedMesh(models *surrogate.Ensemble) *sharedmesh.Mesh { return models.Members[0].Mesh }

func isMeshFile(path string) bool { return slices.Contains(importer.FindMeshFiles(path), path) }

// openDataSet opens a data set with the meshes that the models need.
func (j Job) openDataSet(
	ctx context.Context, path string, models *surrogate.Ensemble, needed []quantity.Quantity,
) (*artifacts.Dataset, error) {
	if sharedMesh(models) == nil && models.MeshName() == "" {
		return artifacts.Open(path)
	}
	data, err := artifacts.OpenWithMeshes(path)
	if err != nil {
		return nil, err
	}
	return j.fitMeshes(ctx, data, models, needed)
}

// fitMeshes checks the needed columns of the data, or flattens those on a shared mesh. It closes data or returns it.
func (j Job) fitMeshes(
	ctx context.Context, data *artifacts.Dataset, models *surrogate.Ensemble, needed []quantity.Quantity,
) (_ *artifacts.Dataset, err error) {
	name := models.MeshName()
	parts, _ := data.MeshColumns(name)
	switch {
	case name == "" && data.MeshOf(quantity.Names(needed)...) != "":
		defer data.Close()
		return sharedMesh(models).Flatten(ctx, data, filepath.Dir(j.Out))
	case len(parts) == 1 && slices.ContainsFunc(needed, quantity.Quantity.IsConnectivity):
		err = fmt.Errorf("%s: the mesh is points without cells, and the model needs those", data.Path)
	case name != "":
		err = data.WithChoicesOf(needed...).Expect(needed...)
	}
	if err != nil {
		data.Close()
		return nil, err
	}
	return data, nil
}

// openMeshFile makes a data set of the one row in the job's mesh file, which takes its vectors from the Parameters.
func (j Job) openMeshFile(
	ctx context.Context, models *surrogate.Ensemble, needed []quantity.Quantity,
) (*artifacts.Dataset, error) {
	content, err := meshfile.Read(j.Data)
	if err != nil && !isMeshFile(j.Data) {
		return nil, fmt.Errorf("%w; give one mesh file, or a data set from import-data --mesh", err)
	}
	if err != nil {
		return nil, err
	}
	points, columns := models.Inputs[0], slices.Clone(needed)
	if shared := sharedMesh(models); shared != nil {
		points = shared.Parts()[0]
		for i, q := range columns {
			columns[i] = shared.Restore(q)
		}
	}
	if !slices.ContainsFunc(columns, quantity.Quantity.IsOnMesh) {
		return nil, fmt.Errorf("%s: the model predicts on its own mesh, from parameters alone; give those as --data",
			j.Data)
	}
	if content.Mesh.Dim > points.Channels() {
		return nil, fmt.Errorf("%s: the mesh is in 3D, and the model's are in 2D, with z = 0", j.Data)
	}
	on := content.Mesh.WithDim(points.Channels())
	quantities, values := quantity.MeshQuantities(points.Name, on.Dim, on.NumCells() > 0), quantity.MeshSamples(on)
	var vectors []quantity.Quantity
	for _, q := range columns {
		if !q.IsOnMesh() {
			vectors = append(vectors, q)
		} else if !q.IsMesh() && !q.IsConnectivity() {
			field, err := fieldIn(content.Fields, q)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.Data, err)
			}
			quantities, values = append(quantities, q), append(values, field)
		}
	}
	parameters, err := j.readParameters(ctx, vectors)
	if err != nil {
		return nil, err
	}
	data, err := j.openRow(slices.Concat(quantities, vectors), slices.Concat(values, parameters))
	if err != nil {
		return nil, err
	}
	return j.fitMeshes(ctx, data, models, needed)
}

// openRow returns a data set of one row, under the path of the job's data.
func (j Job) openRow(quantities []quantity.Quantity, values [][]float64) (*artifacts.Dataset, error) {
	scratch, err := durable.ScratchFolder(j.Out)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) // the open file outlives its name
	path := filepath.Join(scratch, "row.parquet")
	w, err := artifacts.Create(path, artifacts.Header{Columns: artifacts.ExactColumnsOf(quantities...)})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(w.Append(artifacts.Row{Values: values}), w.Commit()); err != nil {
		return nil, err
	}
	data, err := artifacts.OpenWithMeshes(path)
	if err == nil {
		data.Path = j.Data
	}
	return data, err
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

// readParameters returns the vectors that go with the job's mesh file.
func (j Job) readParameters(ctx context.Context, vectors []quantity.Quantity) ([][]float64, error) {
	switch {
	case len(vectors) == 0 && j.Parameters != "":
		return nil, fmt.Errorf("%s: the model takes no parameters; leave out --params", j.Parameters)
	case len(vectors) == 0:
		return nil, nil
	case j.Parameters == "":
		return nil, fmt.Errorf("%s: the model needs %s too; give predict a table of one row as --params, or join the "+
			"two with import-data", j.Data, lists.Quote(quantity.ColumnNames(vectors)))
	}
	meshPath := j.Data
	j.Data = j.Parameters
	open := func() (*artifacts.Dataset, error) { return artifacts.Open(j.Data) }
	if isTable(j.Data, vectors) {
		open = func() (*artifacts.Dataset, error) { return j.openTable(ctx, vectors) }
	}
	data, err := open()
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if data.Rows() != 1 {
		return nil, fmt.Errorf("%s: has %d rows, and %s is one mesh; join several meshes with their parameters by "+
			"import-data", j.Parameters, data.Rows(), meshPath)
	}
	arranged, err := schema.Schema{Source: j.Models[0], Inputs: vectors}.ReadInputs(data)
	if err != nil {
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

// streamMeshes is stream for models that take a mesh. Each row is predicted alone.
func (r *runner) streamMeshes(
	ctx context.Context, data *artifacts.Dataset, names []string, rows []int, visit func(sample) error,
) error {
	parts, err := data.MeshColumns(r.models.MeshName())
	if err != nil {
		return err
	}
	for _, part := range parts { // the cells, if the models read only the points
		if !slices.Contains(names, part) {
			names = append(names, part)
		}
	}
	quantities, _ := data.Quantities(names...) // Scan reports a missing one
	return data.Scan(names, rows, func(batch *artifacts.Batch) error {
		for row, failure := range batch.Failures {
			end := row
			if failure == "" {
				on, err := quantity.MeshIn(quantities, batch.Samples(row))
				if err == nil {
					err = on.Validate()
				}
				if err != nil {
					return fmt.Errorf("%s: the mesh of the row with id %d: %w", data.Path, batch.IDs[row], err)
				}
				r.LoadOnMesh(on, batch.Samples(row)[:len(r.Given)])
				end++
			}
			if err := cmp.Or(r.visitRows(batch, row, end, visit), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}
