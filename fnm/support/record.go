package support

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/graph"
)

// Record returns the Fraction of [Support.Excess] as a graph, for a sample on the model's grids. It is NaN if the
// sample is not finite.
func (s *Support) Record(inputs []*graph.Node) *graph.Node {
	x := s.recordFeatures(inputs)
	var logarithmic []int
	for j, i := range s.intervals {
		if i.logarithmic {
			logarithmic = append(logarithmic, j)
		}
	}
	warped := x.Replace(logarithmic, func(x *graph.Node) *graph.Node {
		return x.Max(graph.Number(math.SmallestNonzeroFloat64)).Apply(graph.Log)
	})
	fraction := worst(s.recordRanges(x, warped))
	orElse := func(distances ...*graph.Node) {
		if distances != nil {
			fraction = fraction.Plus(worst(graph.Concat(distances...)).Unless(fraction))
		}
	}
	if s.gaps != nil {
		orElse(s.recordGaps(x, warped))
	}
	if s.values > 0 {
		var u *graph.Node
		if s.origins != nil {
			u = warped.Slice(0, s.values).Minus(graph.Row(s.origins)).Times(graph.Row(s.scales))
		}
		orElse(s.recordSlabs(x.Slice(0, s.values), u)...)
		if s.solved.points != nil {
			orElse(s.recordIsolation(u))
		}
	}
	orElse(s.recordShapes(inputs)...)
	orElse(s.recordRoughnesses(inputs)...)
	return fraction.Plus(x.Scaled(0).Sum())
}

// worst returns the largest of some distances, or 0.
func worst(distances *graph.Node) *graph.Node {
	return distances.Reduce(graph.Largest, 1, 1).Max(graph.Number(0))
}

// rowOf returns the constant with a value for each of n things.
func rowOf(n int, value func(i int) float64) *graph.Node {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return graph.Row(values)
}

func (l *layout) recordFeatures(inputs []*graph.Node) *graph.Node {
	var values, summaries []*graph.Node
	for i, channels := range l.channels {
		x := inputs[i]
		if channels == 0 {
			values = append(values, x)
			continue
		}
		mean := x.Reduce(graph.Sum, 1, channels).Over(graph.Number(float64(x.Points)))
		least := x.Scaled(-1).Reduce(graph.Largest, 1, channels).Scaled(-1)
		order := make([]int, perChannel*channels)
		for j := range order {
			order[j] = j%perChannel*channels + j/perChannel
		}
		summaries = append(summaries, graph.Concat(mean, least, x.Reduce(graph.Largest, 1, channels)).Pick(order...))
	}
	return graph.Concat(append(values, summaries...)...)
}

// recordRanges is outsideRange, for each feature.
func (s *Support) recordRanges(x, warped *graph.Node) *graph.Node {
	least := rowOf(s.size, func(j int) float64 { return s.intervals[j].warp(s.intervals[j].least) })
	greatest := rowOf(s.size, func(j int) float64 { return s.intervals[j].warp(s.intervals[j].greatest) })
	distance := least.Minus(warped).Max(warped.Minus(greatest))
	beyond := graph.Row(s.lows).Minus(x).Max(x.Minus(graph.Row(s.highs)))
	return distance.Over(rowOf(s.size, s.unit)).Where(distance).Where(beyond)
}

// recordGaps is betweenLevels, for each gap.
func (s *Support) recordGaps(x, warped *graph.Node) *graph.Node {
	var features []int
	var lows, highs, belows, aboves, lengths []float64
	for _, g := range s.gaps {
		i := &s.intervals[g.feature]
		features, lengths = append(features, g.feature), append(lengths, i.length())
		lows, highs = append(lows, g.low), append(highs, g.high)
		belows, aboves = append(belows, i.warp(g.below)), append(aboves, i.warp(g.above))
	}
	x, warped = x.Pick(features...), warped.Pick(features...)
	distance := warped.Minus(graph.Row(belows)).Min(graph.Row(aboves).Minus(warped))
	return distance.Over(graph.Row(lengths)).Where(x.Minus(graph.Row(lows))).Where(graph.Row(highs).Minus(x))
}

