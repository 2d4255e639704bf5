package quantity

// A Parameter is a column that a prior draws, with the grid of its field if that is drawn too.
type Parameter struct {
	Prior
	// Scalar makes a column of Dim 1 a plain number and not a list.
	Scalar bool
	// Axes, if set, adds the column Field after the parameter's own.
	Axes []Axis
}

// A Joint is the distribution of independent parameters. Several goroutines may share it.
type Joint struct {
	Priors []Prior
	// Columns describes a sample: each prior's column, followed by its field if it has one.
	Columns []Quantity
	// Dim is the number of dimensions of the unit cube that Quantile maps.
	Dim        int
	expansions []*Expansion // for each prior, or nil
}

// NewJoint tabulates the modes of the fields. The priors must be valid, and those that share a column must be adjacent
// and have no field.
func NewJoint(parameters ...Parameter) *Joint {
	j := &Joint{expansions: make([]*Expansion, len(parameters))}
	for i, p := range parameters {
		if i > 0 && p.Column == parameters[i-1].Column {
			last := &j.Columns[len(j.Columns)-1]
			last.Components = []int{last.Size() + p.Dim}
		} else {
			j.Columns = append(j.Columns, p.Columns()...)
		}
		j.Priors = append(j.Priors, p.Prior)
		j.Dim += p.Dim
		if p.Axes != nil {
			j.expansions[i] = p.Expansion(p.Axes...)
		}
	}
	return j
}

// Columns describes the parameter's column, and then its field if it has one.
func (p Parameter) Columns() []Quantity {
	switch {
	case p.Axes != nil:
		return []Quantity{p.Quantity(), {Name: p.Field, Axes: p.Axes}}
	case p.Scalar:
		return []Quantity{{Name: p.Column}}
	}
	return []Quantity{p.Quantity()}
}

// Quantile maps a point u of the unit cube, [Dim], to dst, which has a flat sample for each of the Columns.
func (j *Joint) Quantile(dst [][]float64, u []float64) {
	filled := 0
	for i, prior := range j.Priors {
		parameters := dst[0]
		prior.Quantile(parameters[filled:], u)
		u = u[prior.Dim:]
		filled += prior.Dim
		if filled == len(parameters) {
			dst, filled = dst[1:], 0
		}
		if expansion := j.expansions[i]; expansion != nil {
			expansion.Apply(dst[0], parameters)
			dst = dst[1:]
		}
	}
}
