package gp

import (
	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/graph"
	"fnmflow/internal/compute/dense"
)

// Record implements [model.Fitted].
func (m *regression) Record(numbers []*graph.Node) (results []*graph.Node, ok bool) {
	r := m.process.newRecording(numbers)
	for i, y := range r.byOutput(r.coordinates) {
		results = append(results, m.process.outputs[i].recordSample(y, m.Outputs[i].Channels()))
	}
	return results, true
}

// RecordDeviations implements [model.DeviationRecorder]. It follows deviationBlock.
func (m *regression) RecordDeviations(numbers []*graph.Node) (results, deviations []*graph.Node) {
	if !m.process.HasVariance() {
		results, _ = m.Record(numbers)
		return results, nil
	}
	m.process.posterior.once.Do(m.process.preparePosterior)
	r := m.process.newRecording(numbers)
	var variances []*graph.Node
	for group := range r.Groups {
		variances = append(variances, r.variance(group))
	}
	coordinates := r.byOutput(r.coordinates)
	for i, variance := range r.byOutput(variances) {
		f, channels := r.outputs[i], m.Outputs[i].Channels()
		results = append(results, f.recordSample(coordinates[i], channels))
		if f.basis != nil {
			f.mean, f.basis = make([]float64, f.size), floats.MulTo(make([]float64, len(f.basis)), f.basis, f.basis)
		}
		floor := graph.Number(leastDeviation * leastDeviation)
		deviations = append(deviations, f.recordSample(variance, channels).Plus(floor).Apply(graph.Sqrt))
	}
	return results, deviations
}

// triangular returns the function that multiplies by an upper triangular matrix, a band of its columns at a time.
func triangular(m dense.Matrix) func(x *graph.Node) *graph.Node {
	const width = 128
	var bands []*graph.Node
	for lo := 0; lo < m.Rows; lo += width {
		hi := min(lo+width, m.Rows)
		bands = append(bands, constantOf(m.RowRange(0, hi).ColumnRange(lo, hi)))
	}
	return func(x *graph.Node) *graph.Node {
		var parts []*graph.Node
		for _, band := range bands {
			parts = append(parts, weigh(x.Slice(0, band.Points), band))
		}
		return graph.Concat(parts...)
	}
}

// variance is posteriorVariance and restoreVariance. A product with the inverse factor rounds worse than substitution,
// which shows beside a small nugget. One step of iterative refinement then makes up for it.
func (r *recording) variance(group int) *graph.Node {
	const smallNugget = 1e-9
	g, known := r.Groups[group], min(r.Rows, mostVarianceRows)
	factor, inverse := r.posterior.factors[group].Factors()
	k, whiten := r.correlations[group].Slice(0, known), triangular(inverse)
	whitened := whiten(k)
	if g.nugget(known) < smallNugget {
		whitened = whitened.Plus(whiten(k.Minus(triangular(factor)(whitened))))
	}
	unexplained := graph.Number(1).Minus(whitened.Times(whitened).Sum())
	variance := unexplained.Max(graph.Number(0)).Plus(graph.Number(g.nugget(known))).Times(graph.Row(g.Variances))
	folds := r.posterior.folds[group]
	for _, f := range folds {
		gap := weigh(r.correlate(f.Kernel), constantOf(f.weights)).Minus(r.centred[group])
		variance = variance.Plus(gap.Times(gap).Scaled(1 - 1/float64(len(folds))))
	}
	if g.Floor != nil {
		slope := r.coordinates[group].Minus(graph.Number(*g.Floor))
		variance = variance.Times(slope).Times(slope)
	}
	return variance
}

// A recording is a prediction as nodes of one point each. Where there would be no values, a node is nil.
type recording struct {
	*Process
	x, columns *graph.Node // the coordinates of the inputs, and the process's points as a constant [coordinate][Rows]
	// correlations, centred and coordinates have one for each group: k, kᵀ·weights, and what restore makes of that.
	correlations, centred, coordinates []*graph.Node
}

func (p *Process) newRecording(numbers []*graph.Node) *recording {
	r := &recording{Process: p}
	var parts []*graph.Node
	for i, f := range p.inputs {
		if f.rank > 0 {
			parts = append(parts, f.recordCoordinates(numbers[i]))
		}
	}
	if parts != nil {
		r.x = graph.Concat(parts...)
		r.columns = constantOf(dense.Over(p.points, p.Rows, r.x.Channels).T())
	}
	for i, g := range p.Groups {
		k := r.correlate(g.Kernel)
		centred := weigh(k, graph.Array(p.weights[i], g.Size))
		y := centred.Plus(graph.Row(p.means[i]))
		if g.Floor != nil {
			y = y.Apply(graph.Exp).Plus(graph.Number(*g.Floor))
		}
		r.correlations = append(r.correlations, k)
		r.centred = append(r.centred, centred)
		r.coordinates = append(r.coordinates, y)
	}
	return r
}

