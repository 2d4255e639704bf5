// Package goal has what the stages that search for parameters share.
package goal

import (
	"context"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/stages/internal/cli"
)

// Flags declares --minimize, --maximize and --constraint.
func Flags(stage *cli.Stage) *optimization.Wish {
	w := &optimization.Wish{}
	stage.Flags.StringArrayVar(&w.Minimize, "minimize", nil,
		"`objective` to make least: a value of an observable, or a formula such as drag/lift or max(v)")
	stage.Flags.StringArrayVar(&w.Maximize, "maximize", nil,
		"`objective` to make greatest; two or three objectives of either kind give a Pareto front")
	stage.Flags.StringArrayVar(&w.Constraints, "constraint", nil,
		"`bound` on an observable or a formula, as 'NAME<=VALUE' or with >=, < or >; repeat it for several")
	return w
}

// A Found is what a search finds: so many sets of parameters.
type Found interface {
	Len() int
	Write(ctx context.Context, path string, s *response.Surrogate, provenance artifacts.Provenance) error
}

// Save runs a search of the surrogate, and writes what it finds and how long that took.
func Save[F Found](
	ctx context.Context, stage *cli.Stage, s *response.Surrogate, out string, search func() (F, error),
) (found F, err error) {
	provenance, err := stage.Provenance()
	if err != nil {
		return found, err
	}
	start := time.Now()
	if found, err = search(); err != nil {
		return found, err
	}
	timing := artifacts.Timing{WorkSeconds: time.Since(start).Seconds(), Rows: found.Len()}
	if err := found.Write(ctx, out, s, provenance); err != nil {
		return found, err
	}
	if s.Unread != nil {
		logrus.Warnf("a model does not read %s, so the search cannot weigh the effect of that", lists.Quote(s.Unread))
	}
	return found, stage.WriteTiming(out, timing)
}
