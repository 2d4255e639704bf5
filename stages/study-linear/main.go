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
		"Learns three observables of a Poisson problem, end to end and through the full field, "+
			"and stores the errors for aggregate.",
		"study-linear --sizes 16,64,256,1024 --repetitions 100 --out study.parquet")
	var settings study.Settings
	flags, paper := stage.Flags, linear.PaperStudy
	flags.IntSliceVar(&settings.Sizes, "sizes", nil, "`list` of sizes N of the training set, separated by commas")
	flags.IntVar(&settings.Repetitions, "repetitions", 1000, "training sets drawn at each size")
	flags.IntVar(&settings.Modes, "modes", paper.Modes, "number J of sine modes")
	flags.Float64Var(&settings.Alpha, "alpha", paper.Alpha,
		"smoothness α of the training inputs, whose variances decay as j^(−2α)")
	flags.Float64Var(&settings.TestAlpha, "test-alpha", 0,
		"smoothness α′ of the test inputs (default: that of --alpha)")
	flags.Float64Var(&settings.Noise, "noise", paper.Noise, "standard deviation γ of the noise on each output")
	flags.Uint64Var(&settings.Seed, "seed", 1, "seed of the draws")
	flags.StringVar(&settings.Group, "group", "", "`name` of the study in the report")
	out := stage.Output("out", "`file` to write, a row for each size and repetition")
	stage.Require("sizes")

	stage.Run(func(ctx context.Context) error {
		if !flags.Changed("test-alpha") {
			settings.TestAlpha = settings.Alpha
		}
		if err := settings.Validate(); err != nil {
			return cli.Usagef("--%w", err)
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		start := time.Now()
		advance := stage.Progress("repeating", settings.Rows())
		if err := settings.Run(ctx, *out, provenance, stage.Threads(), advance); err != nil {
			return err
		}
		logrus.Infof("wrote %d repetitions into %s", settings.Rows(), *out)
		timing := artifacts.Timing{WorkSeconds: time.Since(start).Seconds(), Rows: settings.Rows()}
		return stage.WriteTiming(*out, timing)
	})
}
