package euler

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"fnmflow/quantity"
	"fnmflow/solvers/euler/airfoil"
)

// The keys of the problem's geometry: the grid's size, and the base shape's heights at its stations.
const cellsKey, upperKey, lowerKey = "cells", "upper", "lower"

func (p Problem) geometry() map[string][]float64 {
	upper, lower := make([]float64, p.Side+1), make([]float64, p.Side+1)
	for k := range upper {
		upper[k], lower[k] = p.Base(p.Station(k))
	}
	cells := []float64{float64(p.Side), float64(p.Wake), float64(p.Outward)}
	return map[string][]float64{cellsKey: cells, upperKey: upper, lowerKey: lower}
}

// FromPhysics returns a problem with the Surface and the Mesh of the one that declared physics. It has no free stream.
func FromPhysics(physics quantity.Physics) (p Problem, err error) {
	cells, upper, lower := physics.Geometry[cellsKey], physics.Geometry[upperKey], physics.Geometry[lowerKey]
	if len(cells) != 3 || float64(len(upper)) != cells[0]+1 || len(lower) != len(upper) {
		return p, errors.New("its data does not record the airfoil's base shape; solve it again")
	}
	p.Size = airfoil.Size{Side: int(cells[0]), Wake: int(cells[1]), Outward: int(cells[2])}
	if err := p.Size.Validate(); err != nil {
		return p, err
	}
	// The heights are smooth in √x, at the nose too.
	roots := make([]float64, len(upper))
	for k := range roots {
		roots[k] = math.Sqrt(p.Station(k))
	}
	var top, bottom interp.NotAKnotCubic
	p.Base = func(x float64) (upper, lower float64) { return top.Predict(math.Sqrt(x)), bottom.Predict(math.Sqrt(x)) }
	return p, cmp.Or(top.Fit(roots, upper), bottom.Fit(roots, lower))
}

// Surface writes the field of that name, or returns why the controls give no airfoil.
func (p Problem) Surface(dst, controls []float64) error {
	upper, lower, err := airfoil.Sides(p.Base.Morph(controls), p.Size)
	if err != nil {
		return err
	}
	slices.Reverse(upper)
	writePoints(dst, append(upper, lower[1:]...))
	return nil
}

// Mesh writes the field of that name, or returns why the controls give no grid.
func (p Problem) Mesh(dst, controls []float64) error {
	grid, err := airfoil.NewGrid(p.Base.Morph(controls), p.Size)
	writePoints(dst, grid.Points)
	return err
}

func writePoints(dst []float64, points []complex128) {
	for k, z := range points {
		dst[2*k], dst[2*k+1] = real(z), imag(z)
	}
}
