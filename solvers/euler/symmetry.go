package euler

import (
	"maps"

	"fnmflow/quantity"
	"fnmflow/solvers/euler/airfoil"
)

// Physics returns the problem's name, its geometry and, at zero incidence with a symmetric base, its mirror symmetry.
//
// Mirroring the design element in y = 0 would move its fixed node to −d8, so the mirrored controls describe the
// mirrored shape raised by d8. That shift changes no pressure, but no action on the surface alone can know it. Hence
// there are two declarations, each exact: one for the controls and one for the geometry, with the same mirrored flow.
func (p Problem) Physics() quantity.Physics {
	physics := quantity.Physics{Problem: Name, Geometry: p.geometry()}
	if p.Incidence != 0 || !p.Base.IsSymmetric() {
		return physics
	}
	negateSecond := [][]float64{{1, 0}, {0, -1}}
	alongSurface := []quantity.Reversal{{Axis: surfaceAxis, About: quantity.EndForEnd}}
	alongC := []quantity.Reversal{{Axis: aroundAxis, About: quantity.EndForEnd}}
	ofControls := map[string]quantity.Action{
		SurfacePressureColumn: {Reverse: alongSurface},
		PressureColumn:        {Reverse: alongC},
		ForcesColumn:          {Matrix: negateSecond},
	}
	ofGeometry := maps.Clone(ofControls)
	ofControls[ParameterColumn] = quantity.Action{Matrix: mirroredControls()}
	ofGeometry[SurfaceColumn] = quantity.Action{Reverse: alongSurface, Matrix: negateSecond}
	ofGeometry[MeshColumn] = quantity.Action{Reverse: alongC, Matrix: negateSecond}
	physics.Symmetries = []quantity.Symmetry{
		{Name: "mirror-controls", Actions: ofControls}, {Name: "mirror-geometry", Actions: ofGeometry},
	}
	return physics
}

// mirroredControls returns the matrix of d′_k = d8 − d_(9−k), for k = 2..8 and d1 = 0.
func mirroredControls() [][]float64 {
	const last = airfoil.Controls - 1
	matrix := make([][]float64, airfoil.Controls)
	for row := range matrix {
		matrix[row] = make([]float64, airfoil.Controls)
		matrix[row][last] = 1
		if row < last {
			matrix[row][last-1-row] = -1
		}
	}
	return matrix
}
