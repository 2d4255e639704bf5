// Package cell solves the cell problem of periodic homogenisation, as in Huang, Nelsen and Trautner, "An operator
// learning perspective on parameter-to-observable maps", Section 5.3. For a symmetric positive definite A on the unit
// torus and k = 1, 2, the corrector χ_k has mean zero and
//
//	∫ ∇w·A(e_k + ∇χ_k) = 0   for every periodic w.
//
// The effective tensor is Ā_lk = ∫ e_l·A(e_k + ∇χ_k). A is constant on each of n × n pixels, and χ and w are bilinear.
package cell

import (
	"math"
	"slices"

	"fnmflow/quantity"
)

// Name is the problem's name in data sets.
const Name = "cell"

// The names of the problem's columns.
const (
	ParameterColumn   = "z"
	CoefficientColumn = "coefficient"
	CorrectorColumn   = "corrector"
	EffectiveColumn   = "effective"
)

// sites is the number of Voronoi cells. The parameters z are (x, y) of each site, then (a11, a12, a22) of each.
const sites = 5

// Prior returns the distribution of the material.
func Prior() quantity.Prior {
	return quantity.Prior{
		Kind: quantity.Voronoi, Column: ParameterColumn, Field: CoefficientColumn,
		Dim: 5 * sites, Low: 1 / math.E, High: math.E,
	}
}

// Coefficient describes A on n × n pixels. Pixel i spans i/n to (i+1)/n, and has the coordinate of its centre.
func Coefficient(n int) quantity.Quantity {
	return quantity.Pixels{CoefficientColumn}.Centres(quantity.Quantity{
		Name: CoefficientColumn, Axes: torus(n), Components: []int{3}, Labels: []string{"a11", "a12", "a22"},
	})
}

// Corrector describes χ at the corners i/n of the pixels.
func Corrector(n int) quantity.Quantity {
	return quantity.Quantity{
		Name: CorrectorColumn, Axes: torus(n), Components: []int{2}, Labels: []string{"chi1", "chi2"},
	}
}

func torus(n int) []quantity.Axis {
	return []quantity.Axis{quantity.PeriodicAxis("x1", n, 1), quantity.PeriodicAxis("x2", n, 1)}
}

// Observables returns the two forms of the effective tensor: the mean flux, which defines the column, and the energy.
func Observables() []quantity.Observable {
	fields := []string{CoefficientColumn, CorrectorColumn}
	return []quantity.Observable{
		{Kind: quantity.Effective, Column: EffectiveColumn, Fields: fields},
		{Kind: quantity.Energy, Column: EffectiveColumn, Fields: fields},
	}
}

// Physics declares the symmetries of the square, that the sites have no order, and that sA has the corrector of A and
// the effective tensor sĀ.
func Physics() quantity.Physics {
	swap, cycle := make([]int, sites), make([]int, sites)
	var diagonalEntries []int
	for s := range sites {
		swap[s], cycle[s] = s, (s+1)%sites
		diagonalEntries = append(diagonalEntries, 2*sites+3*s, 2*sites+3*s+2)
	}
	swap[0], swap[1] = 1, 0
	return quantity.Physics{
		Problem:        Name,
		ShiftInvariant: true,
		Symmetries: []quantity.Symmetry{
			reflection(), transposition(), renumbering("swap-sites", swap), renumbering("cycle-sites", cycle),
		},
		Homogeneity: &quantity.Homogeneity{
			Degrees: map[string][]int{
				ParameterColumn: perSite([]int{0, 0}, []int{1, 1, 1}), CoefficientColumn: {1, 1, 1},
				CorrectorColumn: {0, 0}, EffectiveColumn: {1, 1, 1, 1},
			},
			Scales: map[string][]int{ParameterColumn: diagonalEntries, CoefficientColumn: {0, 2}},
		},
	}
}

// reflection is x1 → 1 − x1, which takes pixel i to n − 1 − i but node i to n − i.
func reflection() quantity.Symmetry {
	pixels := []quantity.Reversal{{Axis: "x1", About: quantity.EndForEnd}}
	nodes := []quantity.Reversal{{Axis: "x1", About: 0}}
	return quantity.Symmetry{Name: "reflect", Actions: map[string]quantity.Action{
		ParameterColumn: {
			Matrix: diagonal(perSite([]float64{-1, 1}, []float64{1, -1, 1})...),
			Offset: perSite([]float64{1, 0}, []float64{0, 0, 0}),
		},
		CoefficientColumn: {Reverse: pixels, Matrix: diagonal(1, -1, 1)},
		CorrectorColumn:   {Reverse: nodes, Matrix: diagonal(-1, 1)},
		EffectiveColumn:   {Matrix: diagonal(1, -1, -1, 1)},
	}}
}

// transposition is x1 ↔ x2.
func transposition() quantity.Symmetry {
	var positions, matrices []int
	for s := range sites {
		a11 := 2*sites + 3*s
		positions = append(positions, 2*s+1, 2*s)
		matrices = append(matrices, a11+2, a11+1, a11)
	}
	axes := []string{"x1", "x2"}
	return quantity.Symmetry{Name: "transpose", Actions: map[string]quantity.Action{
		ParameterColumn:   {Matrix: permutation(slices.Concat(positions, matrices)...)},
		CoefficientColumn: {Swap: axes, Matrix: permutation(2, 1, 0)},
		CorrectorColumn:   {Swap: axes, Matrix: permutation(1, 0)},
		EffectiveColumn:   {Matrix: permutation(3, 2, 1, 0)},
	}}
}

// renumbering lists the sites in another order, which changes nothing but z.
func renumbering(name string, order []int) quantity.Symmetry {
	var positions, matrices []int
	for _, s := range order {
		a11 := 2*sites + 3*s
		positions = append(positions, 2*s, 2*s+1)
		matrices = append(matrices, a11, a11+1, a11+2)
	}
	return quantity.Symmetry{Name: name, Actions: map[string]quantity.Action{
		ParameterColumn:   {Matrix: permutation(slices.Concat(positions, matrices)...)},
		CoefficientColumn: {}, CorrectorColumn: {}, EffectiveColumn: {},
	}}
}

// perSite lays out, as z is, the same values for every site.
func perSite[T any](position, matrix []T) []T {
	return slices.Concat(slices.Repeat(position, sites), slices.Repeat(matrix, sites))
}

func diagonal(entries ...float64) [][]float64 {
	matrix := make([][]float64, len(entries))
	for i, entry := range entries {
		matrix[i] = make([]float64, len(entries))
		matrix[i][i] = entry
	}
	return matrix
}

// permutation returns the matrix that fills channel i from channel sources[i].
func permutation(sources ...int) [][]float64 {
	matrix := make([][]float64, len(sources))
	for i, source := range sources {
		matrix[i] = make([]float64, len(sources))
		matrix[i][source] = 1
	}
	return matrix
}
