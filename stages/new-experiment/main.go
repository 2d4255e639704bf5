// Command new-experiment writes out an experiment to start from.
package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/pipelines/runner"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("new-experiment",
		"Writes an experiment file, a Makefile and a line of .gitignore, for make to run. It overwrites nothing.\n"+
			"The starter rod drives a script of your own, bracket gmsh and CalculiX, and circuit ngspice.",
		"new-experiment && make\nnew-experiment --from rod --out my-study && make -C my-study")
	starters := runner.Starters()
	names := strings.Join(slices.Sorted(maps.Keys(starters)), ", ")
	from := stage.Flags.String("from", "advdiff", "`starter`: "+names)
	out := stage.Flags.String("out", ".", "`folder` to write to")
	stage.Run(func(context.Context) error {
		starter, ok := starters[*from]
		if !ok {
			return cli.Usagef("--from is %q; it must be one of %s", *from, names)
		}
		if *out == "" {
			return cli.Usagef("--out is empty")
		}
		if err := starter.Write(*out); err != nil {
			return err
		}
		logrus.Infof("wrote %s; run make in that folder", strings.Join(slices.Sorted(maps.Keys(starter)), ", "))
		return nil
	})
}
