// Command sample-params draws parameters from the prior of a built-in problem or from a priors file.
package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
)

const maxSamples = 1_000_000_000

func main() {
	stage := cli.New("sample-params",
		"Draws parameters from the prior of a built-in problem, or from your own priors.\n"+
			"Except in a Latin hypercube, row i depends on the seed and i alone.",
		"sample-params --problem advdiff --kl-dim 20 --n 1000 --seed 1 --out params.parquet\n"+
			"sample-params --priors priors.yaml --design halton --n 200 --out params.parquet")
	known := strings.Join(problem.Names(), ", ")
	withTerms, defaultTerms := problemsWithTerms()
	name := stage.Flags.String("problem", "", "`name` of the problem: "+known)
	priors := stage.OptionalInput("priors", "YAML `file` of named priors, in place of --problem")
	terms := stage.Flags.Int(problem.TermsOption, 0, "number of terms in the prior (default "+defaultTerms+")")
	kind := stage.Flags.String("design", quantity.Random,
		"how the samples are spread: "+strings.Join(quantity.Designs, ", "))
	n := stage.Flags.Int("n", 0, "number of samples")
	seed := stage.Flags.Uint64("seed", 1, "seed of the draws; give training and test data different ones")
	out := stage.Output("out", "parameter `file` to write")
	stage.Require("n")

	stage.Run(func(ctx context.Context) (err error) {
		builtIn, isKnown := problem.Named(*name)
		switch givesTerms := stage.Flags.Changed(problem.TermsOption); {
		case (*name == "") == (*priors == ""):
			return cli.Usagef("give either --problem or --priors")
		case *name != "" && !isKnown:
			return cli.Usagef("--problem is %q; the known problems are %s", *name, known)
		case builtIn.DefaultTerms == 0 && givesTerms:
			return cli.Usagef("--%s is a setting of %s, not of %s",
				problem.TermsOption, withTerms, cmp.Or(*name, "--priors"))
		case *n < 1 || *n > maxSamples:
			return cli.Usagef("--n is %d; it must be from 1 to %d", *n, maxSamples)
		case builtIn.DefaultTerms == 0:
			stage.Unrecorded(problem.TermsOption)
		case !givesTerms:
			*terms = builtIn.DefaultTerms
		}
		var parameters []quantity.Parameter
		if isKnown {
			if err := builtIn.CheckTerms(*terms); err != nil {
				return cli.Usagef("--%s: %w", problem.TermsOption, err)
			}
			parameters = []quantity.Parameter{{Prior: builtIn.Prior(*terms)}}
		} else {
			stage.Unrecorded("problem")
			if parameters, err = declare.ReadPriors(*priors); err != nil {
				return err
			}
		}
		for i, name := range quantity.CorrelationNames(quantity.PriorsOf(parameters)) {
			if p := parameters[i]; p.Kind == quantity.Choice && name != p.Column {
				return fmt.Errorf("%s:%d: a solver gets a list as numbers, so give this choice a name of its own",
					*priors, p.Line)
			}
		}
		joint := quantity.NewJoint(parameters...)
		design, err := quantity.NewDesign(*kind, *n, joint.Dim, *seed)
		if err != nil {
			return cli.Usagef("--design: %w", err)
		}
		return samples{problem: *name, joint: joint, design: design, n: *n}.write(ctx, stage, *out)
	})
}

// problemsWithTerms lists, in words, the problems whose priors are series, and their default numbers of terms.
func problemsWithTerms() (names, defaults string) {
	var nameList, defaultList []string
	for _, p := range problem.All {
		if p.DefaultTerms > 0 {
			nameList = append(nameList, p.Name)
			defaultList = append(defaultList, fmt.Sprintf("%d for %s", p.DefaultTerms, p.Name))
		}
	}
	return strings.Join(nameList, " and "), strings.Join(defaultList, ", ")
}

// samples are the first n points of a design, taken through the quantiles of a joint prior.
type samples struct {
	problem string // empty for the user's own priors
	joint   *quantity.Joint
	design  quantity.Design
	n       int
}

func (s samples) write(ctx context.Context, stage *cli.Stage, out string) error {
	provenance, err := stage.Provenance()
	if err != nil {
		return err
	}
	writer, err := artifacts.Create(out, artifacts.Header{
		Columns:    artifacts.ExactColumnsOf(s.joint.Columns...),
		Priors:     s.joint.Priors,
		Physics:    quantity.Physics{Problem: s.problem},
		Provenance: provenance,
	})
	if err != nil {
		return err
	}
	defer writer.Discard()

	var work time.Duration
	advance := stage.Progress("sampling", s.n)
	point := make([]float64, s.joint.Dim)
	row := artifacts.Row{Values: quantity.NewSamples(s.joint.Columns)}
	for i := range s.n {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		s.design(point, i)
		s.joint.Quantile(row.Values, point)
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
	logrus.Infof("drew %d samples of %s into %s", s.n, quantity.Describe(s.joint.Columns), out)
	return stage.WriteTiming(out, artifacts.Timing{WorkSeconds: work.Seconds(), Rows: s.n})
}
