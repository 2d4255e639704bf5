package pilot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/gp"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/units"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A run that stands out may be a true peak, so standing out is not enough to be a slip. Moving the decimal point of
// one value must leave less than a part in clearly of its error, and the other runs must have as little.
const clearly = 8

// FindSlips returns, by their numbers, the rows that a slipped decimal point explains, and says which value it is.
// The suspects stand out as far, without that explanation. It judges the values of vectors on the scales that the units
// have, a pilot's worth of rows at a time.
func FindSlips(ctx context.Context, u *units.Units, rows trainset.Draw) (slips, suspects map[int32]string, err error) {
	const mostFits, leastJudged = 100, 10
	columns, inputs, outputs := u.Columns(), units.Quantities(u.Inputs), units.Quantities(u.Outputs)
	slips, suspects = map[int32]string{}, map[int32]string{}
	fits := 0
	for _, numbers := range rows.Parts(rowsFor(inputs, outputs)) {
		if fits >= mostFits || len(numbers) < leastJudged {
			break
		}
		p := New(inputs, outputs)
		if err := p.read(ctx, rows.Only(numbers)); err != nil {
			return nil, nil, err
		}
		for _, c := range slices.Concat(p.Inputs, p.Outputs) {
			for _, f := range columns[c.Column].Transforms {
				if f.Channel == c.Channel && f.IsLogarithmic() {
					c.Transform, c.Chosen = f, true
				}
			}
		}
		for _, c := range p.Outputs {
			if len(c.points) > 1 || fits >= mostFits {
				continue
			}
			fits++
			residuals := p.residualsOf(ctx, c, none)
			repairs := p.slipsIn(ctx, c, residuals)
			for _, r := range repairs {
				name := columns[r.channel.Column].ChannelName(r.channel.Channel)
				slips[numbers[r.row]] = fmt.Sprintf("%s is %.6g, where %.6g would fit the other runs",
					name, r.was, r.value)
			}
			if len(repairs) > 0 {
				continue
			}
			if row := p.outlierIn(ctx, c, residuals); row != none {
				suspects[numbers[row]] = fmt.Sprintf("%s is %.6g, where the other runs suggest about %.3g",
					columns[c.Column].ChannelName(c.Channel), c.values[row], c.physical(c.seen()[row]-residuals[row]))
			}
		}
	}
	maps.DeleteFunc(suspects, func(number int32, _ string) bool { return slips[number] != "" })
	return slips, suspects, ctx.Err()
}

const none = -1

func rootMeanSquare(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

// worstRows returns the few with the largest residuals, as a wrong row spoils its neighbours' too.
func worstRows(residuals []float64) []int {
	const few = 3
	return lists.Order(residuals, func(a, b float64) int { return cmp.Compare(math.Abs(b), math.Abs(a)) })[:few]
}

// outlierIn returns a row whose residual is clearly larger than those that the others have without it, or none.
func (p *Pilot) outlierIn(ctx context.Context, output *Channel, residuals []float64) int {
	const promising, negligible = 2.5, 0.1 // of the spread
	best, least := none, math.Inf(1)
	for _, row := range worstRows(residuals) {
		miss := math.Abs(residuals[row])
		if miss < promising*rootMeanSquare(residuals) || miss < negligible*stat.PopStdDev(output.seen(), nil) {
			break
		}
		if others := rootMeanSquare(p.residualsOf(ctx, output, row)); miss > clearly*others && others < least {
			best, least = row, others
		}
	}
	return best
}

// A repair moves the decimal point of one value.
type repair struct {
	channel    *Channel
	row        int
	was, value float64
	// miss is the size of the row's residual before.
	miss float64
}

// slipsIn returns the repairs that an output confirms, and keeps those. It judges them together, as one slip hides
// another.
func (p *Pilot) slipsIn(ctx context.Context, output *Channel, residuals []float64) (repairs []repair) {
	const mostRounds, promising = 8, 2
	try := func(r repair) bool {
		r.was, r.miss = r.channel.values[r.row], math.Abs(residuals[r.row])
		r.channel.values[r.row] = r.value
		after := p.residualsOf(ctx, output, none)
		if !(promising*math.Abs(after[r.row]) < r.miss) {
			r.channel.values[r.row] = r.was
			return false
		}
		isSame := func(other repair) bool { return other.channel == r.channel && other.row == r.row }
		if at := slices.IndexFunc(repairs, isSame); at >= 0 {
			repairs[at].value = r.value
		} else {
			repairs = append(repairs, r)
		}
		residuals = after
		return true
	}
	for range mostRounds {
		if !slices.ContainsFunc(p.guessRepairs(output, residuals), try) {
			break
		}
	}
	seen, typical := output.seen(), rootMeanSquare(residuals)
	return slices.DeleteFunc(repairs, func(r repair) bool {
		doubt := max(math.Abs(residuals[r.row]), typical, quantity.SingleRounding*math.Abs(seen[r.row]))
		// Any value fits a prediction of zero, once its decimal point has moved far enough.
		low, high := output.physical(seen[r.row]-1.5*doubt), output.physical(seen[r.row]+1.5*doubt)
		hasDigits := r.channel != output || low*high > 0
		if r.miss > clearly*doubt && hasDigits {
			return false
		}
		r.channel.values[r.row] = r.was
		return true
	})
}

// physical undoes seen, for a channel without a trend.
func (c *Channel) physical(t float64) float64 {
	if c.Chosen {
		return c.Invert(t)
	}
	return t
}

// guessRepairs returns those that bring the worst rows' outputs to their predictions, or a stray input among the rest.
func (p *Pilot) guessRepairs(output *Channel, residuals []float64) (repairs []repair) {
	const stray = 0.2 // of the range of the others
	guess := func(c *Channel, row int, towards float64) {
		decades := math.Round(math.Log10(towards / c.values[row]))
		if quantity.IsFinite(decades) && decades != 0 {
			repairs = append(repairs, repair{channel: c, row: row, value: c.values[row] * math.Pow(10, decades)})
		}
	}
	for _, c := range p.Inputs {
		if len(c.points) > 1 {
			continue
		}
		seen := c.seen()
		sorted := slices.Sorted(slices.Values(seen))
		for range 2 { // its ends
			end, next, far := sorted[0], sorted[1], sorted[len(sorted)-1]
			if math.Abs(end-next) > stray*math.Abs(next-far) {
				guess(c, slices.Index(seen, end), c.physical((next+far)/2))
			}
			slices.Reverse(sorted)
		}
	}
	for _, row := range worstRows(residuals) {
		guess(output, row, output.physical(output.seen()[row]-residuals[row]))
	}
	return repairs
}

// residualsOf returns the leave-one-out residuals of a vector's value, as a model would see it. Without one
// of the rows, they come in another order.
func (p *Pilot) residualsOf(ctx context.Context, output *Channel, without int) []float64 {
	x, ranks := p.coordinates()
	y, spreads := p.standardised([]*Channel{output})
	if without != none {
		last := p.rows - 1
		copy(x.Row(without), x.Row(last))
		copy(y.Row(without), y.Row(last))
		x, y = x.RowRange(0, last), y.RowRange(0, last)
	}
	residuals := gp.LeaveOneOut(ctx, x, ranks, y).Flat()
	floats.Scale(spreads[0], residuals)
	return residuals
}
