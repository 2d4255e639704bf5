// Package report turns the results of evaluate, study-linear, propagate, optimize and calibrate into tables, figures
// and a self-contained web page.
package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// The files that Aggregate writes, in this order.
const (
	ParquetFile    = "table.parquet"
	CSVFile        = "table.csv"
	ComponentsFile = "components.csv"
	FigureFile     = "error.png"
	PageFile       = "report.html"
)

// Sources are what a report is made from.
type Sources struct {
	// Files are errors files, results of propagate, optimize and calibrate, and the solved candidates of optimize.
	// Those that do not exist are reported as missing.
	Files    []string
	Expected []analysis.Key
	// SolverTimings are side files of data sets.
	SolverTimings []string
	// Measure, unless empty, replaces that of every table.
	Measure    analysis.Measure
	Provenance artifacts.Provenance
}

// Aggregate writes the report into the folder dir. Without errors files, that is the page alone.
func Aggregate(ctx context.Context, dir string, sources Sources) error {
	others := openFiles{results: map[string][]*artifacts.Dataset{}}
	defer others.close()
	e, err := readExperiment(sources, &others)
	if err != nil {
		return err
	}
	var figure bytes.Buffer
	if len(e.runs) > 0 {
		if err := drawErrors(&figure, e.Tables); err != nil {
			return err
		}
	}
	page, err := e.page(ctx, figure.Bytes())
	if err != nil {
		return err
	}
	if page.Findings, err = others.findings(ctx); err != nil {
		return err
	}
	if missing := e.missing(); len(missing) > 0 {
		logrus.Warnf("%d missing, first %s; the report lists them all", len(missing), missing[0])
	}
	writePage := func(w io.Writer) error { return pageTemplate.Execute(w, page) }
	if len(e.runs) == 0 {
		return durable.WriteFile(filepath.Join(dir, PageFile), writePage)
	}
	components := componentTable(e.Tables)
	return writeReport(dir, errorTable(e.Tables), sources.Provenance,
		file{ComponentsFile, components.writeCSV}, pngFile(FigureFile, &figure), file{PageFile, writePage})
}

// A file is one part of a report.
type file struct {
	name  string
	write func(io.Writer) error
}

func pngFile(name string, png *bytes.Buffer) file {
	return file{name, func(w io.Writer) error { _, err := png.WriteTo(w); return err }}
}

// writeReport writes the table in both its forms, and then the other files in order.
func writeReport(dir string, t table, provenance artifacts.Provenance, others ...file) error {
	if err := t.writeParquet(filepath.Join(dir, ParquetFile), provenance); err != nil {
		return err
	}
	for _, file := range append([]file{{CSVFile, t.writeCSV}}, others...) {
		if err := durable.WriteFile(filepath.Join(dir, file.name), file.write); err != nil {
			return err
		}
	}
	return nil
}

// An experiment is all that was found of the sources.
type experiment struct {
	analysis.Summary
	runs        []timedRun // in the order of their keys
	solvers     []solver
	absentFiles []string
}

func readExperiment(sources Sources, others *openFiles) (e experiment, err error) {
	var runs []analysis.Run
	for _, path := range sources.Files {
		switch taken, err := others.take(path); {
		case errors.Is(err, fs.ErrNotExist):
			e.absentFiles = append(e.absentFiles, path)
			continue
		case err != nil:
			return e, err
		case taken:
			continue
		}
		run, err := readTimedRun(path)
		if err != nil {
			return e, err
		}
		e.runs = append(e.runs, run)
		runs = append(runs, run.Run)
	}
	if len(e.absentFiles) == len(sources.Files) && len(e.absentFiles) > 0 {
		return e, fmt.Errorf("%s does not exist, nor does any other errors file", e.absentFiles[0])
	}
	if len(runs) == 0 && len(others.results)+len(others.solved) > 0 {
		return e, nil
	}
	slices.SortFunc(e.runs, func(a, b timedRun) int { return a.Compare(b.Key) })
	if e.solvers, err = readSolvers(sources.SolverTimings); err != nil {
		return e, err
	}
	e.Summary, err = analysis.Summarize(runs, sources.Expected)
	for i := range e.Tables {
		e.Tables[i].Measure = cmp.Or(sources.Measure, e.Tables[i].Measure)
	}
	return e, err
}

func (e experiment) missing() []string {
	var list []string
	for _, key := range e.Missing {
		list = append(list, "model "+key.String())
	}
	for _, path := range e.absentFiles {
		list = append(list, "file "+path)
	}
	return list
}
