// Command sample-params draws the parameters of a problem from its prior.
package main

import (
	"context"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/advdiff"
	"fnmflow/solvers/cell"
	"fnmflow/solvers/integral"
	"fnmflow/stages/internal/cli"
)

const maxSamples = 1_000_000_000

func main() {
	stage := cli.New("sample-params",
		"Draws the parameters of a problem from its prior. Row i depends on the seed and i alone.",
		"sample-params --problem advdiff --kl-dim 20 --n 1000 --seed 1 --out params.parquet")
	problem := stage.Flags.String("problem", "", "`name` of the problem: advdiff, airfoil, cell or integral")
	klDim := stage.Flags.Int("kl-dim", 20, "number of terms in the velocity of advdiff, or in the forcing of integral, where the default is 12")
	n := stage.Flags.Int("n", 0, "number of samples")
	seed := stage.Flags.Uint64("seed", 1, "seed of the draws; give training and test data different ones")
	out := stage.Output("out", "parameter `file` to write")
	stage.Require("problem", "n")

	stage.Run(func(ctx context.Context) error {
		if *problem == quantity.IntegralProblem && !stage.Flags.Changed("kl-dim") {
			*klDim = integral.DefaultModes
		}
		prior, known := map[string]quantity.Prior{
			quantity.AdvdiffProblem:  advdiff.Prior(*klDim),
			quantity.AirfoilProblem:  {Kind: quantity.Uniform, Column: "controls", Dim: 7, Low: -0.05, High: 0.05},
			quantity.CellProblem:     cell.Prior(),
			quantity.IntegralProblem: integral.Prior(*klDim),
		}[*problem]
		if !known {
			return cli.Usagef("--problem is %q; the known problems are advdiff, airfoil, cell and integral", *problem)
		}
		if *problem != quantity.AdvdiffProblem && *problem != quantity.IntegralProblem && stage.Flags.Changed("kl-dim") {
			return cli.Usagef("--kl-dim is a setting of advdiff and integral, not of %s", *problem)
		}
		if *n < 1 || *n > maxSamples {
			return cli.Usagef("--n is %d; it must be from 1 to %d", *n, maxSamples)
		}
		if err := prior.Validate(); err != nil {
			return cli.Usagef("--kl-dim: %w", err)
		}
		return writeSamples(ctx, stage, *out, *problem, prior, *n, *seed)
	})
}

func writeSamples(ctx context.Context, stage *cli.Stage, out, problem string, prior quantity.Prior, n int, seed uint64) error {
	provenance, err := stage.Provenance()
	if err != nil {
		return err
	}
	writer, err := artifacts.Create(out, artifacts.Header{
		Columns: artifacts.ColumnsOf(prior.Quantity()), Priors: []quantity.Prior{prior},
		Physics: quantity.Physics{Problem: problem}, Provenance: provenance,
	})
	if err != nil {
		return err
	}
	defer writer.Discard()

	var work time.Duration
	advance := stage.Progress("sampling", n)
	row := artifacts.Row{Values: [][]float64{make([]float64, prior.Dim)}}
	for row.ID = range int64(n) {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		prior.Draw(row.Values[0], seed, uint64(row.ID))
		work += time.Since(start)
		if err := writer.Append(row); err != nil {
			return err
		}
		advance(1)
	}
	if err := writer.Commit(); err != nil {
		return err
	}
	logrus.Infof("drew %d samples of %s into %s", n, prior.Quantity(), out)
	return stage.WriteTiming(out, artifacts.Timing{WorkSeconds: work.Seconds(), Rows: n})
}
