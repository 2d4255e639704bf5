package propagation

import (
	"cmp"
	"context"
	"math"

	"fnmflow/quantity"
)

// A and B are independent points, and AB is A with one group's coordinates from B. With a, b and ab their values, the
// indices of that group are (Saltelli et al. 2010, and Jansen)
//
//	first = E[b·(ab − a)]/V        total = E[(ab − a)²]/2V
//
// where V is the variance of a and b together, and b is centred. Each group and value has these sums:
const (
	sumCount   = iota // of the points where all three values exist
	sumValues         // a + b
	sumSquares        // a² + b²
	sumFirst          // b·(ab − a)
	sumChanges        // ab − a
	sumTotal          // (ab − a)²
	sobolSums
)

// sampleIndices returns the sums, [groups][values][sobolSums].
func (s *study) sampleIndices(ctx context.Context, scalings []scaling, nets int) (jackknife, error) {
	dim, values := s.Space.Dim(), len(s.chosen)
	points := designOf(nets, s.Seed, forIndices, 2*dim, s.SobolPoints)
	sumsPerBlock := len(s.groups) * values * sobolSums
	sums, err := s.sweep(ctx, points, sumsPerBlock, func(ctx context.Context, w *worker, block block) error {
		rows, toParameters := block.rows, w.parameters
		a, b, mixed := resize(&w.a, rows*dim), resize(&w.b, rows*dim), resize(&w.mixed, rows*dim)
		for i := range a { // A and B take turns, as the leading coordinates of a net are its most even
			a[i], b[i] = block.u[2*i], block.u[2*i+1]
		}
		if s.Space.Smooth && s.Space.Copula == nil { // each parameter can be exchanged in its own coordinate
			copy(a, w.parameters(a))
			copy(b, w.parameters(b))
			toParameters = func(x []float64) []float64 { return x }
		}
		ya, yb, yMixed := resize(&w.ya, values*rows), resize(&w.yb, values*rows), resize(&w.yMixed, values*rows)
		if err := w.evaluate(ctx, ya, toParameters(a)); err != nil {
			return err
		}
		if err := w.evaluate(ctx, yb, toParameters(b)); err != nil {
			return err
		}
		copy(mixed, a)
		for g, group := range s.groups {
			copyCoordinates(mixed, b, dim, group.Coordinates)
			var err error
			yTotal := yMixed
			if e := s.exchanges[g]; e.first == nil {
				err = w.evaluate(ctx, yMixed, toParameters(mixed))
			} else {
				yTotal = resize(&w.yTotal, values*rows)
				err = cmp.Or(w.evaluateExchanged(ctx, yMixed, e.first), w.evaluateExchanged(ctx, yTotal, e.total))
			}
			if err != nil {
				return err
			}
			copyCoordinates(mixed, a, dim, group.Coordinates)
			for v, f := range scalings {
				first, end := v*rows, (v+1)*rows
				sums := block.sums[(g*values+v)*sobolSums:]
				f.sumChanges(sums, ya[first:end], yb[first:end], yMixed[first:end], yTotal[first:end])
			}
		}
		return nil
	})
	return newJackknife(sums, s.confidence), err
}

func copyCoordinates(dst, src []float64, dim int, coordinates []int) {
	for row := 0; row < len(dst); row += dim {
		for _, j := range coordinates {
			dst[row+j] = src[row+j]
		}
	}
}

func (s scaling) sumChanges(sums, ya, yb, yMixed, yTotal []float64) {
	var count, values, squares, first, changes, total float64
	scale := 1 / s.unit
	for i := range ya {
		a, b := (ya[i]-s.centre)*scale, (yb[i]-s.centre)*scale
		change, ownChange := (yMixed[i]-ya[i])*scale, (yTotal[i]-ya[i])*scale
		if product := b * change; !math.IsNaN(product + ownChange) {
			count++
			values += a + b
			squares += a*a + b*b
			first += product
			changes += change
			total += ownChange * ownChange
		}
	}
	copy(sums, []float64{
		sumCount: count, sumValues: values, sumSquares: squares, sumFirst: first, sumChanges: changes, sumTotal: total,
	})
}

// indicesOf returns a group's indices, which are NaN if the values at A and B do not vary.
func indicesOf(s []float64) (first, total float64) {
	n := s[sumCount]
	mean, square := s[sumValues]/(2*n), s[sumSquares]/(2*n)
	variance := square - mean*mean
	if !(variance > quantity.Rounding*square) {
		return math.NaN(), math.NaN()
	}
	return (s[sumFirst] - mean*s[sumChanges]) / (n * variance), s[sumTotal] / (2 * n * variance)
}

// outlying returns the share of the variance of value v that lies in the given outermost share of the prior.
// Only what is beyond three standard deviations counts, as the jackknife sees enough of the rest.
func (d distribution) outlying(v int, share float64) (variance float64) {
	mean, std, _, _ := d.moments(v, 0)
	distance := func(b bin) float64 { return math.Abs((b.low+b.high)/2-mean.Value) / std.Value }
	r := d.histograms[v].ranking()
	count := r.count()
	for len(r) > 0 && share > 0 {
		b := r[0]
		if last := r[len(r)-1]; distance(last) > distance(b) {
			b, r = last, r[:len(r)-1]
		} else {
			r = r[1:]
		}
		taken := min(share, (b.through-b.before)/count)
		variance += taken * max(distance(b)*distance(b)-3*3, 0)
		share -= taken
	}
	return variance
}

// describeIndices adds the rows of the indices of value v. A sample can miss a rare region altogether, so the intervals
// are widened: the variance in such a region may belong to any group. It counts twice, as few points estimate it.
func (s *study) describeIndices(j jackknife, d distribution, v int) {
	if len(s.groups) == 0 {
		return
	}
	missable := -math.Log(s.confidence.tail()) / float64(2*s.SobolPoints) // the share of the prior
	unseen := 2 * d.outlying(v, missable)
	determined := true
	far := 1 - math.Exp(-d.leeway(v, s.far.unknown, logVariance)) // of the variance
	for k, statistic := range []string{SobolFirst, SobolTotal} {
		for g, group := range s.groups {
			at := (g*len(s.chosen) + v) * sobolSums
			e := j.estimate(at, at+sobolSums, func(sums []float64) float64 {
				first, total := indicesOf(sums)
				return [...]float64{first, total}[k]
			}).asShare()
			e.Low, e.High = e.Low*(1-unseen), e.High+unseen*(1-e.High)
			e.Low, e.High = e.Low*(1-far), e.High+far*(1-e.High)
			row := Row{s.nameOf(v), statistic, group.Name, math.NaN(), e, int(j.total[at+sumCount]), ""}
			switch {
			case d.isConstant(v):
				row.Estimate, row.Note = undefined, NoteConstant
			case unseen >= 1 || math.IsNaN(e.Value):
				row.Estimate, row.Note = Estimate{math.NaN(), 0, 1}, NoteFewPairs
				determined = false
			case row.Samples < s.SobolPoints:
				row.Note = NoteFailures
			case s.exchanges[g].first != nil:
				row.Note = NoteCorrelated
			}
			s.Rows = append(s.Rows, row)
		}
	}
	if !determined {
		s.undetermined = append(s.undetermined, s.nameOf(v))
	}
}
