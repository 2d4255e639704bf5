// Package euler solves the airfoil problem of Huang, Nelsen and Trautner, "An operator learning perspective on
// parameter-to-observable maps", Section 5.2: the steady Euler equations of an ideal gas,
//
//	∇·(ρu) = 0,   ∇·(ρu⊗u + pI) = 0,   ∇·((E + p)u) = 0,   E = p/(γ − 1) + ρ|u|²/2,
//
// with no flow through the airfoil and a free stream of ρ = p = 1.
//
// The scheme is cell-centred finite volumes with a Roe-type flux and limited second-order reconstruction (flux.go,
// level.go). Its equations are solved by full multigrid (multigrid.go), with implicit steps along the lines that leave
// the wall (smoother.go) and Anderson acceleration (anderson.go).
package euler

import (
	"fmt"
	"math"

	"fnmflow/quantity"
	"fnmflow/solvers/euler/airfoil"
)

// Name is the problem's name in data sets.
const Name = "airfoil"

// The names of the problem's columns.
const (
	ParameterColumn       = "controls"
	SurfaceColumn         = "surface"
	MeshColumn            = "mesh"
	SurfacePressureColumn = "surface_pressure"
	PressureColumn        = "pressure"
	ForcesColumn          = "forces"
)

// The names of the axes: along the surface, along the C, and from the wall outwards.
const surfaceAxis, aroundAxis, outwardAxis = "s", "xi", "eta"

// The limits on the free stream.
const (
	minMach, maxMach = 0.2, 1.5
	maxIncidence     = 10
)

// A Problem is everything that the samples of a data set share.
type Problem struct {
	// Base is the shape that the controls morph.
	Base airfoil.Shape
	// Incidence is the angle of attack, in degrees.
	Mach, Incidence float64
	airfoil.Size
}

// Default returns the paper's problem, on a grid of 221 × 51 points.
func Default() Problem {
	return Problem{Base: airfoil.NACA0012, Mach: 0.8, Size: airfoil.Size{Side: 60, Wake: 50, Outward: 50}}
}

// Validate reports the first setting of p that is out of range.
func (p Problem) Validate() error {
	switch {
	case !(p.Mach >= minMach && p.Mach <= maxMach):
		return fmt.Errorf("the Mach number is %g; it must be from %g to %g", p.Mach, minMach, maxMach)
	case !(math.Abs(p.Incidence) <= maxIncidence):
		return fmt.Errorf("the angle of attack is %g; it must be from %d to %d degrees",
			p.Incidence, -maxIncidence, maxIncidence)
	}
	return p.Size.Validate()
}

func (p Problem) freeStream() vector {
	speed := p.Mach * math.Sqrt(gamma)
	sin, cos := math.Sincos(p.Incidence * math.Pi / 180)
	return vector{1, speed * cos, speed * sin, 1}
}

// Prior returns the distribution of the controls.
func Prior() quantity.Prior {
	return quantity.Prior{
		Kind: quantity.Uniform, Column: ParameterColumn, Dim: airfoil.Controls, Low: -0.05, High: 0.05,
	}
}

// Fields describes the surface, the mesh, and the pressure on each. Their axes are indices, scaled to [0, 1].
func (p Problem) Fields() []quantity.Quantity {
	line := []quantity.Axis{quantity.UniformAxis(surfaceAxis, 2*p.Side+1, 0, 1)}
	plane := []quantity.Axis{
		quantity.UniformAxis(aroundAxis, p.Around()+1, 0, 1), quantity.UniformAxis(outwardAxis, p.Outward+1, 0, 1),
	}
	return []quantity.Quantity{
		{Name: SurfaceColumn, Axes: line, Components: []int{2}, Labels: []string{"x", "y"}},
		{Name: MeshColumn, Axes: plane, Components: []int{2}, Labels: []string{"x", "y"}},
		{Name: SurfacePressureColumn, Axes: line},
		{Name: PressureColumn, Axes: plane},
	}
}

// Observables returns the forces, as they follow from the fields on the surface and from those on the mesh.
func (p Problem) Observables() []quantity.Observable {
	onSurface := quantity.Observable{
		Kind: quantity.Forces, Column: ForcesColumn, Fields: []string{SurfaceColumn, SurfacePressureColumn},
		Mach: p.Mach, Incidence: p.Incidence,
	}
	onMesh := onSurface
	onMesh.Fields = []string{MeshColumn, PressureColumn}
	onMesh.Wall = []int{p.Wake, p.Wake + 2*p.Side}
	return []quantity.Observable{onSurface, onMesh}
}
