// Command optimize searches a surrogate for the best parameters, and writes them for the real solver to check.
package main

import (
	"cmp"
	"context"
	"math"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/optimization"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/goal"
	"fnmflow/stages/internal/surrogate"
)

func main() {
	stage := cli.New(optimization.Stage,
		"Finds the parameters, within the prior's bounds and near the training data, at which a model's observable\n"+
			"or a formula is least or greatest. It writes distinct candidates, best first, as a\n"+
			"parameter file for the real solver to check. They keep a margin from each constraint.",
		"optimize --model gp.arrow --maximize lift/drag --constraint 'lift>=0.3' --out candidates.parquet\n"+
			"solve-euler --params candidates.parquet --out solved.parquet\n"+
			"aggregate --out report candidates.parquet solved.parquet train.parquet")
	open := surrogate.Flags(stage)
	heldOut := stage.OptionalInput("held-out",
		"labelled data set `file` that no model saw, which shows the model's error and whether it beats the mean")
	wish := goal.Flags(stage)
	stage.Flags.StringArrayVar(&wish.Scatter, "scatter", nil,
		"`parameter` that is not chosen but follows its prior, for a --constraint such as 'P(stress>30)<=0.001'; "+
			"repeat it for several")
	var settings optimization.Settings
	stage.Flags.IntVar(&settings.Starts, "starts", 0,
		"number of local searches (default: 32, 8 a point of a front, or 4 without gradients or with a probability)")
	stage.Flags.IntVar(&settings.Candidates, "candidates", 8, "number of candidates to write")
	stage.Flags.Float64Var(&settings.Margin, "margin", 2,
		"`number` of standard deviations of the model's error to keep from each constraint")
	stage.Flags.Uint64Var(&settings.Seed, "seed", 1, "seed of the starts; give each round of a search its own")
	stage.Flags.BoolVar(&settings.Extrapolate, "extrapolate", false, surrogate.ExtrapolateUsage)
	out := stage.Output("out", "parameter `file` of candidates to write")

	stage.Run(func(ctx context.Context) error {
		switch {
		case !(0 <= settings.Margin && settings.Margin <= 100):
			return cli.Usagef("--margin is %v; it must be from 0 to 100", settings.Margin)
		case stage.Flags.Changed("starts") && (settings.Starts < 1 || settings.Starts > optimization.MaxStarts):
			return cli.Usagef("--starts is %d; it must be from 1 to %d", settings.Starts, optimization.MaxStarts)
		case settings.Candidates < 1 || settings.Candidates > optimization.MaxCandidates:
			return cli.Usagef("--candidates is %d; it must be from 1 to %d",
				settings.Candidates, optimization.MaxCandidates)
		}
		s, err := open()
		if err != nil {
			return err
		}
		wanted, err := wish.Parse(s)
		if err != nil {
			return cli.Usagef("%w", err)
		}
		if *heldOut != "" {
			runs, err := s.HeldOut(ctx, *heldOut, stage.Threads())
			if err != nil {
				return err
			}
			settings.Runs = &runs
		}
		settings.Starts = cmp.Or(settings.Starts, optimization.DefaultStarts(s.Space, wanted))
		settings.Threads = stage.Threads()
		settings.Advance = stage.Progress("searching", settings.Starts*settings.Searches(wanted))
		result, err := goal.Save(ctx, stage, s, *out, func() (optimization.Result, error) {
			return optimization.Search(ctx, s, wanted, settings)
		})
		if err == nil {
			logMargins(result.Reserves, settings.Margin)
			logResult(result, settings.Candidates, *out)
		}
		return err
	})
}

func logMargins(reserves []optimization.Reserve, margin float64) {
	for _, r := range reserves {
		switch {
		case margin == 0:
		case r.Deviation == 0:
			logrus.Warnf("the model knows of no error in %s, so the search kept no margin from %v; "+
				"--held-out measures one", r.Name, r.Constraint)
		case r.Margin < margin*r.Deviation && math.Abs(r.Value-r.Bound) < margin*r.Deviation:
			logrus.Warnf("the model's error in %s, %.2g, is too large for so narrow a band; "+
				"the solver may well break %v", r.Name, r.Deviation, r.Constraint)
		default:
			logrus.Infof("the best candidate has %s; the search kept at least %.2g from %v, "+
				"which is --margin %g times the model's error there", r.Describe(), r.Margin, r.Constraint, margin)
		}
	}
}

func logResult(r optimization.Result, wanted int, out string) {
	if r.Guard != nil {
		logrus.Warnf("the model's %s comes near zero, where its error decides %s, so the search kept to %v; "+
			"a --constraint on it replaces that bound", r.Guard.Name, r.Goal.Name(), r.Guard)
	}
	if r.AtEdge {
		logrus.Warn("the best candidate lies at the edge of the training data, which the search does not leave: " +
			"at the end of a range, on a relation that the rows keep, or beside failed runs")
	}
	if r.Excess.Fraction > 0 {
		logrus.Warnf("the model extrapolates at the best candidate: %v", r.Excess)
	}
	if len(r.Candidates) < wanted {
		logrus.Warnf("found only %d of %d distinct candidates that meet the constraints", len(r.Candidates), wanted)
	}
	if r.Goal.Others != nil {
		logrus.Infof("wrote %d candidates on the predicted Pareto front into %s, which only the solver can confirm: %v",
			len(r.Candidates), out, r.Goal)
		return
	}
	var objectives []float64
	for _, c := range r.Candidates {
		objectives = append(objectives, r.Goal.Value(c.Y))
	}
	logrus.Infof("wrote %d candidates into %s; the best has a predicted %s of %s, which only the solver can confirm",
		len(r.Candidates), out, r.Goal.Name(), optimization.Apart(r.Scale, objectives...)(objectives[0]))
}
