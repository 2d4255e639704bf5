package quantity

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/quantity/mesh"
)

// The kinds of observable.
const (
	// Moments holds the mean, standard deviation, skewness and excess kurtosis of one scalar field over its domain, by
	// the trapezoid rule on the field's grid.
	Moments = "moments"
	// Forces holds the drag and lift coefficients of an airfoil of unit chord. Its fields are the points (x, y), from
	// the trailing edge over the upper side and back along the lower, and the pressure, which is 1 in the free stream.
	Forces = "forces"
	// Effective is the homogenised tensor Ā_lk = ∫ e_l·A(e_k + ∇χ_k) over the unit torus. Its fields are (a11, a12,
	// a22), constant on each pixel, and (χ_1, χ_2), bilinear between the pixels' corners.
	Effective = "effective"
	// Energy is ∫ (e_l + ∇χ_l)·A(e_k + ∇χ_k), of the same fields. It is Ā for the true corrector, and exceeds it by the
	// energy of the error for any other.
	Energy = "energy"
)

// An Observable says that a column of a data set is a known function of some of its fields. A column may have several;
// the first defines it, and the others are further ways to compute it.
type Observable struct {
	Kind   string   `json:"kind"`
	Column string   `json:"column"`
	Fields []string `json:"fields"`

	// Mach and Incidence, in degrees, describe the free stream of Forces.
	Mach      float64 `json:"mach,omitempty"`
	Incidence float64 `json:"incidence,omitempty"`
	// Wall holds the first and the last i of the points (i, 0) that lie on the airfoil, if the fields of Forces are 2D.
	Wall []int `json:"wall,omitempty"`
	// At holds the coordinates of a Point.
	At []float64 `json:"at,omitempty"`
}

// An Observer computes an Observable on particular grids. Several goroutines may share it, unless it needs a Mesh.
type Observer struct {
	// Output describes the observable's column.
	Output Quantity
	// Mesh must be set to that of each sample, if the field lies on one. Such an observer has no Gradient.
	Mesh *mesh.Mesh

	apply    func(dst []float64, fields operands) error
	gradient func(dFields operands, dy []float64, fields operands) error
}

// operands holds a sample of each field of an observable. Unlike a slice, it is passed on without allocating.
type operands [2][]float64

func operandsOf(fields [][]float64) (o operands) {
	copy(o[:], fields)
	return o
}

// Prepare returns the Observer for the fields of o as they are described in available, which may hold others too.
func (o Observable) Prepare(available []Quantity) (*Observer, error) {
	names := Names(available)
	fields := make([]Quantity, len(o.Fields))
	for i, name := range o.Fields {
		at := slices.Index(names, name)
		if at < 0 {
			return nil, fmt.Errorf("observable %q needs the field %q; there is %s",
				o.Column, name, strings.Join(names, ", "))
		}
		fields[i] = available[at]
		if err := fields[i].CheckWeights(); err != nil && o.Kind != Maximum && o.Kind != Point {
			return nil, fmt.Errorf("observable %q %w", o.Column, err)
		}
	}
	if slices.ContainsFunc(fields, Quantity.IsOnMesh) {
		return o.prepareOnMesh(fields[0])
	}
	var prepare func([]Quantity) (*Observer, error)
	switch o.Kind {
	case Moments:
		prepare = o.prepareMoments
	case Forces:
		prepare = o.prepareForces
	case Effective, Energy:
		prepare = o.prepareEffective
	case Integral, Maximum, Point:
		prepare = o.prepareFunctional
	default:
		kinds := []string{Moments, Forces, Effective, Energy, Integral, Maximum, Point}
		return nil, fmt.Errorf("observable %q is of unknown kind %q; the known kinds are %s",
			o.Column, o.Kind, strings.Join(kinds, ", "))
	}
	observer, err := prepare(fields)
	if err != nil {
		return nil, fmt.Errorf("observable %q %w", o.Column, err)
	}
	return observer, nil
}

// CheckWeights refuses to integrate with weights that are only estimated.
func (q Quantity) CheckWeights() error {
	for _, axis := range q.Axes {
		if axis.EstimatedWeights {
			return fmt.Errorf("integrates over the scattered points of %s, which do not tell the "+
				"area or volume that each stands for; give that to import-data as --weights %s=FILE",
				q.Name, axis.Name)
		}
	}
	return nil
}

// Apply writes the observable of one sample to dst, [Output.Size()], given the values of the Observable's Fields in
// their order. Where the observable is undefined it returns the reason. It panics on other lengths.
func (o *Observer) Apply(dst []float64, fields ...[]float64) error {
	return o.apply(dst, operandsOf(fields))
}

// Gradient adds dyᵀ·∂observable/∂fields[i] to dFields[i], for each field of one sample. Where the observable is
// undefined it adds nothing and returns the reason. It does not allocate, and panics on other lengths.
func (o *Observer) Gradient(dFields [][]float64, dy []float64, fields ...[]float64) error {
	return o.gradient(operandsOf(dFields), dy, operandsOf(fields))
}
