package inference

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// WriteMeshInputs writes, as npz, those inputs of the models' export that lie on the mesh of one row of the job's data.
// The row has the id, unless that is nil and there is only one. The arrays are float64, or float32 if single.
func WriteMeshInputs(ctx context.Context, j Job, id *int64, single bool) error {
	models, err := surrogate.LoadWithMeshes(j.Models, true)
	if err != nil {
		return err
	}
	if models.MeshName() == "" {
		return fmt.Errorf("%s: the model takes no mesh, so its export needs nothing from --data", j.Models[0])
	}
	models.Inputs = slices.DeleteFunc(slices.Clone(models.Inputs), quantity.Quantity.IsVector)
	data, err := j.openData(ctx, models, models.Inputs)
	if err != nil {
		return err
	}
	defer data.Close()
	columns, row, err := readRow(data, models, id)
	if err != nil {
		return err
	}
	inputs, samples, err := models.AtSites(columns, row)
	if err != nil {
		return fmt.Errorf("%s: %w", data.Path, err)
	}
	stored, element := artifacts.Float64, array.Float64
	if single {
		stored, element.Bytes = artifacts.Float32, 4
	}
	return durable.WriteFile(j.Out, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		for i, q := range inputs {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: q.Name + ".npy", Method: zip.Store})
			if err != nil {
				return err
			}
			header := artifacts.NpyHeader(stored, append([]int{len(samples[i]) / q.Channels()}, q.Components...))
			if _, err := member.Write(element.AppendFloats(header, samples[i])); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// readRow returns the models' Inputs and all parts of their mesh, and the samples of those in the row with the id.
func readRow(data *artifacts.Dataset, models *surrogate.Ensemble, id *int64) (
	columns []quantity.Quantity, samples [][]float64, err error,
) {
	if id == nil && data.Rows() != 1 {
		return nil, nil, fmt.Errorf("%s: has %d rows; choose one with --row", data.Path, data.Rows())
	}
	parts, errParts := data.MeshColumns(models.MeshName())
	position, errRow := data.FindRow(id)
	arranged, err := models.ReadInputs(data)
	if err := cmp.Or(errParts, errRow, err); err != nil {
		return nil, nil, err
	}
	names := slices.Concat(parts, quantity.Names(models.Inputs))
	b, err := arranged.Read(names, []int{position})
	if err != nil {
		return nil, nil, err
	}
	columns, err = arranged.Quantities(names...)
	return columns, b.Samples(0), err
}
