// Command export-c writes a model as C source, or as a Functional Mock-up Unit.
package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"fnmflow/fnm/csource"
	"fnmflow/fnm/fmu"
	"fnmflow/internal/durable"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/export"
)

func main() {
	stage := cli.New("export-c",
		"Writes a model as one C99 file that needs only libm, with its gradient, error bars and check for "+
			"extrapolation, and beside it a header and a Fortran module. Or packs it as an FMI 2.0 co-simulation "+
			"unit, with the compiler that the variable CC names, or else cc.",
		"export-c --model model.arrow --out model.c\nexport-c --model model.arrow --out model.fmu")
	models := export.Declare(stage)
	out := stage.Output("out", "`file` to write, NAME.c or NAME.fmu; NAME starts the names of the functions")
	stage.Writes("out", cli.C, cli.FMU)
	stage.Run(func(ctx context.Context) error {
		model, err := models.Record()
		if err != nil {
			return err
		}
		stem := strings.TrimSuffix(*out, filepath.Ext(*out))
		prefix := csource.Prefix(filepath.Base(stem))
		if strings.EqualFold(filepath.Ext(*out), ".fmu") {
			compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
			write := func(w io.Writer) error { return fmu.Write(ctx, w, model, prefix, compiler) }
			return durable.WriteFile(*out, write)
		}
		header, module := stem+".h", stem+".f90"
		if strings.EqualFold(*out, header) || strings.EqualFold(*out, module) {
			return cli.Usagef("--out %s: that file is written beside the source; end the name in .c", *out)
		}
		if err := cmp.Or(cli.CheckBeside(header, cli.C), cli.CheckBeside(module, cli.Fortran)); err != nil {
			return err
		}
		files, err := csource.Print(model, prefix, true)
		if err != nil {
			return durable.InFile(models.String(), err)
		}
		for _, file := range [][2]string{{header, files.Header}, {module, files.Fortran}, {*out, files.Source}} {
			err := durable.WriteFile(file[0], func(w io.Writer) error {
				_, err := io.WriteString(w, file[1])
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
