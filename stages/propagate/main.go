// Command propagate pushes a prior through a surrogate.
package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/propagation"
	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/surrogate"
)

func main() {
	stage := cli.New("propagate",
		"Pushes the prior through a model, and estimates each observable's moments, quantiles, "+
			"exceedance probabilities\n"+
			"and Sobol indices. The confidence intervals cover the error of sampling and the model's own.",
		"propagate --model model.arrow --out uq.parquet\n"+
			"propagate --model model.arrow --exceed 'peak>350' --quantile 0.999 --held-out test.parquet --out "+
			"uq.parquet\n"+
			"propagate --model model.arrow --map temperature --out maps.parquet")
	open := surrogate.Flags(stage)
	s := propagation.DefaultSettings()
	flags := stage.Flags
	heldOut := stage.OptionalInput("held-out",
		"labelled data set `file` that no model saw, drawn from the prior, which corrects means and probabilities")
	out := stage.Output("out", "`file` of statistics to write; maps on a mesh may be a .vtu file")
	stage.Writes("out", cli.Dataset, cli.VTU)
	fields := flags.StringArray("map", nil,
		"predicted `field` whose mean, spread and Sobol indices are mapped, in place of the observables'; "+
			"repeat it for several")
	flags.IntVar(&s.Points, "n", 0,
		"points for the distribution, best a power of two (default 1024 to 1048576, by the model's size)")
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "seed of the points")
	flags.StringArrayVar(&s.Observables, "observable", nil,
		"`name` of an observable or of one of its values, or a formula; repeat it for several (default all)")
	flags.Float64SliceVar(&s.Quantiles, "quantile", s.Quantiles, "`probability` of a quantile; repeat it for several")
	flags.Lookup("quantile").DefValue = "0.01,0.05,0.25,0.5,0.75,0.95,0.99"
	events := flags.StringArray("exceed", nil,
		"`event` to find the probability of, 'NAME>VALUE', or with <, >= or <=; repeat it for several")
	flags.StringVar(&s.Indices, "sobol", s.Indices, "what gets Sobol indices: each parameter, each column, or none")
	flags.IntVar(&s.SobolPoints, "sobol-n", 0,
		"pairs of points for the indices; each takes 2 evaluations and 1 for each parameter (default: "+
			"as much work as --n)")
	flags.IntVar(&s.Terms, "sobol-terms", s.Terms,
		"leading terms of a random field that get indices of their own; the rest share them")
	flags.Float64Var(&s.Confidence, "confidence", s.Confidence, "`probability` that an interval holds the truth")
	flags.Float64Var(&s.MostFailed, "max-failed", s.MostFailed, "`fraction` of the points at which the model may fail")
	flags.BoolVar(&s.Extrapolate, "extrapolate", false, surrogate.ExtrapolateUsage)
	stage.Run(func(ctx context.Context) error {
		if err := complete(&s, *events); err != nil {
			return err
		}
		isVTU := strings.EqualFold(filepath.Ext(*out), ".vtu")
		if err := checkMapFlags(stage, *fields != nil, isVTU); err != nil {
			return err
		}
		model, err := open()
		if err == nil && *fields != nil {
			model, err = model.Keeping(*fields)
		}
		if err != nil {
			return err
		}
		if err := s.Observe(model); err != nil {
			return err
		}
		if isVTU && model.Mesh() == nil {
			return cli.Usagef("the model's fields lie on no mesh, which a .vtu file needs; write a .parquet file")
		}
		provenance, err := stage.Provenance()
		if err != nil {
			return err
		}
		provenance.Settings["quantile"] = fmt.Sprint(s.Quantiles) // pflag would round 0.9999999 to 1
		s.Threads, s.Progress = stage.Threads(), stage.Progress
		if *heldOut != "" {
			runs, err := model.HeldOut(ctx, *heldOut, s.Threads)
			if err != nil {
				return err
			}
			s.Runs = &runs
		}
		start := time.Now()
		if *fields != nil {
			maps, err := propagation.RunMaps(ctx, model, s)
			if err != nil {
				return err
			}
			timing := artifacts.Timing{WorkSeconds: time.Since(start).Seconds(), Rows: maps.Evaluations}
			if isVTU {
				err = maps.WriteVTU(*out)
			} else {
				err = maps.Write(*out, provenance)
			}
			if err != nil {
				return err
			}
			maps.Log()
			return stage.WriteTiming(*out, timing)
		}
		result, err := propagation.Run(ctx, model, s)
		if err != nil {
			return err
		}
		timing := artifacts.Timing{WorkSeconds: time.Since(start).Seconds(), Rows: result.Evaluations}
		if err := result.Write(*out, provenance); err != nil {
			return err
		}
		result.Log()
		if others := quantity.Names(model.PredictedFields()); len(others) > 0 {
			logrus.Infof("--map gives the statistics of the fields: %s", lists.Quote(others))
		}
		return stage.WriteTiming(*out, timing)
	})
}

// checkMapFlags refuses what goes only with maps, or only without.
func checkMapFlags(stage *cli.Stage, hasMaps, isVTU bool) error {
	if isVTU && !hasMaps {
		return cli.Usagef("only the maps of --map can be written as a .vtu file")
	}
	for _, name := range []string{"n", "observable", "quantile", "exceed"} {
		if hasMaps && stage.Flags.Changed(name) {
			return cli.Usagef("--%s does not apply to --map, whose accuracy --sobol-n sets", name)
		}
	}
	return nil
}

// complete checks the flags, and adds the thresholds of the events.
func complete(s *propagation.Settings, events []string) error {
	isBadSize := func(n int) bool { return n != 0 && (n < propagation.LeastPoints || n > propagation.MostPoints) }
	isImproper := func(p float64) bool { return !(0 < p && p < 1) }
	switch {
	case isBadSize(s.Points) || isBadSize(s.SobolPoints):
		return cli.Usagef("--n and --sobol-n must be from %d to %d", propagation.LeastPoints, propagation.MostPoints)
	case slices.ContainsFunc(s.Quantiles, isImproper):
		return cli.Usagef("--quantile must lie between 0 and 1, as in 0.95")
	case isImproper(s.Confidence):
		return cli.Usagef("--confidence must lie between 0 and 1, as in 0.95")
	case !(0 <= s.MostFailed && s.MostFailed <= 1):
		return cli.Usagef("--max-failed must be from 0 to 1")
	case s.Terms < 0:
		return cli.Usagef("--sobol-terms must not be negative")
	case !slices.Contains([]string{propagation.ByParameter, propagation.ByColumn, propagation.NoIndices}, s.Indices):
		return cli.Usagef("--sobol %s: the choices are parameter, column and none", s.Indices)
	}
	for _, event := range events {
		bound, err := response.ParseBound(event)
		if err != nil {
			return cli.Usagef("--exceed %s: %w", event, err)
		}
		s.Thresholds = append(s.Thresholds, propagation.Threshold{Bound: bound})
	}
	return nil
}
