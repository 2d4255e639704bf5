package report

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/artifacts"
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
	if run.training, err = optionalTiming(analysis.TrainingOf(path)); err != nil {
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
			logrus.Warnf("%s is missing or covers no rows, so the report lacks its solver's time", artifacts.TimingPath(data))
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

// timeGrid lists each model's training time at each size, and its time for a sample beside the solver's.
func timeGrid(runs []timedRun, sizes []int, solvers []solver) grid {
	g := grid{Header: slices.Concat([]string{"Model"}, sizeHeadings("Training, ", sizes), []string{"One sample"})}
	if len(solvers) == 1 {
		g.Header = append(g.Header, "Solver ÷ model")
	}
	threads := map[int]bool{}
	for _, ofLabel := range splitBy(runs, func(r timedRun) string { return r.Label }) {
		row := cells(ofLabel[0].Label)
		var perSample []float64
		training := map[int][]float64{}
		for _, r := range ofLabel {
			if r.training.WorkSeconds > 0 {
				training[r.N], threads[r.training.Threads] = append(training[r.N], r.training.WorkSeconds), true
			}
			if r.prediction.Rows > 0 {
				perSample, threads[r.prediction.Threads] = append(perSample, secondsPerRow(r.prediction)), true
			}
		}
		for _, n := range sizes {
			row = append(row, cell{Text: formatSeconds(median(training[n]))})
		}
		row = append(row, cell{Text: formatSeconds(median(perSample))})
		if len(solvers) == 1 {
			row = append(row, cell{Text: formatRatio(secondsPerRow(solvers[0].Timing), median(perSample))})
		}
		g.Rows = append(g.Rows, row)
	}
	for _, s := range solvers {
		row := make([]cell, len(g.Header))
		row[0] = cell{Text: "solver", Note: s.dataName}
		row[len(sizes)+1] = cell{Text: formatSeconds(secondsPerRow(s.Timing)), Note: formatThreads(s.Threads)}
		g.Rows = append(g.Rows, row)
	}
	g.Caption = "Median wall time, without reading and writing. A sample's time is that of the test set divided by its rows."
	if len(threads) > 0 {
		g.Caption += " Models ran on " + formatThreads(slices.Sorted(maps.Keys(threads))...) + "."
	}
	return g
}

func secondsPerRow(t artifacts.Timing) float64 { return t.WorkSeconds / float64(t.Rows) }

// median returns 0 for no values.
func median(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(n-1)/2] + values[n/2]) / 2
}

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
	case b == 0:
		return noValue
	case a > 10*b:
		return fmt.Sprintf("%.0f×", a/b)
	}
	return fmt.Sprintf("%.2g×", a/b)
}

func formatThreads(counts ...int) string {
	if slices.Equal(counts, []int{1}) {
		return "1 thread"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", " or ") + " threads"
}
