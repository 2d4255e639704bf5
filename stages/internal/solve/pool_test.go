package solve

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
)

func TestAFailedRowKeepsItsResidual(t *testing.T) {
	job := problem.Job{
		Inputs:   []quantity.Quantity{{Name: "x"}},
		Outputs:  []quantity.Quantity{{Name: "y"}},
		Residual: true,
	}
	job.NewFunc = func() (problem.Func, error) {
		return func(outputs [][]float64, input []float64) error {
			if input[0] < 0 {
				return errors.New("refused")
			}
			outputs[0][0], outputs[1][0] = 7, input[0]
			if input[0] > 1 {
				return errors.New("not converged")
			}
			return nil
		}, nil
	}
	p, err := newPool(job, 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]float64{{0.5, 0.5}, {2, 2}, {-1, math.NaN()}} {
		var row artifacts.Row
		p.solveRow(p.funcs[0], &row, p.slots[0].values, c[:1])
		solved := c[0] == 0.5
		if (row.Failure == "") != solved || (row.Values[1] != nil) != solved ||
			row.Values[0][0] != c[0] || !floats.Same(row.Values[2], c[1:]) {
			t.Errorf("x = %g gives %+v", c[0], row)
		}
	}
}

// Some solvers write the largest number for a value that they lack.
func TestAnObservableThatOverflowsFailsOnlyItsRow(t *testing.T) {
	job := problem.Job{
		Outputs:     []quantity.Quantity{{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("s", 2, 0, 4)}}},
		Observables: []quantity.Observable{{Kind: quantity.Integral, Column: "total", Fields: []string{"u"}}},
		Exact:       true, NewFunc: func() (problem.Func, error) { return nil, nil },
	}
	p, err := newPool(job, 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	var row artifacts.Row
	p.solveRow(func(outputs [][]float64, _ []float64) error {
		outputs[0][0] = math.MaxFloat64
		return nil
	}, &row, p.slots[0].values, nil)
	if row.Failure != "total reaches +Inf, which is not a finite float64" {
		t.Errorf("the row is %+v", row)
	}
}
