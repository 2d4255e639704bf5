// Command export-onnx writes a model in the ONNX format.
package main

import (
	"context"
	"fmt"
	"io"

	"fnmflow/fnm"
	"fnmflow/internal/durable"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("export-onnx",
		"Writes a Fourier Neural Mapping, an MLP or a polynomial model as standard ONNX operators, "+
			"in physical units, for any batch size.",
		"export-onnx --model model.arrow --out model.onnx")
	path := stage.Input("model", "model `file`")
	out := stage.Output("out", "ONNX `file` to write")
	stage.Writes("out", cli.ONNX)
	single := stage.Flags.Bool("float32", false, "take and give float32 in place of float64, for runtimes that lack it")
	stage.Run(func(context.Context) error {
		model, err := fnm.Load(*path)
		if err != nil {
			return err
		}
		content, err := model.ONNX(*single)
		if err != nil {
			return fmt.Errorf("%s: %w", *path, err)
		}
		return durable.WriteFile(*out, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
	})
}
