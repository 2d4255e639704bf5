// Package examples holds the files of the worked examples, for new-experiment to write out.
package examples

import "embed"

// Files has a folder for each example. Its files are listed, as a run in the checkout leaves others beside them.
//
//go:embed rod/experiment.yaml rod/priors.yaml rod/solver.yaml rod/simulate.py
//go:embed bracket/experiment.yaml bracket/priors.yaml bracket/solver.yaml bracket/design.yaml
//go:embed bracket/mesher.yaml bracket/bracket.geo bracket/job.inp
//go:embed circuit/experiment.yaml circuit/priors.yaml circuit/solver.yaml circuit/filter.cir circuit/measured.csv
var Files embed.FS
