package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/graph"
)

// describeRows sets the Typical values of the member's inputs among the given ports, and which of them are Whole.
func (c *Chain) describeRows(given []graph.Port) {
	rows := c.Vectors()
	central := centralRow(rows)
	for input := range c.Inputs {
		p := &given[c.Reads[input]]
		p.Typical, p.Whole = make([]float64, p.Size()), make([]bool, p.Size())
		for at, least := range p.Least {
			if central == nil || central[input] == nil {
				p.Typical[at] = middleOf(p, at)
				continue
			}
			rounding := 1e-6 * (p.Greatest[at] - least) // the rows have single precision
			hasFraction := func(row [][]float64) bool { return math.Abs(math.Remainder(row[input][at], 1)) > rounding }
			p.Typical[at] = min(max(central[input][at], least), p.Greatest[at])
			p.Whole[at] = rounding > 0 && rounding < 0.01 && !slices.ContainsFunc(rows, hasFraction)
			if p.Whole[at] {
				p.Typical[at] = math.Round(p.Typical[at])
			}
		}
	}
}

// middleOf returns that of a value's range. A choice takes its first value.
func middleOf(p *graph.Port, at int) float64 {
	choice, isChoice := p.OneHotAt(at)
	switch {
	case !isChoice:
		return p.Least[at]/2 + p.Greatest[at]/2
	case at == choice.First:
		return 1
	}
	return 0
}

// centralRow returns the row that lies the fewest standard deviations from their mean, or nil if there is none.
func centralRow(rows [][][]float64) [][]float64 {
	if len(rows) == 0 {
		return nil
	}
	squares, column := make([]float64, len(rows)), make([]float64, len(rows))
	for input, values := range rows[0] {
		for at := range values {
			for r, row := range rows {
				column[r] = row[input][at]
			}
			mean, variance := stat.MeanVariance(column, nil)
			for r := 0; variance > 0 && r < len(rows); r++ {
				squares[r] += (column[r] - mean) * (column[r] - mean) / variance
			}
		}
	}
	return rows[floats.MinIdx(squares)]
}
