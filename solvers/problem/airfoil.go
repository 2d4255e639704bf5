package problem

import (
	"fmt"
	"os"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/euler"
	"fnmflow/solvers/euler/airfoil"
)

// Airfoil is the steady flow of an ideal gas around a randomly morphed airfoil.
var Airfoil = Problem{
	Name:  euler.Name,
	Stage: "solve-euler",
	Summary: "Solves the steady Euler equations around a morphed airfoil for each row of a parameter file, and\n" +
		"stores the surface, the mesh, the pressure on each, and the drag and lift. The file needs a column\n" +
		"controls of 7 values.",
	Example: "solve-euler --params params.parquet --out train.parquet\n" +
		"solve-euler --params params.parquet --airfoil rae2822.dat --mach 0.73 --aoa 2 --out train.parquet",
	Columns: []string{
		euler.ParameterColumn, euler.SurfaceColumn, euler.MeshColumn,
		euler.SurfacePressureColumn, euler.PressureColumn, euler.ForcesColumn,
	},
	Prior:      func(int) quantity.Prior { return euler.Prior() },
	NewSolver:  func() Solver { return &airfoilSolver{flow: euler.Default()} },
	InputField: airfoilInputField,
}

func airfoilInputField(name string, _ []quantity.Axis, physics quantity.Physics) (*InputField, error) {
	flow, err := euler.FromPhysics(physics)
	if err != nil {
		return nil, err
	}
	field := &InputField{Parameters: euler.ParameterColumn, Smooth: true}
	switch name {
	case euler.SurfaceColumn:
		field.Fill = flow.Surface
	case euler.MeshColumn:
		field.Fill = flow.Mesh
	default:
		return nil, nil
	}
	fields := flow.Fields()
	field.Quantity = fields[slices.Index(quantity.Names(fields), name)]
	return field, nil
}

type airfoilSolver struct {
	flow    euler.Problem
	outline File
}

func (s *airfoilSolver) Options() []Option {
	return []Option{
		{"airfoil", "outline `file` to morph, in Selig's or Lednicer's format (default: the NACA-0012)", &s.outline},
		{"mach", "Mach `number` of the free stream", &s.flow.Mach},
		{"aoa", "angle of attack, in `degrees`", &s.flow.Incidence},
		{"side-cells", "cells along each side of the airfoil", &s.flow.Side},
		{"wake-cells", "cells along the wake", &s.flow.Wake},
		{"outward-cells", "cells from the wall to the far field", &s.flow.Outward},
	}
}

func (s *airfoilSolver) Validate() error { return s.flow.Validate() }

func (s *airfoilSolver) Job(params *artifacts.Dataset) (Job, error) {
	flow, baseName := s.flow, "the NACA-0012"
	if s.outline != "" {
		hash, err := artifacts.Fingerprint(string(s.outline))
		if err != nil {
			return Job{}, err
		}
		if flow.Base, err = readOutline(string(s.outline)); err != nil {
			return Job{}, err
		}
		baseName = "the outline with hash " + hash
	}
	physics := flow.Physics()
	physics.Solvers = []string{"solve-euler on " + baseName}

	prior := euler.Prior()
	columns, err := params.Quantities(prior.Column)
	if err != nil {
		return Job{}, err
	}
	if !slices.Equal(columns[0].Shape(), []int{prior.Dim}) {
		return Job{}, errShape(params, columns[0], fmt.Sprintf("hold the %d displacements d2 to d8", prior.Dim))
	}
	if err := checkPrior(params, prior, euler.Name); err != nil {
		return Job{}, err
	}
	return Job{
		Inputs:      []quantity.Quantity{prior.Quantity()},
		Outputs:     flow.Fields(),
		Observables: flow.Observables(),
		Priors:      []quantity.Prior{prior},
		Physics:     physics,
		Residual:    true,
		NewFunc: func() (Func, error) {
			solver, err := euler.NewSolver(flow)
			return func(outputs [][]float64, controls []float64) (err error) {
				fields, residual := outputs[:len(outputs)-1], outputs[len(outputs)-1]
				residual[0], err = solver.Solve(fields, controls)
				return err
			}, err
		},
	}, nil
}

func readOutline(path string) (airfoil.Shape, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	shape, err := airfoil.ReadSelig(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return shape, nil
}
