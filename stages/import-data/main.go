// Command import-data makes a data set from arrays and tables in other programs' files.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("import-data",
		"Makes a data set from NumPy, PyTorch, MATLAB, HDF5, CSV, text, Parquet and Arrow files, "+
			"and prints what it understood.\n"+
			"The first dimension of each array counts the samples. "+
			"A flag whose [NAME=] is left out applies wherever it can.",
		"import-data --field x=a.npy --field y=b.pt:key --vector p=c.csv --out all.parquet\n"+
			"import-data --mesh plate='runs/*.vtu' --vector z=runs.csv --out all.parquet\n"+
			"import-data --vector p=p.csv --field u=u.csv --header 1 --shape u=50x50 "+
			"--periodic x1,x2 --out all.parquet")
	flags := declareFlags(stage)
	out := stage.Output("out", "data set `file` to write")

	stage.Run(func(ctx context.Context) error {
		request, err := flags.request()
		if err != nil {
			return cli.Usagef("%w", err)
		}
		started := time.Now()
		im, err := importer.Open(ctx, request)
		if err != nil {
			return err
		}
		defer im.Close()
		fmt.Println(im)
		failed, err := im.Write(ctx, *out, flags.provenance, stage.Progress("importing", im.Rows))
		if err != nil {
			return err
		}
		if failed > 0 {
			logrus.Warnf("%d of %d rows are marked as failed; the status column says why", failed, im.Rows)
		}
		return stage.WriteTiming(*out, artifacts.Timing{WorkSeconds: time.Since(started).Seconds(), Rows: im.Rows})
	})
}
