package response

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/quantity"
)

// A Space is the distribution of the parameters x that vary, as an image of the unit cube of as many dimensions.
// Several goroutines may share it.
type Space struct {
	// Names has a name for each value of x.
	Names []string
	// Groups part the cube's coordinates. Parameters that depend on each other share a group.
	Groups []Group
	// Smooth tells that each x_j is a function of its own coordinate alone, once the Copula has acted, and that maps
	// have a gradient. Voronoi sites are not smooth.
	Smooth bool
	// Discrete lists the values of x that are integers or the positions of choices. Their slopes are 0.
	Discrete []int
	// Copula is nil if the parameters are independent.
	Copula *quantity.Copula

	priors []quantity.Prior
	// stated are the priors that say what the columns mean: those of training, unless a field was given a new one.
	stated  []quantity.Parameter
	problem string
	columns []quantity.Quantity
	blocks  []block
	fields  []inputField // those that a solver needs beside the columns
}

// A Group is some coordinates of the cube, and the parameters that they decide.
type Group struct {
	// Name is that of the parameter, or describes several. Column is the column that they belong to.
	Name, Column string
	Coordinates  []int
}

// A block is the values that one prior draws. They start at first in x, unless they are constant, and at offset in
// their column.
type block struct {
	quantity.Prior
	first, column, offset int
}

// NewSpace returns the space of parameters, whose priors and correlations must be valid.
func NewSpace(parameters ...quantity.Parameter) *Space { return newSpace(parameters, parameters, nil) }

// newSpace describes a column as known does, if that has it.
func newSpace(parameters, stated []quantity.Parameter, known []quantity.Quantity) *Space {
	s := &Space{Smooth: true, stated: stated}
	bare := slices.Clone(parameters)
	for i := range bare {
		bare[i].Axes = nil
	}
	joint := quantity.NewJoint(bare...)
	s.priors, s.columns = joint.Priors, joint.Columns
	for c, q := range s.columns {
		if at := surrogate.Index(known, q.Name); at >= 0 && known[at].Size() == q.Size() {
			s.columns[c] = known[at]
		}
	}
	s.Copula, _ = quantity.NewCopula(s.priors, false)
	names, b := quantity.ColumnNames(s.columns), block{}
	for _, p := range parameters {
		b.Prior, b.first = p.Prior, len(s.Names)
		s.blocks = append(s.blocks, b)
		if h, ok := s.columns[b.column].OneHotAt(b.offset); ok {
			names[0] = h.Name
		}
		for j := 0; p.IsDiscrete() && j < p.Dim; j++ {
			s.Discrete = append(s.Discrete, b.first+j)
		}
		if p.Kind != quantity.Constant {
			s.Names = append(s.Names, names[:p.Dim]...)
			s.addGroups(b)
		}
		names = names[p.Size():]
		b.offset += p.Size()
		if b.offset == s.columns[b.column].Size() {
			b.column, b.offset = b.column+1, 0
		}
	}
	for _, p := range stated {
		if p.Axes != nil {
			s.fields = append(s.fields, expandedField(p.Prior, p.Columns()[1], surrogate.Index(s.columns, p.Column)))
		}
	}
	return s
}

func (s *Space) addGroups(b block) {
	add := func(name string, coordinates ...int) { s.Groups = append(s.Groups, Group{name, b.Column, coordinates}) }
	if b.Kind != quantity.Voronoi {
		for j := b.first; j < b.first+b.Dim; j++ {
			add(s.Names[j], j)
		}
		return
	}
	s.Smooth = false
	for site := range b.Dim / 5 {
		j := b.first + 5*site
		add(fmt.Sprintf("site %d x", site+1), j)
		add(fmt.Sprintf("site %d y", site+1), j+1)
		add(fmt.Sprintf("site %d matrix", site+1), j+2, j+3, j+4)
	}
}

// Dim returns the length of x.
func (s *Space) Dim() int { return len(s.Names) }

// varying yields the blocks that have a place in x.
func (s *Space) varying(yield func(*block) bool) {
	for i := range s.blocks {
		if s.blocks[i].Kind != quantity.Constant && !yield(&s.blocks[i]) {
			return
		}
	}
}

