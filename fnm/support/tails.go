package support

import (
	"cmp"
	"math"
	"slices"

	"fnmflow/internal/lists"
)

// A column describes how one number of the rows thins out towards its least and its greatest.
type column struct {
	ends   [2]tail
	length float64
}

// A tail is the outer eighth of a column, and some rows more.
type tail struct {
	row int // the outermost
	// step is that row's distance from the next, and width its distance from the tail's innermost.
	step, width float64
}

func newColumn(values []float64) (c column) {
	order := lists.Order(values, cmp.Compare)
	last := len(order) - 1
	c.length = values[order[last]] - values[order[0]]
	for end, sign := range []float64{1, -1} {
		inwards := func(k int) float64 { return sign * (values[order[min(k, last)]] - values[order[0]]) }
		c.ends[end] = tail{order[0], inwards(1), inwards(len(order)/8 + 6)}
		slices.Reverse(order)
	}
	return c
}

// tailReach returns how many widths of its tail a fresh draw may pass the rows by, in any of the columns. It is what
// nearly every row passes the others by, with a margin that is wider for few rows.
func tailReach(columns []column, rows int) float64 {
	usual := max(2, math.Log(float64(len(columns)))) // the greatest pass that short tails give
	passes := make([]float64, rows)
	for _, c := range columns {
		for _, t := range c.ends {
			if t.step == t.width && t.step > 0 { // the other rows pile up on one value
				passes[t.row] = max(passes[t.row], usual)
			} else if t.step > 0 {
				passes[t.row] = max(passes[t.row], t.step/(t.width-t.step))
			}
		}
	}
	pass := nearlyGreatest(passes)
	// One or two outliers must not blind every column. More of them are a long tail.
	pass = min(pass, max(usual, passes[max(rows-3, 0)]))
	return min(1.25+75/float64(rows), 2.5) * pass
}

// tolerances returns the distances below and above the rows that are near. They cover at least the ends of a uniform
// distribution, unless rows pile up on the end, as they do on a sweep's last level.
func (c column) tolerances(reach float64, rows int) (below, above float64) {
	const rounding, spacings = 0.005, 5
	tolerance := func(t tail) float64 {
		if t.step == 0 {
			return max(reach*t.width, rounding*c.length)
		}
		return max(reach*t.width, max(rounding, spacings/float64(rows))*c.length)
	}
	return tolerance(c.ends[0]), tolerance(c.ends[1])
}

// nearlyGreatest sorts the values, and returns the one that a share falseAlarms of them exceed.
func nearlyGreatest(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)-1-int(falseAlarms*float64(len(values)))]
}
