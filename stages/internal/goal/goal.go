// Package goal has the flags of the stages that seek the best parameters.
package goal

import (
	"fnmflow/analysis/optimization"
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
