// Command sample-params draws parameters from the prior of a built-in problem or from a priors file.
package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
	"fnmflow/solvers/advdiff"
	"fnmflow/solvers/cell"
	"fnmflow/solvers/euler"
	"fnmflow/solvers/integral"
	"fnmflow/stages/internal/cli"
)

const maxSamples = 1_000_000_000

// problems gives the prior of each built-in problem. Those in defaultTerms have a number of terms, --kl-dim.
var (
	problems = map[string]func(terms int) quantity.Prior{
		quantity.AdvdiffProblem:  advdiff.Prior,
		quantity.AirfoilProblem:  func(int) quantity.Prior { return euler.Prior() },
		quantity.CellProblem:     func(int) quantity.Prior { return cell.Prior() },
		quantity.IntegralProblem: integral.Prior,
	}
	defaultTerms = map[string]int{quantity.AdvdiffProblem: 20, quantity.IntegralProblem: integral.DefaultModes}
	problemNames = strings.Join(slices.Sorted(maps.Keys(problems)), ", ")
)

func main() {
	stage := cli.New("sample-params",
		"Draws parameters from the prior of a built-in problem, or from your own priors. Except in a Latin hypercube,\n"+
			"row i depends on the seed and i alone.",
		"sample-params --problem advdiff --kl-dim 20 --n 1000 --seed 1 --out params.parquet\n"+
			"sample-params --priors priors.yaml --design halton --n 200 --out params.parquet")
	problem := stage.Flags.String("problem", "", "`name` of the problem: "+problemNames)
	priors := stage.OptionalInput("priors", "YAML `file` of named priors, in place of --problem")
	klDim := stage.Flags.Int("kl-dim", 0, fmt.Sprintf(
		"number of terms in the velocity of advdiff (default %d), or in the forcing of integral (default %d)",
		defaultTerms[quantity.AdvdiffProblem], defaultTerms[quantity.IntegralProblem]))
	kind := stage.Flags.String("design", quantity.Random, "how the samples are spread: "+strings.Join(quantity.Designs, ", "))
	n := stage.Flags.Int("n", 0, "number of samples")
	seed := stage.Flags.Uint64("seed", 1, "seed of the draws; give training and test data different ones")
	out := stage.Output("out", "parameter `file` to write")
	stage.Require("n")

	stage.Run(func(ctx context.Context) (err error) {
		terms, hasTerms := defaultTerms[*problem]
		switch {
		case (*problem == "") == (*priors == ""):
			return cli.Usagef("give either --problem or --priors")
		case !hasTerms && stage.Flags.Changed("kl-dim"):
			return cli.Usagef("--kl-dim is a setting of advdiff and integral, not of %s", cmp.Or(*problem, "--priors"))
		case *n < 1 || *n > maxSamples:
			return cli.Usagef("--n is %d; it must be from 1 to %d", *n, maxSamples)
		case !hasTerms:
			stage.Unrecorded("kl-dim")
		case !stage.Flags.Changed("kl-dim"):
			*klDim = terms
		}
		var parameters []quantity.Parameter
		if *priors != "" {
			stage.Unrecorded("problem")
			parameters, err = declare.ReadPriors(*priors)
		} else {
			parameters, err = parametersOf(*problem, *klDim)
		}
		if err != nil {
			return err
		}
		joint := quantity.NewJoint(parameters...)
		design, err := quantity.NewDesign(*kind, *n, joint.Dim, *seed)
		if err != nil {
			return cli.Usagef("--design: %w", err)
		}
		return writeSamples(ctx, stage, *out, *problem, joint, design, *n)
	})
}

func parametersOf(problem string, klDim int) ([]quantity.Parameter, error) {
	priorOf, known := problems[problem]
	if !known {
		return nil, cli.Usagef("--problem is %q; the known problems are %s", problem, problemNames)
	}
	prior := priorOf(klDim)
	if err := prior.Validate(); err != nil {
		return nil, cli.Usagef("--kl-dim: %w", err)
	}
	return []quantity.Parameter{{Prior: prior}}, nil
}

func writeSamples(ctx context.Context, stage *cli.Stage, out, problem string, joint *quantity.Joint, design quantity.Design, n int) error {
	provenance, err := stage.Provenance()
	if err != nil {
		return err
	}
	writer, err := artifacts.Create(out, artifacts.Header{
		Columns: artifacts.ExactColumnsOf(joint.Columns...), Priors: joint.Priors,
		Physics: quantity.Physics{Problem: problem}, Provenance: provenance,
	})
	if err != nil {
		return err
	}
	defer writer.Discard()

	var work time.Duration
	advance := stage.Progress("sampling", n)
	point, row := make([]float64, joint.Dim), artifacts.Row{Values: quantity.NewSamples(joint.Columns)}
	for i := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		design(point, i)
		joint.Quantile(row.Values, point)
		work += time.Since(start)
		row.ID = int64(i)
		if err := writer.Append(row); err != nil {
			return err
		}
		advance(1)
	}
	if err := writer.Commit(); err != nil {
		return err
	}
	logrus.Infof("drew %d samples of %s into %s", n, quantity.Describe(joint.Columns), out)
	return stage.WriteTiming(out, artifacts.Timing{WorkSeconds: work.Seconds(), Rows: n})
}
