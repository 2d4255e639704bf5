// Command inspect prints what a data set or a model holds and how it was made, and draws a sample.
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
	stage.Writes("png", cli.PNG)
	id := stage.Flags.Int64("row", 0, "`id` of the sample to draw (default: the first that did not fail)")
	mesh := stage.Flags.String("mesh", "", "draw the fields in physical space, at the points (x, y) of this `column`")
	bounds := stage.Flags.Float64Slice("window", nil,
		"`left,right,bottom,top` of the part of the mesh to draw (default: all)")
	stage.Flags.Lookup("window").DefValue = "" // or the help would add "(default [])"
	stage.Run(func(ctx context.Context) error {
		for _, pair := range [][2]string{{"row", "png"}, {"mesh", "png"}, {"window", "mesh"}} {
			if stage.Flags.Changed(pair[0]) && !stage.Flags.Changed(pair[1]) {
				return cli.Usagef("--%s needs --%s", pair[0], pair[1])
			}
		}
		if !stage.Flags.Changed("row") {
			id = nil
		}
		window, err := parseWindow(*bounds)
		if err != nil {
			return err
		}
		path := stage.Flags.Arg(0)
		format, err := artifacts.Identify(path)
		if err != nil {
			return err
		}
		if *mesh != "" {
			err = drawOnMesh(*png, path, id, *mesh, window)
		} else if *png != "" {
			err = drawSample(*png, path, id)
		}
		if err != nil {
			return err
		}
		text, err := describe(ctx, path, format)
		if err != nil {
			return err
		}
		_, err = fmt.Print(text)
		return err
	})
}
