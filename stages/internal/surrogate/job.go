package surrogate

import (
	"fnmflow/analysis/inference"
	"fnmflow/fnm"
	"fnmflow/stages/internal/cli"
)

// JobFlags declares --held-out, --coverage, --device, --formula and --allow-other-solver, for a stage that runs models
// over a data set. It returns the function that checks them, and completes a job with them and the stage's provenance.
func JobFlags(stage *cli.Stage) (complete func(*inference.Job) error) {
	bars, device, otherSolver := stage.ErrorBars(), stage.Device(), stage.AllowOtherSolver()
	formulas := stage.Formulas()
	return func(job *inference.Job) (err error) {
		if err := fnm.CheckDevice(*device); err != nil {
			return cli.Usagef("%v", err)
		}
		if err := bars.Check(); err != nil {
			return err
		}
		if *bars.HeldOut != "" && job.Points != "" {
			return cli.Usagef("--held-out gives error bars only at the points of its own fields, not at --points")
		}
		job.HeldOut, job.Coverage = *bars.HeldOut, *bars.Coverage
		job.Device, job.Threads = *device, stage.Threads()
		job.AllowOtherSolver, job.Formulas = *otherSolver, *formulas
		job.Progress = stage.Progress
		job.Provenance, err = stage.Provenance()
		return err
	}
}
