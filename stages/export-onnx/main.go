// Command export-onnx writes a model in the ONNX format.
package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"fnmflow/analysis/inference"
	"fnmflow/fnm/onnx"
	"fnmflow/internal/durable"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/export"
)

func main() {
	stage := cli.New("export-onnx",
		"Writes a model as standard ONNX operators, in physical units and for any batch size, "+
			"with its observables, error bars and check for extrapolation.\n"+
			"With --data, it writes what the export of a model on meshes needs to know of one mesh.",
		"export-onnx --model model.arrow --out model.onnx\n"+
			"export-onnx --model model.arrow --data new.vtu --out new.npz")
	models := export.Declare(stage)
	data := stage.OptionalInput("data", "mesh `file`, or data set, whose geometry and input fields to write as npz")
	id := stage.Flags.Int64("row", 0, "`id` of the sample in --data, if that has several")
	out := stage.Output("out", "`file` to write: ONNX, or npz with --data")
	stage.Writes("out", cli.ONNX, cli.Npz)
	single := stage.Flags.Bool("float32", false,
		"take and give float32 in place of float64, for runtimes that lack it; leaves out the error bars")
	stage.Run(func(ctx context.Context) error {
		if !stage.Flags.Changed("row") {
			id = nil
		}
		if strings.EqualFold(filepath.Ext(*out), ".npz") != (*data != "") || *data == "" && id != nil {
			return cli.Usagef("--data and --row go with an npz file as --out; without them, write an ONNX file")
		}
		if *data != "" {
			job := inference.Job{Models: models.Paths(), Data: *data, Out: *out}
			return inference.WriteMeshInputs(ctx, job, id, *single)
		}
		model, err := models.RecordWithMeshes()
		if err != nil {
			return err
		}
		content, err := onnx.Encode(model, *single)
		if err != nil {
			return fmt.Errorf("%s: %w", models, err)
		}
		return durable.WriteFile(*out, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
	})
}
