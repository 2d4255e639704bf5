package pilot

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/gp"
	"fnmflow/fnm/transform"
	"fnmflow/internal/compute/dense"
)

// Limits that bound the time: more channels than mostGroups are tried in groups, and the pilot reads no more than
// mostCoordinates of the inputs' values.
const mostGroups, mostCoordinates = 8, 128

func grouped(channels []*Channel) [][]*Channel {
	return slices.Collect(slices.Chunk(channels, max(1, (len(channels)+mostGroups-1)/mostGroups)))
}

// withCandidates returns the channels whose transform is open to choice. A logarithm of an input comes from its prior.
func withCandidates(channels []*Channel, settled string) []*Channel {
	return slices.DeleteFunc(slices.Clone(channels), func(c *Channel) bool { return c.Kind == "" || c.Kind == settled })
}

// Choose settles which candidates are Chosen, for the outputs and the inputs in turn, until no change predicts clearly
// better. accuracy is the least error that the model reaches, over the spread of what it learns.
// If ctx is done, the choice means nothing.
func (p *Pilot) Choose(ctx context.Context, accuracy float64) {
	const mostRounds = 3
	p.accuracy = accuracy
	p.chooseOutputs(ctx)
	for round := 0; round < mostRounds && p.improveInputs(ctx); round++ {
		p.chooseOutputs(ctx)
	}
	p.tryPowerLaws(ctx)
	p.fitTrends(p.Outputs)
}

// improveInputs tries the other choice for each input, and reports whether it kept any.
func (p *Pilot) improveInputs(ctx context.Context) (changed bool) {
	isPower := func(c *Channel) bool { return c.isPower }
	groups := grouped(slices.DeleteFunc(withCandidates(p.Inputs, transform.Log), isPower))
	if len(groups) == 0 {
		return false
	}
	best := p.errorsOf(ctx, p.Outputs)
	for _, group := range groups {
		toggle(group)
		if tried := p.errorsOf(ctx, p.Outputs); beats(tried, best) {
			best, changed = tried, true
		} else {
			toggle(group)
		}
	}
	return changed
}

func toggle(channels []*Channel) {
	for _, c := range channels {
		c.Chosen = !c.Chosen
	}
}

func (p *Pilot) chooseOutputs(ctx context.Context) {
	channels := withCandidates(p.Outputs, "")
	for _, c := range channels {
		c.Chosen = false
	}
	plain := p.errorsOf(ctx, channels)
	toggle(channels)
	transformed := p.errorsOf(ctx, channels)
	for i, c := range channels {
		raisesRMSE := floats.Norm(transformed[i], 2) > floats.Norm(plain[i], 2)
		c.Chosen = beats(transformed[i:i+1], plain[i:i+1]) && (!c.isPower || !raisesRMSE)
	}
}

// beats compares the errors, [channel][row], of two choices. The first must have a lower geometric mean by two standard
// errors, so that each decade counts alike, and must not pay for that with a much higher arithmetic mean.
func beats(first, second [][]float64) bool {
	const worse, negligible = 1.5, 0.01
	gains := make([]float64, len(first[0]))
	for c := range first {
		if !(stat.Mean(first[c], nil) <= worse*stat.Mean(second[c], nil)+negligible) {
			return false
		}
		for row := range gains {
			gains[row] += math.Log(second[c][row] / first[c][row])
		}
	}
	gain, deviation := stat.MeanStdDev(gains, nil)
	return gain > 2*stat.StdErr(deviation, float64(len(gains)))
}

// inputsByPriority returns those that have a candidate first, so that they are among the ones read.
func (p *Pilot) inputsByPriority() []*Channel {
	plain := slices.DeleteFunc(slices.Clone(p.Inputs), func(c *Channel) bool { return c.Kind != "" })
	return append(withCandidates(p.Inputs, ""), plain...)
}

// coordinates returns the inputs that the pilot reads, and the number of values of each.
func (p *Pilot) coordinates() (x dense.Matrix, ranks []int) {
	var read []*Channel
	width := 0
	for _, c := range p.inputsByPriority() {
		width += len(c.points)
		if width <= mostCoordinates {
			read, ranks = append(read, c), append(ranks, len(c.points))
		}
	}
	x, _ = p.standardised(read)
	return x, ranks
}

// errorsOf returns the leave-one-out errors, [channel][row], of some outputs under the current choice. They are
// physical errors, over the channel's mean absolute deviation.
func (p *Pilot) errorsOf(ctx context.Context, outputs []*Channel) (errors [][]float64) {
	x, ranks := p.coordinates()
	p.fitTrends(outputs)
	for _, group := range grouped(outputs) {
		y, spreads := p.standardised(group)
		residuals, first := gp.LeaveOneOut(ctx, x, ranks, y), 0
		for i, c := range group {
			own := residuals.ColumnRange(first, first+len(c.points)).Flat()
			for k, r := range own {
				own[k] = spreads[i] * (r + math.Copysign(p.accuracy, r))
			}
			errors = append(errors, c.physicalErrors(own))
			first += len(c.points)
		}
	}
	return errors
}

// seen returns the values as a model would see them.
func (c *Channel) seen() []float64 {
	values := slices.Clone(c.values)
	for i := 0; c.Chosen && i < len(values); i++ {
		values[i] = c.Apply(values[i]) / c.trendAt(i)
	}
	return values
}

// standardised returns the channels side by side as a model would see them, each at mean 0 and spread 1, and what
// their spreads were.
func (p *Pilot) standardised(channels []*Channel) (table dense.Matrix, spreads []float64) {
	rows := make([][]float64, p.rows)
	for _, c := range channels {
		values := c.seen()
		mean, spread := stat.PopMeanStdDev(values, nil)
		if !(spread > 0) {
			spread = 1
		}
		for i, x := range values {
			rows[i/len(c.points)] = append(rows[i/len(c.points)], (x-mean)/spread)
		}
		spreads = append(spreads, spread)
	}
	return dense.Over(slices.Concat(rows...), p.rows, len(rows[0])), spreads
}

// physicalErrors returns the error of each row, given the residual of each value as a model sees it.
func (c *Channel) physicalErrors(residuals []float64) []float64 {
	errors, mean, deviation := make([]float64, len(c.values)/len(c.points)), stat.Mean(c.values, nil), 0.0
	for i, t := range c.seen() {
		x, row := c.values[i], i/len(c.points)
		prediction := t - residuals[i]
		if c.Chosen {
			prediction = c.Invert(prediction) * c.trendAt(i)
		}
		errors[row] += math.Abs(prediction - x)
		deviation += math.Abs(x-mean) / float64(len(errors))
	}
	floats.Scale(1/cmp.Or(deviation, 1), errors)
	floats.AddConst(1e-100, errors) // an exact prediction needs a logarithm too
	return errors
}
