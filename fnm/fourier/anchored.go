package fourier

import (
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// Anchored is a network on other grids that falls back on the trained ones where they do better. A feature that keeps
// its place, such as a wall or a source, is learned only at the trained points, and between those the network adds
// ripples of its own. With r the interpolant of the input x at the trained points, each sample compares
//
//	ripple = Moved(r) − interpolated Trained(r)   and   detail = Moved(x) − Moved(r).
//
// The result is Moved(x) if the detail is worth the ripple, and goes over smoothly to interpolated Trained(r) if not.
type Anchored struct {
	Trained, Moved *Network
	// TrainedScales and MovedScales hold the scale of each value of each output, on the two networks' grids.
	TrainedScales, MovedScales [][]float64
}

// Forward implements [nn.Network].
func (a Anchored) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	sampled, interpolants := slices.Clone(inputs), slices.Clone(inputs)
	for i, given := range a.Moved.inputs {
		sampled[i] = nn.Regrid(b.Graph, inputs[i], given, a.Trained.inputs[i])
		interpolants[i] = nn.Regrid(b.Graph, sampled[i], a.Trained.inputs[i], given)
	}
	anchors := a.Trained.Forward(b, sampled)
	withoutDetail := a.Moved.Forward(b, interpolants)
	outputs := a.Moved.Forward(b, inputs)
	difference := func(x, y compute.Tensor) compute.Tensor { return b.Affine("bcp", compute.Scalar(-1), y, x) }
	for i, given := range a.Moved.outputs {
		trained := a.Trained.outputs[i]
		anchor := nn.RegridScaled(b.Graph, anchors[i], trained, given, a.TrainedScales[i], a.MovedScales[i])
		ripple, detail := difference(withoutDetail[i], anchor), difference(outputs[i], withoutDetail[i])
		outputs[i] = b.Affine("bcp", anchorShare(b.Graph, ripple, detail), difference(anchor, outputs[i]), outputs[i])
	}
	return outputs
}

// anchorShare returns, for each sample, a smooth step from 0 to 1 in the size of the ripple over that of the detail.
func anchorShare(g *compute.Graph, ripple, detail compute.Tensor) compute.Tensor {
	const halfway = 2      // above 1, since the ripple of a rough input is mostly true harmonics
	const rounding = 1e-12 // of a square
	ripples, details := g.Product("b", ripple, ripple), g.Product("b", detail, detail)
	total := g.Affine("b", compute.Scalar(halfway*halfway), details, ripples)
	total = g.Affine("b", compute.One, total, compute.Scalar(rounding))
	s := g.Product("b", ripples, g.Power(total, -1))
	return g.Product("b", g.Product("b", s, s), g.Affine("b", compute.Scalar(-2), s, compute.Scalar(3))) // 3s² − 2s³
}
