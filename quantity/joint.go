package quantity

import (
	"cmp"
	"slices"
)

// A Parameter is a column that a prior draws, with the grid of its field if that is drawn too.
type Parameter struct {
	Prior
	// Scalar makes a column of Dim 1 a plain number and not a list.
	Scalar bool
	// Axes, if set, adds the column Field after the parameter's own.
	Axes []Axis
	// Unit is that of its values, or of its field if it has one.
	Unit string
	// Line is where a file declares it, or 0.
	Line int
}

// PriorsOf returns the prior of each parameter.
func PriorsOf(parameters []Parameter) (priors []Prior) {
	for _, p := range parameters {
		priors = append(priors, p.Prior)
	}
	return priors
}

// A Joint is the distribution of all parameters. Several goroutines may share it.
type Joint struct {
	Priors []Prior
	// Columns describes a sample: each prior's column, followed by its field if it has one.
	Columns []Quantity
	// Dim is the number of dimensions of the unit cube that Quantile maps.
	Dim        int
	expansions []*Expansion // for each prior, or nil
	copula     *Copula
}

// NewJoint tabulates the modes of the fields. The priors and their correlations must be valid, and those that share a
// column must be adjacent and have no field.
func NewJoint(parameters ...Parameter) *Joint {
	j := &Joint{expansions: make([]*Expansion, len(parameters))}
	for i, p := range parameters {
		if i > 0 && p.Column == parameters[i-1].Column {
			last := &j.Columns[len(j.Columns)-1]
			units := slices.Repeat([]string{p.Unit}, last.Size()+p.Size())
			for c := range last.Size() {
				units[c] = last.Unit(c)
			}
			*last = Quantity{Name: p.Column, Components: []int{len(units)}}
			if cmp.Or(units...) != "" {
				last.Units = units
			}
		} else {
			j.Columns = append(j.Columns, p.Columns()...)
		}
		j.Priors = append(j.Priors, p.Prior)
		j.Dim += p.Dim
		if p.Axes != nil {
			j.expansions[i] = p.Expansion(p.Axes...)
		}
	}
	j.copula, _ = NewCopula(j.Priors, true)
	return j
}

// Columns describes the parameter's column, and then its field if it has one.
func (p Parameter) Columns() []Quantity {
	columns := []Quantity{p.Quantity()}
	if p.Axes != nil {
		columns = append(columns, Quantity{Name: p.Field, Axes: p.Axes})
	} else if p.Scalar {
		columns[0].Components = nil
	}
	if p.Unit != "" {
		last := &columns[len(columns)-1]
		last.Units = slices.Repeat([]string{p.Unit}, last.Channels())
	}
	return columns
}

// Quantile maps a point u of the unit cube, [Dim], to dst, which has a flat sample for each of the Columns.
func (j *Joint) Quantile(dst [][]float64, u []float64) {
	if j.copula != nil {
		u = slices.Clone(u)
		j.copula.Correlate(u)
	}
	filled := 0
	for i, prior := range j.Priors {
		parameters := dst[0]
		prior.Quantile(parameters[filled:], u)
		prior.Store(parameters[filled:], parameters[filled:])
		u = u[prior.Dim:]
		filled += prior.Size()
		if filled == len(parameters) {
			dst, filled = dst[1:], 0
		}
		if expansion := j.expansions[i]; expansion != nil {
			expansion.Apply(dst[0], parameters)
			dst = dst[1:]
		}
	}
}
