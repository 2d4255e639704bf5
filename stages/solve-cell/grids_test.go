package main

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
	"fnmflow/solvers/cell"
)

// atCorners describes the coefficient as older files do.
func atCorners(n int) quantity.Quantity {
	return quantity.Pixels{cell.CoefficientColumn}.Corners(cell.Coefficient(n))
}

// smoothCell returns a smooth material and its corrector, so that the solver's own error is small on few pixels.
func smoothCell(t *testing.T, n, seed int) [][]float64 {
	rng, row := rand.New(rand.NewPCG(1, uint64(seed))), [][]float64{nil, make([]float64, 2*n*n)}
	shift1, shift2, centres := rng.Float64(), rng.Float64(), cell.Coefficient(n).Positions()
	for p, x := range centres["x1"] {
		a := 2 + 0.5*math.Cos(2*math.Pi*(x+shift1)) + 0.5*math.Cos(2*math.Pi*(centres["x2"][p]+shift2))
		row[0] = append(row[0], a, 0, a)
	}
	solver, err := cell.NewSolver(n)
	check(t, err)
	_, err = solver.Solve(row[1], row[0])
	check(t, err)
	return row
}

func TestPixelsLieAtTheirCentres(t *testing.T) {
	for _, axis := range cell.Coefficient(4).Axes {
		if !floats.Equal(axis.Coordinates, []float64{0.125, 0.375, 0.625, 0.875}) {
			t.Errorf("%s has the points %v", axis.Name, axis.Coordinates)
		}
	}
}

// trainedOnCells returns a model of the corrector on 12 × 12 pixels, from a file with that description of them.
func trainedOnCells(t *testing.T, coefficient quantity.Quantity, observables []quantity.Observable) *fnm.Model {
	path := filepath.Join(t.TempDir(), "cells.parquet")
	columns := artifacts.ColumnsOf(coefficient, cell.Corrector(12))
	header := artifacts.Header{Columns: columns, Observables: observables, Physics: cell.Physics()}
	w, err := artifacts.Create(path, header)
	check(t, err)
	for i := range 40 {
		check(t, w.Append(artifacts.Row{ID: int64(i), Values: smoothCell(t, 12, i)}))
	}
	check(t, w.Commit())
	data, err := artifacts.Open(path)
	check(t, err)
	defer data.Close()
	m, _, err := fnm.Train(t.Context(), data, fnm.Settings{
		Inputs: []string{cell.CoefficientColumn}, Outputs: []string{cell.CorrectorColumn},
		Width: 8, Modes: 3, Layers: 2, Steps: 400, LearningRate: 0.01,
	})
	check(t, err)
	return m
}

// A shift by half a pixel is an error of 26% here.
func TestOldAndNewCellsAgreeOnEveryGrid(t *testing.T) {
	old := trainedOnCells(t, atCorners(12), nil) // without the observables, training takes the coordinates as they are
	old.Observables = cell.Observables()
	for name, m := range map[string]*fnm.Model{
		"an old model":        old,
		"a model of old data": trainedOnCells(t, atCorners(12), cell.Observables()),
		"a new model":         trainedOnCells(t, cell.Coefficient(12), cell.Observables()),
	} {
		for _, n := range []int{12, 48} {
			for _, coefficient := range []quantity.Quantity{atCorners(n), cell.Coefficient(n)} {
				p, err := m.NewPredictor(fnm.Options{Inputs: []quantity.Quantity{coefficient}})
				check(t, err)
				row, got := smoothCell(t, n, 100), quantity.NewSamples(p.Outputs)
				check(t, p.Predict(got, row[:1]))
				p.Close()
				e := floats.Distance(got[0], row[1], 2) / floats.Norm(row[1], 2)
				if !p.Outputs[0].Equal(cell.Corrector(n)) || !(e < 0.03) {
					t.Errorf("%s on %d pixels from %g: the error is %.3g", name, n, coefficient.Axes[0].Start(), e)
				}
			}
		}
	}
}
