// Command aggregate turns the errors files of an experiment into tables, a figure and a report.
package main

import (
	"context"
	"slices"

	"fnmflow/analysis"
	"fnmflow/analysis/report"
	"fnmflow/analysis/study"
	"fnmflow/stages/internal/cli"
)

func main() {
	stage := cli.New("aggregate",
		"Averages the results of evaluate, or those of study-linear, into tables, figures and a report.\n"+
			"The report also shows any results of propagate, optimize and calibrate, "+
			"and checks candidates against their solved data set.",
		"aggregate --out report --solver-timing test.parquet.time.json errors/*.parquet")
	out := stage.OutputFolder("out", "`folder` for the tables, error.png and report.html",
		report.ParquetFile, report.CSVFile, report.ComponentsFile,
		report.FigureFile, report.RatesFile, report.PageFile)
	solverTimings := stage.Flags.StringArray("solver-timing", nil,
		"timing `file` that a solver wrote beside its data set; repeat it for several")
	expected := stage.Flags.StringArray("expect", nil,
		"a model, as `GROUP/LABEL/N/SEED`, to report as missing if it has no result; repeat it for several")
	measure := stage.Flags.String("error", "",
		"`measure` to show: nrmse, relative or absolute (default: the paper's for the built-in problems, else nrmse)")
	stage.Unrecorded("solver-timing")
	stage.InputArgs("RESULT.parquet")
	stage.Run(func(ctx context.Context) (err error) {
		sources := report.Sources{
			Files:         stage.Flags.Args(),
			SolverTimings: *solverTimings,
			Measure:       analysis.Measure(*measure),
		}
		measures := []analysis.Measure{"", analysis.NRMSE, analysis.Relative, analysis.Absolute}
		if !slices.Contains(measures, sources.Measure) {
			return cli.Usagef("--error is %q; it must be nrmse, relative or absolute", *measure)
		}
		for _, text := range *expected {
			key, err := analysis.ParseKey(text)
			if err != nil {
				return cli.Usagef("--expect %v", err)
			}
			sources.Expected = append(sources.Expected, key)
		}
		if sources.Provenance, err = stage.Provenance(); err != nil {
			return err
		}
		if !slices.ContainsFunc(sources.Files, study.IsStudy) {
			return report.Aggregate(ctx, *out, sources)
		}
		for _, name := range []string{"solver-timing", "expect", "error"} {
			if stage.Flags.Changed(name) {
				return cli.Usagef("--%s does not apply to the files of %s", name, study.Stage)
			}
		}
		return report.AggregateStudies(*out, sources.Files, sources.Provenance)
	})
}
