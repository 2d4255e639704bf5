// Package pipelines embeds the built-in experiments, for new-experiment to write out. Package planner expands them.
package pipelines

import "embed"

// Files holds a folder for each experiment.
//
//go:embed */experiment.yaml */*.csv
var Files embed.FS
