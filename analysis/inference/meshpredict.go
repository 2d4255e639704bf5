package inference

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// predictOnMeshes is [Predict] for models on meshes.
func (j Job) predictOnMeshes(ctx context.Context) (timing artifacts.Timing, err error) {
	err = j.onMeshes(ctx, false, func(r *meshRunner, rows *meshRows) error {
		defer func() { timing = r.timing }()
		switch extensionOf(j.Out) {
		case ".vtu":
			return r.predictOne(ctx, rows, j.Out)
		case ".csv":
			return r.writeTable(ctx, rows, j)
		case ".npy", ".npz":
			return fmt.Errorf("%s: an array cannot hold meshes; write a .parquet, .vtu or .csv file", j.Out)
		}
		return r.writePredictions(ctx, rows, j, true)
	})
	return timing, err
}

// predictOne writes the only row as a VTU file.
func (r *meshRunner) predictOne(ctx context.Context, rows *meshRows, out string) error {
	if rows.count != 1 {
		return errManyRows(rows.path, rows.count)
	}
	return r.stream(ctx, rows, nil, func(row meshRow, e meshEstimate) error {
		if e.failure != "" {
			return fmt.Errorf("%s: %s", rows.path, e.failure)
		}
		if e.excess.Fraction > 0 {
			logrus.Warnf("%s lies far from the training data: %v", rows.path, e.excess)
		}
		columns := r.columns(e)
		logVectors(columns)
		return writeVTU(out, row.Mesh, columns)
	})
}

func errManyRows(path string, rows int) error {
	return fmt.Errorf("%s: has %d rows, and a VTU file holds one; write a data set, and take a row from it with "+
		"inspect --vtu", path, rows)
}

// logVectors shows the columns that a VTU file has no place for.
func logVectors(columns []column) {
	for _, c := range columns {
		if !c.IsOnMesh() && !c.IsField() {
			logrus.Infof("%s = %.7g", c.Name, c.values)
		}
	}
}

// writeVTU writes a mesh with those of the columns that lie on it.
func writeVTU(path string, on *mesh.Mesh, columns []column) error {
	var fields []mesh.Field
	for _, c := range columns {
		if c.IsOnMesh() {
			fields = append(fields, c.AsField(c.values))
		}
	}
	return durable.WriteFile(path, func(w io.Writer) error { return meshfile.WriteVTU(w, on, fields) })
}

// writeTable writes the vectors among the results as CSV.
func (r *meshRunner) writeTable(ctx context.Context, rows *meshRows, j Job) error {
	isVector := func(q quantity.Quantity) bool { return !q.IsOnMesh() }
	if !slices.ContainsFunc(r.Results, isVector) {
		return fmt.Errorf("%s: a table cannot hold fields on meshes; write a .parquet or .vtu file", j.Out)
	}
	out := j.Out
	j.Out = filepath.Join(j.scratch, "predictions.parquet")
	if err := r.writePredictions(ctx, rows, j, false); err != nil {
		return err
	}
	return export(ctx, j.Out, out)
}

// writePredictions writes a data set with a row for each of the rows, and with their meshes and fields if so told.
func (r *meshRunner) writePredictions(ctx context.Context, rows *meshRows, j Job, withMeshes bool) error {
	columnsOf := func(e meshEstimate) []column {
		return slices.DeleteFunc(r.columns(e), func(c column) bool { return c.IsOnMesh() && !withMeshes })
	}
	header := artifacts.Header{Provenance: j.Provenance}
	if withMeshes {
		header.Columns = artifacts.ColumnsOf(rows.mesh...)
	}
	for _, c := range columnsOf(meshEstimate{}) {
		header.Columns = append(header.Columns, artifacts.ColumnsOf(c.Quantity)...)
	}
	excess := artifacts.Column{Type: artifacts.Float64, Optional: true}
	excess.Name = outsideColumn
	header.Columns = rows.names.Extend(append(header.Columns, excess))
	w, err := artifacts.Create(j.Out, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	advance, outside := j.Progress("predicting", rows.count), rangeWatch{}
	err = r.stream(ctx, rows, nil, func(row meshRow, e meshEstimate) error {
		advance(1)
		written := rows.names.Apply(artifacts.Row{ID: row.id, Failure: e.failure}, row.position)
		if e.failure != "" {
			return w.Append(written)
		}
		if withMeshes {
			written.Values = quantity.MeshSamples(row.Mesh)
		}
		for _, c := range columnsOf(e) {
			written.Values = append(written.Values, c.values)
		}
		written.Values = append(written.Values, []float64{e.excess.Fraction})
		outside.add(written.ID, e.excess)
		return w.Append(written)
	})
	if err != nil {
		return err
	}
	outside.log(r.timing.Rows)
	if failed, first := w.Failures(); failed > 0 {
		logrus.Warnf("%d of %d rows have no prediction; the first is %s", failed, rows.count, first)
	}
	return w.Commit()
}
