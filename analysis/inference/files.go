package inference

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/fnm/meshmodel"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// openData opens the job's data, which must have the needed columns. A mesh file or a table is first made a data set.
func (j Job) openData(
	ctx context.Context, models *surrogate.Ensemble, needed []quantity.Quantity,
) (*artifacts.Dataset, error) {
	_, errFormat := artifacts.Identify(j.Data)
	if errFormat != nil && (models.MeshName() != "" || sharedMesh(models) != nil && isMeshFile(j.Data)) {
		return j.openMeshFile(ctx, models, needed)
	}
	if j.Parameters != "" {
		return nil, fmt.Errorf("%s: --params goes with a mesh file as --data, for a model that takes one", j.Parameters)
	}
	if models.MeshName() != "" || j.scratch == "" || !isTable(j.Data, needed) {
		return j.openDataSet(ctx, j.Data, models, needed)
	}
	return j.openTable(ctx, needed)
}

// openTable makes the job's table of inputs a data set, in its scratch folder.
func (j Job) openTable(ctx context.Context, inputs []quantity.Quantity) (*artifacts.Dataset, error) {
	path := filepath.Join(j.scratch, "inputs.parquet")
	if err := importer.FromTable(ctx, formats.Source{Path: j.Data, Table: j.Table}, inputs, path); err != nil {
		return nil, err
	}
	data, err := artifacts.Open(path)
	if err == nil {
		data.Path = j.Data
	}
	return data, err
}

// isTable reports whether the file is to be read as a table of values: it is no data set and no model, or it is a plain
// Parquet file that has a column for each input value in place of the inputs themselves.
func isTable(path string, inputs []quantity.Quantity) bool {
	switch format, err := artifacts.Identify(path); {
	case err != nil:
		return true
	case format == artifacts.ModelFormat:
		_, err := meshmodel.Load(path) // other programs' Arrow files start alike
		return err != nil
	}
	data, err := artifacts.Open(path)
	if err != nil {
		return true // a table may start with PAR1, and the importer gives a damaged data set the same error
	}
	defer data.Close()
	_, errWhole := data.Quantities(quantity.Names(inputs)...)
	_, errValues := data.Quantities(quantity.ColumnNames(inputs)...)
	hasChoices := slices.ContainsFunc(inputs, func(q quantity.Quantity) bool { return q.Choices != nil })
	return data.Version == 0 && errWhole != nil && (errValues == nil || hasChoices)
}

// deliver writes the predictions for data in the format that the extension of the job's output names.
func (r *runner) deliver(ctx context.Context, data *artifacts.Dataset, job Job) error {
	extension := extensionOf(job.Out)
	isArray := extension == ".npy" || extension == ".npz"
	isFlat := (isArray || extension == ".csv") && sharedMesh(r.models) != nil // its fields have a fixed size
	r.writesMeshes, r.needsAll = r.hasFieldOnMesh() && !isFlat, extension == ".vtu"
	if extension != ".npy" {
		r.useStoredBars(cmp.Or(job.Coverage, DefaultCoverage))
	}
	isOnMesh := func(result surrogate.Result) bool { return result.IsOnMesh() }
	switch {
	case extension == ".vtu" && !r.hasFieldOnMesh():
		return fmt.Errorf("%s: a VTU file holds fields on a mesh, and %s predicts none", job.Out, job.Models[0])
	case extension == ".vtu" && data.Rows() != 1:
		return fmt.Errorf("%s: has %d rows, and a VTU file holds one; write a data set, and take a row from it with "+
			"inspect --vtu", data.Path, data.Rows())
	case isArray && slices.ContainsFunc(r.Results, isOnMesh):
		return fmt.Errorf("%s: an array cannot hold meshes; write a .parquet, .vtu or .csv file", job.Out)
	case extension == ".csv" && !slices.ContainsFunc(r.Results, func(y surrogate.Result) bool { return !isOnMesh(y) }):
		return fmt.Errorf("%s: a table cannot hold fields on meshes; write a .parquet or .vtu file", job.Out)
	case extension != ".csv" && extension != ".vtu" && !isArray:
		return r.writePredictions(ctx, data, job)
	case extension == ".npy" && len(r.Results) > 1 && r.Results[1].Observer == nil:
		return fmt.Errorf("%s: an npy file holds one array, and the model predicts %v; write an npz file",
			job.Out, r.Outputs)
	case extension == ".npy" && r.errorBars != nil:
		return fmt.Errorf("%s: an npy file holds one array, and error bars add two; write an npz file", job.Out)
	}
	out := job.Out
	job.Out = filepath.Join(job.scratch, "predictions.parquet")
	if err := r.writePredictions(ctx, data, job); err != nil {
		return err
	}
	if extension == ".vtu" {
		return exportVTU(job.Out, out)
	}
	return export(ctx, job.Out, out)
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// export writes a data set of predictions as CSV, npy or npz, as the extension of out says.
func export(ctx context.Context, path, out string) error {
	predictions, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	defer predictions.Close()
	var names []string
	for _, c := range predictions.Columns {
		if c.Type != artifacts.Text {
			names = append(names, c.Name)
		}
	}
	return durable.WriteFile(out, func(w io.Writer) error {
		switch extensionOf(out) {
		case ".csv":
			return predictions.ExportCSV(ctx, w, names)
		case ".npy":
			return predictions.ExportNpy(ctx, w, names[0])
		}
		return predictions.ExportNpz(ctx, w, names)
	})
}