func constantOf(m dense.Matrix) *graph.Node { return graph.Array(m.Clone().Flat(), m.Columns) }

// weigh returns kᵀ·weights. The weights of an exact fit are many times its values.
func weigh(k, weights *graph.Node) *graph.Node {
	sum := k.Dot(weights)
	sum.Cancels = true
	return sum
}

// correlate records the correlation of x with each point p, from −r²/2 = (x/ℓ²)·p − |p/ℓ|²/2 − |x/ℓ|²/2.
func (r *recording) correlate(k Kernel) *graph.Node {
	if r.x == nil {
		return graph.Row(make([]float64, r.Rows)).Apply(graph.Exp)
	}
	x, columns, bent := r.x, r.columns, k.bent(r.Process.coordinates())
	if k.Bends != nil {
		x, columns = k.recordBend(x), constantOf(bent.T())
	}
	if k.Family == ANOVA {
		return k.recordANOVA(x, bent)
	}
	points := newCloud(r.Rows, r.x.Channels).place(r.Process.coordinates(), k)
	scaled := x.Over(graph.Row(floats.MulTo(make([]float64, len(k.Lengths)), k.Lengths, k.Lengths)))
	own := scaled.Times(x).Sum().Scaled(0.5)
	exponent := scaled.Dot(columns).Minus(graph.Row(points.halfSquares)).Minus(own)
	if k.Family == SquaredExponential {
		return exponent.Apply(graph.Exp)
	}
	const leastSquare = 1e-20 // at which the root still has a slope, and the kernel none
	t := exponent.Scaled(-10).Max(graph.Number(leastSquare)).Apply(graph.Sqrt)
	one := graph.Number(1)
	return t.Scaled(1.0 / 3).Plus(one).Times(t).Plus(one).Times(t.Scaled(-1).Apply(graph.Exp))
}

// recordANOVA is anovaBetween.
func (k Kernel) recordANOVA(x *graph.Node, points dense.Matrix) *graph.Node {
	product := graph.Number(1)
	for c, w := range k.Shares {
		gaps := graph.Row(points.ColumnRange(c, c+1).Flat()).Minus(x.Slice(c, c+1))
		decays := gaps.Times(gaps).Scaled(-0.5 / (k.Lengths[c] * k.Lengths[c])).Apply(graph.Exp)
		product = decays.Scaled(w).Plus(graph.Number(1 - w)).Times(product)
	}
	return product
}

// byOutput joins the nodes of the groups, and cuts them into those of the outputs.
func (r *recording) byOutput(groups []*graph.Node) []*graph.Node {
	parts, first := make([]*graph.Node, len(r.OutputRanks)), 0
	for i, rank := range r.OutputRanks {
		if rank > 0 {
			parts[i] = graph.Concat(groups...).Slice(first, first+rank)
		}
		first += rank
	}
	return parts
}

// byPoint returns the rows of a frame's array, which follow the numbers [channels][points], as a sample has them.
func (f frame) byPoint(array []float64, channels int) dense.Matrix {
	width, points := len(array)/f.size, f.size/channels
	rows := dense.New(f.size, width)
	for i := range f.size {
		copy(rows.Row(i), array[(i%channels*points+i/channels)*width:])
	}
	return rows
}

// recordCoordinates is project.
func (f frame) recordCoordinates(sample *graph.Node) *graph.Node {
	values := sample.Reshape(f.size)
	if f.basis == nil {
		return values
	}
	mean, basis := f.byPoint(f.mean, sample.Channels), f.byPoint(f.basis, sample.Channels)
	return values.Minus(constantOf(mean.T())).Dot(constantOf(basis))
}

// recordSample is expand.
func (f frame) recordSample(coordinates *graph.Node, channels int) *graph.Node {
	if f.basis == nil {
		return coordinates
	}
	values := constantOf(f.byPoint(f.mean, channels).T())
	if f.rank > 0 {
		values = coordinates.Dot(constantOf(f.byPoint(f.basis, channels).T())).Plus(values)
	}
	return values.Reshape(channels)
}
