package solve

import (
	"context"
	"fmt"

	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
)

// Main is the whole stage of a built-in problem.
func Main(p problem.Problem) {
	stage := cli.New(p.Stage, p.Summary, p.Example)
	driver, solver := New(stage), p.NewSolver()
	paths := map[*problem.File]*string{}
	for _, option := range solver.Options() {
		switch value := option.Value.(type) {
		case *int:
			stage.Flags.IntVar(value, option.Name, *value, option.Usage)
		case *float64:
			stage.Flags.Float64Var(value, option.Name, *value, option.Usage)
		case *string:
			stage.Flags.StringVar(value, option.Name, *value, option.Usage)
		case *problem.File:
			paths[value] = stage.OptionalInput(option.Name, option.Usage)
		default:
			panic(fmt.Sprintf("the option %s is a %T", option.Name, value))
		}
	}
	stage.Run(func(ctx context.Context) error {
		for file, path := range paths {
			*file = problem.File(*path)
		}
		if err := solver.Validate(); err != nil {
			return cli.Usagef("%w", err)
		}
		return driver.Run(ctx, solver.Job)
	})
}
