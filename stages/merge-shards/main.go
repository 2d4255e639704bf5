// Command merge-shards joins the shards that a solver wrote into the data set that it would have written whole.
package main

import (
	"context"
	"fmt"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/solvers/external"
	"fnmflow/stages/internal/cli"
	"fnmflow/stages/internal/solve"
)

func main() {
	stage := cli.New("merge-shards",
		"Joins the shards that a solver wrote with --shard i/n, given in any order. "+
			"The result equals, byte for byte,\n"+
			"the data set that the solver writes without --shard.",
		"merge-shards --out train.parquet shards/train-*.parquet")
	out := stage.Output("out", "data set `file` to write")
	stage.InputArgs("SHARD")

	stage.Run(func(ctx context.Context) error {
		shards := stage.Flags.Args()
		merged, err := artifacts.MergeShards(ctx, *out, shards, stage.Progress("merging", len(shards)))
		if err != nil {
			return err
		}
		defer merged.Discard()
		if failed, first := merged.Failures(); failed == merged.Rows() {
			return fmt.Errorf("no row of any shard could be solved; %s", first)
		}
		if err := external.CheckShards(shards); err != nil {
			return err
		}
		if err := merged.Commit(); err != nil {
			return err
		}
		logrus.Infof("merged %d solved rows into %s", solve.ReportFailures(merged), *out)
		return artifacts.SumTimings(*out, shards)
	})
}
