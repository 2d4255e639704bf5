package onnx

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/internal/compute"
)

// recordedBatch is the number of samples that a network is recorded for. It only steers choices between equal formulas.
const recordedBatch = 32

// A translator turns the operations of a compute graph into ONNX nodes.
type translator struct {
	*builder
	// buffers holds the current elements, in C order, of each buffer that depends on the inputs, and known all the
	// others.
	buffers map[*compute.Buffer]tensor
	known   map[*compute.Buffer][]float32
	// label is that of the free dimension.
	label byte
}

func (t *translator) read(x compute.Tensor) (operand, error) {
	if values, ok := t.known[x.Buffer]; ok {
		return operand{Shape: longDims(x), known: values[x.Offset:]}, nil
	}
	w, err := windowOf(x, t.label)
	if err != nil {
		return operand{}, err
	}
	return operand{Shape: w.shape, tensor: t.cut(t.buffers[x.Buffer], w)}, nil
}

func (t *translator) translate(op compute.Op) error {
	dst := op.Operands[compute.Dst]
	w, err := windowOf(dst, t.label)
	if err != nil {
		return err
	}
	whole, adds := slices.Equal(w.extents, w.sizes), op.Operands[compute.C].Buffer == dst.Buffer
	var x [compute.Operands]operand
	for position := compute.A; position <= compute.C; position++ {
		if source := op.Operands[position]; source.Exists() && (whole || source.Buffer != dst.Buffer) {
			if x[position], err = t.read(source); err != nil {
				return err
			}
		}
	}
	var result operand
	switch op.Kind {
	case compute.Product:
		result, err = t.product(w.shape, x[compute.A], x[compute.B])
		if err == nil && op.Operands[compute.C].Exists() && (whole || !adds) {
			result = t.combine("Add", w.shape, result, x[compute.C])
		}
	case compute.GELU:
		result = operand{Shape: x[compute.A].Shape, tensor: t.gelu(x[compute.A].tensor)}
	default:
		err = fmt.Errorf("operation %d on the inputs has no translation", op.Kind)
	}
	if err != nil {
		return err
	}
	elements := t.expand(t.arrange(result, each(w.shape.Labels())...), w.shape.Sizes())
	switch {
	case whole:
		t.buffers[dst.Buffer] = elements
	case adds:
		t.buffers[dst.Buffer] = t.pointwise("Add", t.reshape(t.buffers[dst.Buffer], w.extents...), t.pad(elements, w))
	default:
		return fmt.Errorf("overwriting the part %v of a tensor has no translation", dst)
	}
	return nil
}

// gelu returns x·(1 + erf(x/√2))/2, in the order that runtimes recognise and fuse.
func (g *builder) gelu(x tensor) tensor {
	erf := g.pointwise("Erf", g.pointwise("Div", x, g.scalar(float32Type, math.Sqrt2)))
	twice := g.pointwise("Mul", x, g.pointwise("Add", erf, g.scalar(float32Type, 1)))
	return g.pointwise("Mul", twice, g.scalar(float32Type, 0.5))
}
