// Command propose-runs chooses what the solver should run next.
package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/proposal"
	"fnmflow/analysis/response"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/goal"
	"fnmflow/stages/internal/surrogate"
)

func main() {
	stage := cli.New(proposal.Stage,
		"Writes the parameters that the solver should run next. They lower the model's error everywhere, or with\n"+
			"--minimize or --maximize they seek the optimum, or with --exceed they settle where a limit is passed.",
		"propose-runs --model model.arrow --minimize rms --n 4 --seed 1 --out next.parquet\n"+
			"solve-external --params next.parquet --solver solver.yaml --out more.parquet")
	open, wish := surrogate.Flags(stage), goal.Flags(stage)
	exceed := stage.Flags.StringArray("exceed", nil,
		"`event` whose probability is wanted, as 'NAME>VALUE' or 'NAME<VALUE'; repeat it for several")
	data := stage.OptionalInputs("data",
		"data set `file` of the runs so far, if the model has too many to record; repeat it for several")
	running := stage.OptionalInputs("running", "parameter `file` of runs in progress; repeat it for several")
	var settings proposal.Settings
	stage.Flags.IntVar(&settings.N, "n", 4, "number of runs to write")
	stage.Flags.Uint64Var(&settings.Seed, "seed", 1, "seed of the search")
	stage.Flags.Float64Var(&settings.Tolerance, "tolerance", 0,
		"write no runs once less than this `fraction` is left to gain")
	out := stage.Output("out", "parameter `file` to write")

	stage.Run(func(ctx context.Context) error {
		switch {
		case settings.N < 1 || settings.N > proposal.MaxRuns:
			return cli.Usagef("--n is %d; it must be from 1 to %d", settings.N, proposal.MaxRuns)
		case !(0 <= settings.Tolerance && settings.Tolerance < 1):
			return cli.Usagef("--tolerance is %v; it must be at least 0 and below 1", settings.Tolerance)
		case !wish.IsEmpty() && len(*exceed) > 0:
			return cli.Usagef("give either a goal or --exceed; a bound on a goal is a --constraint")
		}
		s, err := open()
		if err != nil {
			return err
		}
		purpose, err := parsePurpose(s, *wish, *exceed)
		if err != nil {
			return cli.Usagef("%w", err)
		}
		if err := readRuns(ctx, &settings, s, *data, *running); err != nil {
			return err
		}
		settings.Threads = stage.Threads()
		batch, err := goal.Save(ctx, stage, s, *out, func() (proposal.Batch, error) {
			return proposal.Choose(ctx, s, purpose, settings)
		})
		if err == nil {
			logBatch(batch, settings.N, *out)
		}
		return err
	})
}

func parsePurpose(s *response.Surrogate, wish optimization.Wish, events []string) (p proposal.Purpose, err error) {
	for _, text := range events {
		limit, err := optimization.ParseConstraint(s, text)
		if err != nil {
			return p, fmt.Errorf("--exceed %q: %w", text, err)
		}
		p.Limits = append(p.Limits, limit)
	}
	if wish.IsEmpty() {
		return p, s.CheckObservables()
	}
	parsed, err := wish.Parse(s)
	return proposal.Purpose{Goal: &parsed}, err
}

func readRuns(ctx context.Context, to *proposal.Settings, s *response.Surrogate, data, running []string) error {
	inProgress, err := s.ReadRuns(ctx, running)
	if err != nil {
		return err
	}
	to.Running = slices.Concat(inProgress.Solved, inProgress.Failed)
	given, err := s.ReadRuns(ctx, data)
	if err != nil {
		return err
	}
	to.Runs = s.RecordedRuns().Join(given)
	if to.Runs.Solved == nil {
		logrus.Warn("the model does not record the parameters of its runs; " +
			"give them with --data, so that the new ones keep away from them and from failures")
	}
	return nil
}

func logBatch(b proposal.Batch, wanted int, out string) {
	if len(b.X) == 0 {
		logrus.Infof("the %s is %.2g, within the tolerance, so %s has no runs", b.Measure(), b.Remaining, out)
		return
	}
	if len(b.X) < wanted {
		logrus.Warnf("found only %d of %d new runs", len(b.X), wanted)
	}
	logrus.Infof("wrote %d runs for %v into %s; the %s is %.2g", len(b.X), b.Purpose, out, b.Measure(), b.Remaining)
}
