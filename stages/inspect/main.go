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
	vtu := stage.OptionalOutput("vtu", "write the mesh of a sample, and the fields on it, to this `file` for ParaView")
	stage.Writes("vtu", cli.VTU)
	id := stage.Flags.Int64("row", 0, "`id` of the sample to draw (default: the first that did not fail)")
	mesh := stage.Flags.String("mesh", "",
		"`name` of the mesh to draw (default: the first), or of a field of points (x, y) to draw the other fields at")
	bounds := stage.Flags.Float64Slice("window", nil,
		"`left,right,bottom,top` of the part of the mesh to draw (default: all)")
	stage.Flags.Lookup("window").DefValue = "" // or the help would add "(default [])"
	stage.Run(func(ctx context.Context) error {
		isShown := *png != "" || *vtu != ""
		for _, flag := range []string{"row", "mesh", "window"} {
			if stage.Flags.Changed(flag) && !isShown {
				return cli.Usagef("--%s needs --png", flag)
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
		if isShown {
			err = show(*png, *vtu, path, *mesh, id, window)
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
