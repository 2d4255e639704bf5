// Package plain is the device that is written to be read. It carries out one operation at a time, element by element
// and in double precision, and so defines what the fast devices must compute.
package plain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/compute"
)

// A Device is a [compute.Device] that holds every buffer whole.
type Device struct {
	buffers map[*compute.Buffer][]float64
}

// New returns a device whose variables are zero.
func New() *Device { return &Device{buffers: map[*compute.Buffer][]float64{}} }

// Name implements [compute.Device].
func (*Device) Name() string { return "plain" }

// Close implements [compute.Device].
func (*Device) Close() {}

// Write implements [compute.Device].
func (d *Device) Write(t compute.Tensor, values []float32) {
	memory := d.memory(t)
	for i, x := range values {
		memory[i] = float64(x)
	}
}

// Read implements [compute.Device].
func (d *Device) Read(values []float32, t compute.Tensor) error {
	for i, x := range d.memory(t)[:len(values)] {
		values[i] = float32(x)
	}
	return nil
}

// memory returns t's buffer from t's first element on.
func (d *Device) memory(t compute.Tensor) []float64 {
	if d.buffers[t.Buffer] == nil {
		d.buffers[t.Buffer] = make([]float64, t.Buffer.Shape.Len())
		copy(d.buffers[t.Buffer], t.Buffer.Values)
	}
	return d.buffers[t.Buffer][t.Offset:]
}

type program struct {
	*Device
	ops []compute.Op
}

// Compile implements [compute.Device].
func (d *Device) Compile(g *compute.Graph) (compute.Program, error) { return program{d, g.Ops()}, nil }

func (p program) Run() {
	for _, op := range p.ops {
		if op.Kind == compute.InverseCholesky {
			p.inverseCholesky(op.Operands[compute.Dst], op.Operands[compute.A])
		} else {
			p.apply(op)
		}
	}
}

// An index holds the current value of each label.
type index [256]int

// each calls visit at every index of the shape's labels.
func (i *index) each(shape compute.Shape, visit func()) {
	if len(shape) == 0 {
		visit()
		return
	}
	for value := range shape[0].Size {
		i[shape[0].Label] = value
		i.each(shape[1:], visit)
	}
}

// apply carries out op at every element of its result.
func (d *Device) apply(op compute.Op) {
	var i index
	element := func(position int) func() *float64 {
		t := op.Operands[position]
		if !t.Exists() {
			return func() *float64 { return new(float64) }
		}
		memory := d.memory(t)
		return func() *float64 {
			at := 0
			for _, dim := range t.Shape {
				at += i[dim.Label] * dim.Stride
			}
			return &memory[at]
		}
	}
	dst, a, b := element(compute.Dst), element(compute.A), element(compute.B)
	c, second := element(compute.C), element(compute.D)
	result := op.Operands[compute.Dst].Shape
	others := op.Domain()[len(result):]

	i.each(result, func() {
		switch op.Kind {
		case compute.Product:
			sum := *c()
			i.each(others, func() { sum += *a() * *b() })
			*dst() = sum
		case compute.Lookup:
			i[others[0].Label] = int(*b())
			*dst() = *a()
		case compute.Power:
			*dst() = math.Pow(*a(), *b())
		case compute.GELU:
			*dst() = *a() * normalCDF(*a())
		case compute.GELUBackward:
			x := *a()
			*dst() = *b() * (normalCDF(x) + x*normalDensity(x))
			*second() = x * normalCDF(x)
		case compute.Adam:
			adam(dst(), c(), second(), *a(), d.memory(op.Operands[compute.B]))
		}
	})
}

func normalCDF(x float64) float64     { return math.Erfc(-x/math.Sqrt2) / 2 }
func normalDensity(x float64) float64 { return math.Exp(-x*x/2) / math.Sqrt(2*math.Pi) }

// adam updates a weight w and its moments m and v, as [compute.AdamRule] describes.
func adam(w, m, v *float64, g float64, rule []float64) {
	g += rule[compute.AdamCoupled] * *w
	*m = rule[compute.AdamBeta1]**m + rule[compute.AdamRest1]*g
	*v = rule[compute.AdamBeta2]**v + rule[compute.AdamRest2]*g*g
	*w = rule[compute.AdamKeep]**w - rule[compute.AdamRate]**m/(math.Sqrt(*v)+rule[compute.AdamEpsilon])
}

// inverseCholesky gives NaN unless x is positive definite.
func (d *Device) inverseCholesky(dst, x compute.Tensor) {
	n := x.Shape[0].Size
	var factors mat.Cholesky
	var lower, inverse mat.TriDense
	if factors.Factorize(mat.NewSymDense(n, d.memory(x)[:n*n])) {
		factors.LTo(&lower)
		if inverse.InverseTri(&lower) == nil {
			mat.NewDense(n, n, d.memory(dst)[:n*n]).Copy(&inverse)
			return
		}
	}
	copy(d.memory(dst), slices.Repeat([]float64{math.NaN()}, n*n))
}
