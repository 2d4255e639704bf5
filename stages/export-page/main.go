// Command export-page writes a model as a web page with sliders.
package main

import (
	"context"
	"fmt"
	"io"

	"fnmflow/analysis/explorer"
	"fnmflow/internal/durable"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/export"
)

func main() {
	stage := cli.New("export-page",
		"Writes a model as one web page that works offline: a slider or menu for each parameter, the outputs with "+
			"their error bars, and a sign when a setting is far from the data.",
		"export-page --model model.arrow --out explore.html")
	models := export.Declare(stage)
	out := stage.Output("out", "HTML `file` to write")
	stage.Writes("out", cli.Page)
	title := stage.Flags.String("title", "", "`text` of the heading; by default it names the outputs")
	stage.Run(func(context.Context) error {
		model, err := models.Record()
		if err != nil {
			return err
		}
		page, err := explorer.HTML(model, *title)
		if err != nil {
			return fmt.Errorf("%s: %w", models, err)
		}
		return durable.WriteFile(*out, func(w io.Writer) error {
			_, err := w.Write(page)
			return err
		})
	})
}
