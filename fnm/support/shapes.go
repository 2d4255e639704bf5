package support

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// mostProbes bounds the values of a field that its shape is judged by.
const mostProbes = 64

// A shape holds the fields of one input whose values p at some probes have |W·(p − mean)| ≤ 1. That is a Mahalanobis
// distance. The probes come in pairs, from neighbouring points to distant ones, so it sees roughness at every scale.
type shape struct {
	input  int
	probes []int // positions in a sample on the model's grid
	mean   []float64
	// whitening holds W, which is lower triangular, at the positions that entry gives.
	whitening []float64
	// size is that of a sample on the grid in use. If that is not the model's, stencils interpolate each probe.
	size     int
	stencils [][]tap
}

// A tap is one term of an interpolation.
type tap struct {
	at     int
	weight float64
}

// probesOf chooses the probes of a field. Their number keeps the check cheap beside any model that reads the field.
func probesOf(q quantity.Quantity) (probes []int) {
	if !q.IsField() || q.Points() < 2 {
		return nil
	}
	channels := q.Channels()
	count := min(block*int(math.Ceil(math.Sqrt(float64(q.Size()-1))/block)), mostProbes)
	for pair := range max(count, 2*block) / 2 {
		turn := pair / channels
		axis := turn % len(q.Axes)
		scales := max(bits.Len(uint(q.Axes[axis].Len()/16)), 1)
		point, other := pairOf(q, pair, axis, 1<<(turn/len(q.Axes)%scales))
		probes = append(probes, point*channels+pair%channels, other*channels+pair%channels)
	}
	return probes
}

// pairOf returns the numbered one of some evenly spread points, and the point a lag away from it along an axis.
func pairOf(q quantity.Quantity, number, axis, lag int) (point, other int) {
	_, place := math.Modf(0.5 + float64(number)*math.Phi) // steps of the golden ratio spread evenly
	point = int(place * float64(q.Points()))
	stride, n := 1, q.Axes[axis].Len()
	for _, inner := range q.Axes[axis+1:] {
		stride *= inner.Len()
	}
	lag = min(lag, n/2)
	if point/stride%n+lag >= n {
		lag = -lag
	}
	return point, point + lag*stride
}

// fitShape adds the shape of an input, given its probes in some rows, [rows][probes].
func (s *Support) fitShape(input int, probes []int, values *mat.Dense) {
	// Each probe may vary by a share floor of its range, as interpolation makes it. A field is far at margin times the
	// distance of a row from the others, which leaves room for the corners of a box of coefficients.
	const floor, margin = 0.01, 2
	rows, size := values.Dims()
	n := float64(rows)
	p := shape{input: input, probes: probes, size: s.inputs[input].Size(), mean: make([]float64, size)}
	for r := range rows {
		floats.AddScaled(p.mean, 1/n, values.RawRowView(r))
	}
	ranges := s.probeRanges(&p)
	values.Apply(func(_, k int, v float64) float64 { return (v - p.mean[k]) / ranges[k] }, values)
	var covariance mat.SymDense
	covariance.SymOuterK(1/n, values.T())
	for k := range size {
		covariance.SetSym(k, k, covariance.At(k, k)+floor*floor)
	}
	var factors mat.Cholesky
	var whitening mat.TriDense
	if !factors.Factorize(&covariance) {
		return
	}
	factors.LTo(&whitening)
	if whitening.InverseTri(&whitening) != nil {
		return
	}
	var white mat.Dense
	white.Mul(values, whitening.T())
	squares := make([]float64, rows) // of each row's distance from the others, by Sherman and Morrison's formula
	for r := range squares {
		own := floats.Dot(white.RawRowView(r), white.RawRowView(r))
		squares[r] = own * n / (n - 1 - own)
	}
	limit := margin * math.Sqrt(max(nearlyGreatest(squares), float64(size)))
	p.whitening = make([]float64, entry(size, 0))
	for k := range size {
		for j := range k + 1 {
			p.whitening[entry(k, j)] = whitening.At(k, j) / ranges[j] / limit
		}
	}
	s.shapes = append(s.shapes, p)
}

// channelRange returns the length of the range of a field's channel, or 1 if that never varied.
func (s *Support) channelRange(input, channel int) float64 {
	first := s.values
	for _, channels := range s.channels[:input] {
		first += perChannel * channels
	}
	return cmp.Or(s.unit(first+perChannel*channel), 1)
}

