package meshmodel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// Where the rows look alike in a mirror, a network also learns their mirror images, and a prediction is the mean over
// those. An input tells it which image it sees, so nothing is assumed: if the problem lacks the symmetry, the network
// learns the difference. If it has it, each row counts twice.

// A mirror reverses one axis about the middle of the frame's box.
type mirror struct {
	Axis int `json:"axis"`
	// Signs has the factor on each channel of each input and output. It is −1 for a field's component along the axis.
	Signs [][]float64 `json:"signs"`
}

// An image has bit i set if it is seen in the model's mirror i.
type image int

func (m *Model) images() image { return 1 << len(m.mirrors) }

// sign returns −1 if the image is seen in an odd number of mirrors for which flips is true, and otherwise 1.
func (m *Model) sign(seen image, flips func(mirror) bool) float64 {
	sign := 1.0
	for i, one := range m.mirrors {
		if seen>>i&1 == 1 && flips(one) {
			sign = -sign
		}
	}
	return sign
}

// directions returns the factor on each coordinate in an image.
func (m *Model) directions(seen image) (signs []float64) {
	for axis := range m.frame.Low {
		signs = append(signs, m.sign(seen, func(one mirror) bool { return one.Axis == axis }))
	}
	return signs
}

// signs returns the factor on each channel of an input or output in an image. Columns count the inputs first.
func (m *Model) signs(seen image, column int) (signs []float64) {
	for c := range m.units.Columns()[column].Channels() {
		signs = append(signs, m.sign(seen, func(one mirror) bool { return one.Signs[column][c] < 0 }))
	}
	return signs
}

// A profile holds the integrals of a function over a mesh times 1, x, x² and x³, for one coordinate x that runs from −1
// to 1 across the frame's box. A mirror negates the odd ones or, if the function changes its sign too, the even ones.
type profile [4]float64

// profiles holds those of one function along one axis, for some rows.
type profiles struct {
	rows []profile
	// size is the mean integral of the function's magnitude.
	size float64
}

// add takes the function's value at each point of a row.
func (p *profiles) add(f frame, axis int, on *mesh.Mesh, weights []float64, value func(point int) float64) {
	var moments profile
	size := 0.0
	for point, w := range weights {
		x, term := f.place(axis, on.Points[point*on.Dim+axis]), w*value(point)
		size += math.Abs(term)
		for power := range moments {
			moments[power] += term
			term *= x
		}
	}
	p.rows = append(p.rows, moments)
	p.size += (size - p.size) / float64(len(p.rows))
}

// looksAlike reports whether the rows overlap with their mirror images times a sign: each integral that this negates
// has a mean that is small beside its spread, or beside what meshing changes.
func (p *profiles) looksAlike(sign float64) bool {
	const overlap, meshing = 0.5, 1e-3
	values := make([]float64, len(p.rows))
	for power := int(1+sign) / 2; power < len(profile{}); power += 2 {
		for i, row := range p.rows {
			values[i] = row[power]
		}
		if mean, spread := stat.PopMeanStdDev(values, nil); !(math.Abs(mean) <= overlap*spread+meshing*p.size) {
			return false
		}
	}
	return true
}

// findMirrors gives the model those in which the shapes and the fields of its first rows look alike. It finds none if
// the model maps a vector, which a mirror may change in any way.
func (t *training) findMirrors(ctx context.Context, rows trainset.Selection) error {
	m, columns := t.model, slices.Concat(t.model.Inputs, t.model.Outputs)
	if slices.ContainsFunc(columns, isVector) {
		return nil
	}
	// For each axis there is the shape, and each channel of each column.
	shapes, fields := make([]profiles, len(m.frame.Low)), make([][][]profiles, len(m.frame.Low))
	for axis := range fields {
		for _, q := range columns {
			fields[axis] = append(fields[axis], make([]profiles, q.Channels()))
		}
	}
	err := t.scan(ctx, rows, func(s Sample, outputs [][]float64) error {
		on, _ := m.frame.fit(s.Mesh) // the survey has tried it
		weights := on.Weights()
		for axis := range shapes {
			shapes[axis].add(m.frame, axis, on, weights, func(int) float64 { return 1 })
		}
		for i, values := range slices.Concat(s.Inputs, outputs) {
			q := columns[i]
			if q.On.Per == quantity.PerCell {
				values = on.ToPoints(values, q.Channels())
			}
			for axis := range fields {
				for c := range q.Channels() {
					value := func(point int) float64 { return values[point*q.Channels()+c] }
					fields[axis][i][c].add(m.frame, axis, on, weights, value)
				}
			}
		}
		return nil
	})
	for axis := range shapes {
		if signs, ok := signsOf(fields[axis]); ok && shapes[axis].looksAlike(1) {
			m.mirrors = append(m.mirrors, mirror{axis, signs})
		}
	}
	return err
}

func isVector(q quantity.Quantity) bool { return !q.IsOnMesh() }

// signsOf returns the sign with which each channel of each column looks alike in a mirror, if each has one.
func signsOf(columns [][]profiles) (signs [][]float64, ok bool) {
	for _, channels := range columns {
		own := slices.Repeat([]float64{1}, len(channels))
		for c, p := range channels {
			if p.looksAlike(1) {
				continue
			}
			if !p.looksAlike(-1) {
				return nil, false
			}
			own[c] = -1
		}
		signs = append(signs, own)
	}
	return signs, true
}
