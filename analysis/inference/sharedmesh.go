package inference

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// openFlat opens a data set. If the models share a mesh, and some of the needed columns lie on one, it is flattened.
func (j Job) openFlat(
	ctx context.Context, path string, shared *sharedmesh.Mesh, needed []quantity.Quantity,
) (*artifacts.Dataset, error) {
	if shared == nil {
		return artifacts.Open(path)
	}
	data, err := artifacts.OpenWithMeshes(path)
	if err != nil || data.MeshOf(quantity.Names(needed)...) == "" {
		return data, err
	}
	defer data.Close()
	return shared.Flatten(ctx, data, filepath.Dir(j.Out))
}

// sharedMesh returns the mesh that the first model's rows shared, or nil.
func sharedMesh(models *surrogate.Ensemble) *sharedmesh.Mesh { return models.Members[0].Mesh }

// deliverOnMesh writes the predictions with their fields back on the shared mesh: as VTU, or else as a data set.
func (r *runner) deliverOnMesh(ctx context.Context, data *artifacts.Dataset, job Job) error {
	out, isVTU := job.Out, extensionOf(job.Out) == ".vtu"
	if isVTU && data.Rows() != 1 {
		return errManyRows(data.Path, data.Rows())
	}
	job.Out = filepath.Join(job.scratch, "predictions.parquet")
	if err := r.writePredictions(ctx, data, job); err != nil {
		return err
	}
	flat, err := artifacts.Open(job.Out)
	if err != nil {
		return err
	}
	defer flat.Close()
	shared, header := sharedMesh(r.models), flat.Header
	var names []string
	header.Columns = artifacts.ColumnsOf(shared.Parts()...)
	for _, c := range flat.Columns {
		if c.Type != artifacts.Text && c.Name != shared.Name {
			c.Quantity = shared.Restore(c.Quantity)
			header.Columns, names = append(header.Columns, c), append(names, c.Name)
		}
	}
	meshAt, err := meshesOf(shared, flat, data)
	if err != nil {
		return err
	}
	if !isVTU {
		return writeOnMeshes(out, header, flat, names, meshAt)
	}
	b, err := flat.Read(names, nil)
	if err != nil {
		return err
	}
	if b.Failures[0] != "" {
		return fmt.Errorf("%s: %s", data.Path, b.Failures[0])
	}
	var columns []column
	for i, c := range header.Columns[len(shared.Parts()):] {
		columns = append(columns, column{c.Quantity, b.Sample(i, 0)})
	}
	logVectors(columns)
	return writeVTU(out, meshAt(0), columns)
}

// meshesOf returns the mesh of each row, by position. If it moves, its points are those predicted, or else those given.
func meshesOf(shared *sharedmesh.Mesh, predictions, data *artifacts.Dataset) (func(position int) *mesh.Mesh, error) {
	if !shared.Moves {
		return func(int) *mesh.Mesh { return shared.Mesh }, nil
	}
	if predictions.Has(shared.Name) {
		data = predictions
	}
	points, err := data.Read([]string{shared.Name}, nil)
	return func(position int) *mesh.Mesh {
		moved := *shared.Mesh
		moved.Points = points.Sample(0, position)
		return &moved
	}, err
}

// writeOnMeshes writes a data set whose rows have their mesh, and then the named columns of flat.
func writeOnMeshes(
	path string, header artifacts.Header, flat *artifacts.Dataset, names []string, meshAt func(position int) *mesh.Mesh,
) error {
	rowNames, err := flat.RowNames()
	if err != nil {
		return err
	}
	header.Columns = rowNames.Extend(header.Columns)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	err = flat.Scan(names, nil, func(b *artifacts.Batch) (err error) {
		for i, position := range b.Rows {
			row := artifacts.Row{ID: b.IDs[i], Failure: b.Failures[i]}
			if row.Failure == "" {
				row.Values = slices.Concat(quantity.MeshSamples(meshAt(position)), b.Samples(i))
			}
			err = cmp.Or(err, w.Append(rowNames.Apply(row, position)))
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.Commit()
}