// probeRanges returns that of each probe's channel.
func (s *Support) probeRanges(p *shape) (ranges []float64) {
	for _, at := range p.probes {
		ranges = append(ranges, s.channelRange(p.input, at%s.channels[p.input]))
	}
	return ranges
}

// On returns the support for samples on the grids of the given inputs. Without it, a field on another grid is judged by
// its range alone, as is one on other scattered points.
func (s *Support) On(inputs []quantity.Quantity) *Support {
	moved := *s
	moved.shapes, moved.roughnesses = slices.Clone(s.shapes), slices.Clone(s.roughnesses)
	for i, r := range s.roughnesses {
		moved.roughnesses[i].steps = stepsOf(inputs[r.input], s.inputs[r.input])
	}
	for i := range moved.shapes {
		p := &moved.shapes[i]
		own, given := s.inputs[p.input], inputs[p.input]
		switch {
		case own.Equal(given):
		case own.IsScattered() || given.IsScattered() || len(own.Axes) != len(given.Axes):
			p.size = -1
		default:
			p.size, p.stencils = given.Size(), make([][]tap, len(p.probes))
			for k, at := range p.probes {
				p.stencils[k] = stencil(own, given, at)
			}
		}
	}
	return &moved
}

// stencil interpolates, from a sample on the given grid, the value at a position of one on its own.
func stencil(own, given quantity.Quantity, at int) []tap {
	const width = 4
	taps, stride := []tap{{at % own.Channels(), 1}}, own.Channels()
	point := at / own.Channels()
	for a, axis := range slices.Backward(own.Axes) {
		target := quantity.Axis{Name: axis.Name, Coordinates: []float64{axis.Coordinates[point%axis.Len()]}}
		var wider []tap
		given.Axes[a].Resampler(target, width).Entries(func(_, column int, weight float64) {
			for _, t := range taps {
				wider = append(wider, tap{t.at + column*stride, t.weight * weight})
			}
		})
		taps = wider
		point /= axis.Len()
		stride *= given.Axes[a].Len()
	}
	return taps
}

// deviations returns p − mean in the memory of dst, which is empty. A field on an unknown grid has none.
func (p *shape) deviations(dst, field []float64) []float64 {
	switch {
	case len(field) != p.size:
	case p.stencils == nil:
		dst = lists.Resized(dst, len(p.probes))
		for k, at := range p.probes {
			dst[k] = field[at] - p.mean[k]
		}
	default:
		for k, taps := range p.stencils {
			value := 0.0
			for _, t := range taps {
				value += t.weight * field[t.at]
			}
			dst = append(dst, value-p.mean[k])
		}
	}
	return dst
}

// otherShape finds a field that has none of the rows' shapes. Its Fraction is the root mean square, in ranges, by which
// the field must shrink towards their mean.
func (s *Support) otherShape(inputs [][]float64) (worst Excess) {
	for i := range s.shapes {
		var memory [mostProbes]float64
		p := &s.shapes[i]
		deviations := p.deviations(memory[:0], inputs[p.input])
		distance := math.Sqrt(whitenedSquares(p.whitening, deviations))
		if !(distance > 1) {
			continue
		}
		squares := 0.0
		for k, length := range s.probeRanges(p) {
			squares += deviations[k] * deviations[k] / (length * length)
		}
		if fraction := (1 - 1/distance) * math.Sqrt(squares/float64(len(deviations))); fraction > worst.Fraction {
			worst = Excess{Fraction: fraction, Name: s.inputs[p.input].Name, Cause: OtherShape}
		}
	}
	return worst
}

// margin returns the field's. Unless weight is 0, it adds weight times the gradient to dInputs.
func (p *shape) margin(dInputs [][]float64, weight float64, inputs [][]float64) float64 {
	const scale = 0.25 // roughly the ranges that the limit stands for
	deviations := p.deviations(nil, inputs[p.input])
	distance := math.Sqrt(whitenedSquares(p.whitening, deviations))
	if weight == 0 || distance == 0 {
		return scale * (distance - 1)
	}
	slopes := make([]float64, len(deviations))
	for k := range deviations {
		factor := weight * scale * whitened(p.whitening, deviations, k) / distance
		for j := range k + 1 {
			slopes[j] += factor * p.whitening[entry(k, j)]
		}
	}
	for k, slope := range slopes {
		taps := []tap{{p.probes[k], 1}}
		if p.stencils != nil {
			taps = p.stencils[k]
		}
		for _, t := range taps {
			dInputs[p.input][t.at] += slope * t.weight
		}
	}
	return scale * (distance - 1)
}
