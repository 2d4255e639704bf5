package optimization

import (
	"context"
	"math"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A Range holds the bounds that a search kept each value of a column to.
type Range struct {
	Column string    `json:"column"`
	Low    []float64 `json:"low"`
	High   []float64 `json:"high"`
}

// Ranges returns those of the region's columns, constant ones included. Voronoi sites have none.
func (r *Region) Ranges() (ranges []Range) {
	dim := r.space.Dim()
	corner := func(v float64) ([]quantity.Quantity, [][]float64) {
		x := make([]float64, dim)
		r.parameters(x, make([]float64, dim), slices.Repeat([]float64{v}, dim))
		return r.space.Columns(x)
	}
	columns, low := corner(0)
	_, high := corner(1)
	for j, p := range r.priors {
		column, first := r.space.Place(j)
		c := slices.Index(quantity.Names(columns), column)
		for i, choice := range p.Values.All {
			low[c][first+i], high[c][first+i] = 0, min(math.Ceil(choice.Value), 1)
		}
	}
	for c, q := range columns {
		hasSites := func(p quantity.Prior) bool { return p.Column == q.Name && p.Kind == quantity.Voronoi }
		if !slices.ContainsFunc(r.priors, hasSites) {
			ranges = append(ranges, Range{q.Name, low[c], high[c]})
		}
	}
	return ranges
}

// holds reports whether values lie in the range, or did before they were stored in single precision.
func (r Range) holds(values []float64) bool {
	for j, v := range values {
		if slack := quantity.SingleRounding * math.Abs(v); v < r.Low[j]-slack || v > r.High[j]+slack {
			return false
		}
	}
	return true
}

// Admits reports whether x lies within the bounds of the priors that have any, and makes no choice that they rule out.
func (r *Region) Admits(x []float64) bool {
	for j, p := range r.priors {
		if p.IsBounded() && !(Range{Low: []float64{p.Low}, High: []float64{p.High}}).holds(x[j:][:1]) {
			return false
		}
		for i, choice := range p.Values.All {
			if float64(i) == x[j] && choice.Value == 0 {
				return false
			}
		}
	}
	return true
}

// markInside sets inside for the rows of a data set that the round's search could have found. A column that the data
// has in another form is passed over.
func (r Round) markInside(ctx context.Context, inside []bool, data *artifacts.Dataset) error {
	data, err := r.arranged(data)
	if err != nil {
		return err
	}
	var ranges []Range
	var names []string
	for _, own := range r.Ranges {
		found, err := data.Quantities(own.Column)
		if err == nil && found[0].Size() == min(len(own.Low), len(own.High)) {
			ranges = append(ranges, own)
			names = append(names, own.Column)
		}
	}
	return data.Scan(names, nil, func(b *artifacts.Batch) error {
		for i, row := range b.Rows {
			c := 0
			for c < len(ranges) && ranges[c].holds(b.Sample(c, i)) {
				c++
			}
			inside[row] = inside[row] || c == len(ranges)
		}
		return ctx.Err()
	})
}