// recordSlabs is outsideSlab, for each slab. x holds the vector values, and u their places.
func (s *Support) recordSlabs(x, u *graph.Node) (distances []*graph.Node) {
	for _, b := range s.slabs {
		linear := graph.Row(b.weights[:s.values])
		terms := x.Times(linear)
		if s.isCurved(b.weights) {
			terms = u.Dot(graph.Array(b.weights[s.values:], s.values)).Plus(linear).Times(u)
		}
		along := terms.Sum()
		distance := graph.Number(b.low).Minus(along).Max(along.Minus(graph.Number(b.high)))
		distances = append(distances, distance.Where(distance.Minus(graph.Number(b.slack))))
	}
	return distances
}

// recordIsolation is isolated, for the place u.
func (s *Support) recordIsolation(u *graph.Node) *graph.Node {
	clamped := u.Max(graph.Number(0)).Min(graph.Number(1))
	radius, distance := graph.Number(s.radius), s.solved.recordDistance(u)
	far := s.solved.recordDistance(clamped).Minus(radius)
	if len(s.failed.points) > 0 {
		far = far.Max(distance.Min(radius).Minus(s.failed.recordDistance(u)))
	}
	return distance.Where(far)
}

// recordDistance returns that from u to the nearest point p, by |u − p|² = |u|² − (2u·p − |p|²).
func (t *tree) recordDistance(u *graph.Node) *graph.Node {
	n := len(t.points)
	doubled := rowOf(u.Channels*n, func(at int) float64 { return 2 * t.points[at%n][at/n] })
	squares := rowOf(n, func(r int) float64 { return floats.Dot(t.points[r], t.points[r]) })
	nearest := u.Dot(graph.Array(doubled.Values, n)).Minus(squares).Reduce(graph.Largest, 1, 1)
	return u.Times(u).Sum().Minus(nearest).Max(graph.Number(0)).Apply(graph.Sqrt)
}

// recordShapes is otherShape, for each shape.
func (s *Support) recordShapes(inputs []*graph.Node) (distances []*graph.Node) {
	norm := func(x *graph.Node) *graph.Node { return x.Times(x).Sum().Apply(graph.Sqrt) }
	for i := range s.shapes {
		p := &s.shapes[i]
		n := len(p.probes)
		transposed := make([]float64, n*n)
		for k := range n {
			for j := range k + 1 {
				transposed[j*n+k] = p.whitening[entry(k, j)]
			}
		}
		deviations := inputs[p.input].Take(p.probes, n).Minus(graph.Row(p.mean))
		distance := norm(deviations.Dot(graph.Array(transposed, n)))
		size := norm(deviations.Over(graph.Row(s.probeRanges(p)))).Scaled(1 / math.Sqrt(float64(n)))
		beyond := distance.Minus(graph.Number(1))
		distances = append(distances, beyond.Over(distance).Times(size).Where(beyond))
	}
	return distances
}

// recordRoughnesses is rougher, for each channel of each field.
func (s *Support) recordRoughnesses(inputs []*graph.Node) (distances []*graph.Node) {
	for i := range s.roughnesses {
		r := &s.roughnesses[i]
		at := func(positions []int32, channel int) *graph.Node {
			own := make([]int, len(positions))
			for k, position := range positions {
				own[k] = int(position) + channel
			}
			return inputs[r.input].Take(own, len(own))
		}
		for c := 0; inputs[r.input].Size() == r.size && c < len(r.greatest); c++ {
			length := s.channelRange(r.input, c)
			variation := at(r.to, c).Minus(at(r.from, c)).Abs().Sum().Scaled(r.refinement / float64(len(r.from)))
			distances = append(distances, variation.Minus(graph.Number(r.limit(c, length))).Over(graph.Number(length)))
		}
	}
	return distances
}
