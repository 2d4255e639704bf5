// Command export-onnx writes a model in the ONNX format.
package main

import (
	"context"
	"fmt"
	"io"

	"fnmflow/fnm/onnx"
	"fnmflow/internal/durable"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/export"
)

func main() {
	stage := cli.New("export-onnx",
		"Writes a model as standard ONNX operators, in physical units and for any batch size, "+
			"with its observables, error bars and check for extrapolation.",
		"export-onnx --model model.arrow --out model.onnx")
	models := export.Declare(stage)
	out := stage.Output("out", "ONNX `file` to write")
	stage.Writes("out", cli.ONNX)
	single := stage.Flags.Bool("float32", false,
		"take and give float32 in place of float64, for runtimes that lack it; leaves out the error bars")
	stage.Run(func(context.Context) error {
		model, err := models.Record()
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
