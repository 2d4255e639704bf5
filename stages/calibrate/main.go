// Command calibrate samples the posterior of the parameters, given measured observables.
package main

import (
	"context"
	"time"

	"fnmflow/analysis/calibration"
	"fnmflow/artifacts"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/surrogate"
)

func main() {
	stage := cli.New("calibrate",
		"Samples the posterior of the parameters, given measured values, curves or sensors on a field.\n"+
			"The model's own error is added to their noise.",
		"calibrate --model model.arrow --measured measured.csv --held-out test.parquet --out posterior.parquet")
	open := surrogate.Flags(stage)
	measured := stage.Inputs("measured",
		"table `file` with the columns observable, value and noise (a standard deviation), or with a column for each "+
			"quantity and for the time or place; noise that is left out is estimated; repeat it for several")
	table := stage.TableOptions()
	heldOut := stage.Input("held-out", "labelled data set `file` that no model saw, which gives the model's error")
	job := calibration.Job{Settings: calibration.Defaults}
	stage.Flags.IntVar(&job.Chains, "chains", job.Chains, "number of Markov chains")
	stage.Flags.IntVar(&job.Draws, "draws", job.Draws, "draws that each chain keeps")
	stage.Flags.IntVar(&job.Warmup, "warmup", job.Warmup, "draws before those, in which each chain tunes itself")
	stage.Flags.Float64Var(&job.Acceptance, "acceptance", job.Acceptance,
		"mean `probability` of accepting a step; a higher one takes shorter steps, which diverge less")
	stage.Flags.Uint64Var(&job.Seed, "seed", job.Seed, "seed of the chains")
	out := stage.Output("out", "parameter `file` of draws to write")
	stage.Run(func(ctx context.Context) (err error) {
		if err := calibration.Validate(job.Settings); err != nil {
			return cli.Usagef("%w", err)
		}
		if job.Surrogate, err = open(); err != nil {
			return err
		}
		job.Measurements, job.Surrogate, err = calibration.ReadMeasurements(ctx, *measured, *table, job.Surrogate)
		if err != nil {
			return err
		}
		if job.HeldOut, err = job.Surrogate.HeldOut(ctx, *heldOut, stage.Threads()); err != nil {
			return err
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		job.Threads = stage.Threads()
		job.Advance = stage.Progress("sampling", job.Chains*(job.Warmup+job.Draws))
		start := time.Now()
		posterior, err := calibration.Run(ctx, job)
		if err != nil {
			return err
		}
		timing := artifacts.Timing{WorkSeconds: time.Since(start).Seconds(), Rows: posterior.Len()}
		if err := posterior.Write(ctx, *out, provenance); err != nil {
			return err
		}
		posterior.Log()
		return stage.WriteTiming(*out, timing)
	})
}