func (s *Space) blockOf(j int) *block {
	for b := range s.varying {
		if j < b.first+b.Dim {
			return b
		}
	}
	panic("response: no such parameter")
}

// PriorOf returns the prior that x_j belongs to.
func (s *Space) PriorOf(j int) quantity.Prior { return s.blockOf(j).Prior }

// Place returns the column of a parameter file that holds x_j, and its position there.
func (s *Space) Place(j int) (column string, index int) {
	b := s.blockOf(j)
	return b.Column, b.offset + j - b.first
}

// Unit returns that of x_j, or "".
func (s *Space) Unit(j int) string {
	b := s.blockOf(j)
	return s.columns[b.column].Unit(b.offset + j - b.first)
}

// Columns returns the columns of a parameter file, and their values at one x.
func (s *Space) Columns(x []float64) ([]quantity.Quantity, [][]float64) {
	return s.columns, s.row(x)[:len(s.columns)]
}

// Quantile maps a point u of the unit cube to x, so that uniform points follow the prior.
func (s *Space) Quantile(x, u []float64) { s.MarginalQuantile(x, s.correlated(u[:s.Dim()])) }

// correlated returns rows of the cube after the copula has acted on them.
func (s *Space) correlated(u []float64) []float64 {
	if s.Copula == nil {
		return u
	}
	u = slices.Clone(u)
	for row := range slices.Chunk(u, s.Dim()) {
		s.Copula.Correlate(row)
	}
	return u
}

// MarginalQuantile is Quantile without the correlations.
func (s *Space) MarginalQuantile(x, u []float64) {
	for b := range s.varying {
		b.Quantile(x[b.first:], u[b.first:])
	}
}

// Quantiles is Quantile for many rows, faster and to within 1e-9 of a standard deviation.
func (s *Space) Quantiles(x, u []float64) {
	u = s.correlated(u)
	for b := range s.varying {
		b.Quantiles(x[b.first:], u[b.first:], s.Dim())
	}
}

// Slopes writes dx_j/du_j of MarginalQuantile. The space must be Smooth.
func (s *Space) Slopes(slopes, u []float64) {
	for b := range s.varying {
		for j := b.first; j < b.first+b.Dim; j++ {
			slopes[j] = b.Slope(u[j])
		}
	}
}

// FromNormal maps w to x, so that standard normal points follow the prior. If the space is Smooth, slopes gets
// dx_j/dz_j, and the Copula's PullBack leads on from z to w.
func (s *Space) FromNormal(x, slopes, w []float64) {
	if s.Copula != nil {
		w = slices.Clone(w)
		s.Copula.Mix(w)
	}
	for b := range s.varying {
		b.FromNormal(x[b.first:], slopes[b.first:], w[b.first:])
	}
}

// scatter writes rows of x, and the constants, to as many rows of the columns.
func (s *Space) scatter(columns [][]float64, x []float64) {
	for i := range s.blocks {
		b := &s.blocks[i]
		size := s.columns[b.column].Size()
		for row := range len(x) / s.Dim() {
			dst := columns[b.column][row*size+b.offset:][:b.Dim]
			if b.Kind == quantity.Choice {
				b.Store(columns[b.column][row*size+b.offset:], x[row*s.Dim()+b.first:])
				continue
			}
			if b.Kind != quantity.Constant {
				copy(dst, x[row*s.Dim()+b.first:])
				continue
			}
			for j := range dst {
				dst[j] = b.Mean
			}
		}
	}
}

// gather adds to each row of dx its values in the columns. A choice has no derivative.
func (s *Space) gather(dx []float64, columns [][]float64) {
	for b := range s.varying {
		if b.Kind == quantity.Choice {
			continue
		}
		size := s.columns[b.column].Size()
		for row := range len(dx) / s.Dim() {
			floats.Add(dx[row*s.Dim()+b.first:][:b.Dim], columns[b.column][row*size+b.offset:][:b.Dim])
		}
	}
}
