package report

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/internal/lists"
)

// A timedRun has zero timings where a side file is absent.
type timedRun struct {
	analysis.Run
	training, prediction artifacts.Timing
}

func readTimedRun(path string) (run timedRun, err error) {
	if run.Run, err = analysis.ReadRun(path); err != nil {
		return run, err
	}
	if run.training, err = optionalTiming(artifacts.TrainingOf(path)); err != nil {
		return run, err
	}
	run.prediction, err = optionalTiming(path)
	return run, err
}

func optionalTiming(artifact string) (artifacts.Timing, error) {
	timing, err := artifacts.ReadTiming(artifact)
	if errors.Is(err, fs.ErrNotExist) {
		return artifacts.Timing{}, nil
	}
	return timing, err
}

// A solver is the timing of the stage that made a data set.
type solver struct {
	artifacts.Timing
	// dataName and dataHash are the data set's file name, and its fingerprint if the file is at hand.
	dataName, dataHash string
}

func readSolvers(sideFiles []string) ([]solver, error) {
	var solvers []solver
	for _, sideFile := range sideFiles {
		data := strings.TrimSuffix(sideFile, artifacts.TimingPath(""))
		timing, err := optionalTiming(data)
		if err != nil {
			return nil, err
		}
		if timing.Rows == 0 {
			logrus.Warnf("%s is missing or covers no rows, so the report lacks its solver's time",
				artifacts.TimingPath(data))
			continue
		}
		hash, _ := artifacts.Fingerprint(data) // without a hash, the timing is just not tied to a group
		solvers = append(solvers, solver{timing, filepath.Base(data), hash})
	}
	return solvers, nil
}

// solversOf returns the solver that made the given test data, or else all those that made no group's.
func (e experiment) solversOf(testData string) []solver {
	if i := slices.IndexFunc(e.solvers, func(s solver) bool { return s.dataHash == testData }); i >= 0 {
		return e.solvers[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(e.solvers), func(s solver) bool {
		return slices.ContainsFunc(e.runs, func(r timedRun) bool { return r.TestData == s.dataHash })
	})
}

// trainingGrid lists the time to train each model at each size.
func trainingGrid(runs []timedRun, sizes []int) grid {
	g := grid{Title: "Training time", Header: sizeHeadings(sizes, "Threads")}
	for _, ofLabel := range splitBy(runs, labelOf) {
		row := cells(ofLabel[0].Label)
		seconds, threads := map[int][]float64{}, []int{}
		for _, r := range ofLabel {
			if r.training.WorkSeconds > 0 {
				seconds[r.N] = append(seconds[r.N], r.training.WorkSeconds)
				threads = append(threads, r.training.Threads)
			}
		}
		for _, n := range sizes {
			row = append(row, cell{Text: formatSeconds(lists.Median(seconds[n]))})
		}
		g.Rows = append(g.Rows, append(row, cell{Text: formatThreads(threads...)}))
	}
	return g
}

// predictionGrid lists each model's time for a sample beside the solver's.
func predictionGrid(runs []timedRun, solvers []solver) grid {
	g := grid{
		Title: "Prediction time",
		Caption: "Times are medians of wall time, without reading and writing. " +
			"A sample's is that of its data set divided by the rows.",
		Header: []string{"Model", "One sample", "Threads", "Solver ÷ model"},
	}
	solverSeconds := 0.0
	if len(solvers) == 1 {
		solverSeconds = secondsPerRow(solvers[0].Timing)
	}
	for _, ofLabel := range splitBy(runs, labelOf) {
		var seconds []float64
		var threads []int
		for _, r := range ofLabel {
			if r.prediction.Rows > 0 {
				seconds = append(seconds, secondsPerRow(r.prediction))
				threads = append(threads, r.prediction.Threads)
			}
		}
		typical := lists.Median(seconds)
		speedup := formatRatio(solverSeconds, typical)
		g.Rows = append(g.Rows, cells(ofLabel[0].Label, formatSeconds(typical), formatThreads(threads...), speedup))
	}
	for _, s := range solvers {
		row := cells("solver", formatSeconds(secondsPerRow(s.Timing)), formatThreads(s.Threads), "")
		row[0].Note = s.dataName
		g.Rows = append(g.Rows, row)
	}
	return g
}

func labelOf(r timedRun) string { return r.Label }

func secondsPerRow(t artifacts.Timing) float64 { return t.WorkSeconds / float64(t.Rows) }

func formatSeconds(seconds float64) string {
	switch {
	case seconds == 0:
		return noValue
	case seconds < 0.9995e-3:
		return fmt.Sprintf("%.3g µs", seconds*1e6)
	case seconds < 0.9995:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	case seconds < 100:
		return fmt.Sprintf("%.3g s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

func formatRatio(a, b float64) string {
	switch {
	case a == 0 || b == 0:
		return noValue
	case a > 10*b:
		return fmt.Sprintf("%.0f×", a/b)
	}
	return fmt.Sprintf("%.2g×", a/b)
}

func formatThreads(counts ...int) string {
	switch {
	case len(counts) == 0:
		return noValue
	case slices.Min(counts) == slices.Max(counts):
		return fmt.Sprint(counts[0])
	}
	return fmt.Sprint(slices.Min(counts), " to ", slices.Max(counts))
}
