// Command study-linear measures how fast linear estimators learn an observable, end to end and through the full field.
package main

import (
	"context"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/study"
	"fnmflow/artifacts"
	"fnmflow/fnm/linear"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New(study.Stage,
		"Learns three observables of a Poisson problem, end to end and through the full field, and stores the errors for aggregate.",
		"study-linear --sizes 16,64,256,1024 --repetitions 100 --out study.parquet")
	var design study.Design
	flags, paper := stage.Flags, linear.PaperStudy
	flags.IntSliceVar(&design.Sizes, "sizes", nil, "`list` of sizes N of the training set, separated by commas")
	flags.IntVar(&design.Repetitions, "repetitions", 1000, "training sets drawn at each size")
	flags.IntVar(&design.Modes, "modes", paper.Modes, "number J of sine modes")
	flags.Float64Var(&design.Alpha, "alpha", paper.Alpha, "smoothness α of the training inputs, whose variances decay as j^(−2α)")
	flags.Float64Var(&design.TestAlpha, "test-alpha", 0, "smoothness α′ of the test inputs (default: that of --alpha)")
	flags.Float64Var(&design.Noise, "noise", paper.Noise, "standard deviation γ of the noise on each output")
	flags.Uint64Var(&design.Seed, "seed", 1, "seed of the draws")
	flags.StringVar(&design.Group, "group", "", "`name` of the study in the report")
	out := stage.Output("out", "`file` to write, a row for each size and repetition")
	stage.Require("sizes")

	stage.Run(func(ctx context.Context) error {
		if !flags.Changed("test-alpha") {
			design.TestAlpha = design.Alpha
		}
		if err := design.Validate(); err != nil {
			return cli.Usagef("--%w", err)
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		start := time.Now()
		if err := design.Run(ctx, *out, provenance, stage.Threads(), stage.Progress("repeating", design.Rows())); err != nil {
			return err
		}
		logrus.Infof("wrote %d repetitions into %s", design.Rows(), *out)
		return stage.WriteTiming(*out, artifacts.Timing{WorkSeconds: time.Since(start).Seconds(), Rows: design.Rows()})
	})
}
