// Inspect prints what a data set or a model holds and how it was made, and draws a sample.
package main

import (
	"context"
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("inspect",
		"Prints what a data set or a model holds and how it was made, and checks all its hashes.",
		"inspect model.arrow\ninspect train.parquet --png sample.png --row 7")
	stage.InputArg("FILE")
	png := stage.OptionalOutput("png", "draw a sample of a data set in this `file`")
	id := stage.Flags.Int64("row", 0, "`id` of the sample to draw (default: the first that did not fail)")
	stage.Run(func(ctx context.Context) error {
		if !stage.Flags.Changed("row") {
			id = nil
		} else if *png == "" {
			return cli.Usagef("--row needs --png")
		}
		path := stage.Flags.Arg(0)
		format, err := artifacts.Identify(path)
		if err != nil {
			return err
		}
		if *png != "" {
			if err := drawSample(*png, path, id); err != nil {
				return err
			}
		}
		text, err := describe(ctx, path, format)
		if err != nil {
			return err
		}
		_, err = fmt.Print(text)
		return err
	})
}
