package inference

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/fnm"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// openData opens the job's data. A table of inputs is first made a data set, in the job's scratch folder.
func (j Job) openData(
	ctx context.Context, shared *sharedmesh.Mesh, inputs []quantity.Quantity,
) (*artifacts.Dataset, error) {
	if j.scratch == "" || !isTable(j.Data, inputs) {
		return j.openFlat(ctx, j.Data, shared, inputs)
	}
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
		_, err := fnm.Load(path) // other programs' Arrow files start alike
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
	if extension != ".npy" {
		r.useStoredBars(cmp.Or(job.Coverage, DefaultCoverage))
	}
	isExport := extension == ".csv" || extension == ".npy" || extension == ".npz"
	switch {
	case !isExport && sharedMesh(r.models) != nil:
		return r.deliverOnMesh(ctx, data, job)
	case extension == ".vtu":
		return fmt.Errorf("%s: a VTU file holds a mesh, and %s has none", job.Out, job.Models[0])
	case !isExport:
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
	return export(ctx, job.Out, out)
}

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
