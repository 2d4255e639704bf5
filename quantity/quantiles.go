package quantity

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// Quantiles is Quantile for rows that start stride values apart, made for millions of them. Normal values come from a
// table, and are within 1e-9 standard deviations of Quantile's.
func (p Prior) Quantiles(dst, u []float64, stride int) {
	offset, scale := p.Low, p.High-p.Low
	var table *normalTable
	switch {
	case p.Kind == LogUniform:
		offset, scale = math.Log(p.Low), math.Log(p.High)-math.Log(p.Low)
	case p.Kind == LogNormal:
		d := p.logNormal()
		offset, scale, table = d.Mu, d.Sigma, normalPieces()
	case p.Kind == Normal:
		offset, scale, table = p.Mean, p.Std, normalPieces()
	case p.isSpectral():
		offset, scale, table = 0, 1, normalPieces()
	case p.Kind != Uniform && p.Kind != MaternKL:
		for at := 0; at < len(u); at += stride {
			p.Quantile(dst[at:], u[at:])
		}
		return
	}
	logarithmic, isLogNormal := p.Kind == LogUniform, p.Kind == LogNormal
	for at := 0; at < len(u); at += stride {
		x, u := dst[at:][:p.Dim], u[at:][:p.Dim]
		switch {
		case table != nil:
			table.quantiles(x, u, offset, scale)
			for j := 0; isLogNormal && j < len(x); j++ {
				x[j] = math.Exp(x[j])
			}
		case logarithmic:
			for j, v := range u {
				x[j] = math.Exp(offset + scale*v)
			}
		default:
			for j, v := range u {
				x[j] = offset + scale*v
			}
		}
	}
}

// A normalTable cuts each octave of tail probabilities, from 2⁻⁵³ to ½, into 64 pieces, which the leading bits of the
// probability number. Each has the cubic that matches the quantile and its slope at both ends.
type normalTable [52<<6 + 1][4]float64

const pieceBits, firstPiece = 52 - 6, (1023 - 53) << 6

var normalPieces = sync.OnceValue(func() *normalTable {
	table := new(normalTable)
	for i := range uint64(len(table)) {
		from := math.Float64frombits((firstPiece + i) << pieceBits)
		to := math.Float64frombits((firstPiece + i + 1) << pieceBits)
		a, b := normalQuantile(from), normalQuantile(to)
		da, db := (to-from)/distuv.UnitNormal.Prob(a), (to-from)/distuv.UnitNormal.Prob(b)
		table[i] = [4]float64{a, da, 3*(b-a) - 2*da - db, 2*(a-b) + da + db}
	}
	return table
})

// quantiles finds the side of ½ by a mask, for a branch would be mispredicted half of the time.
func (t *normalTable) quantiles(x, u []float64, mean, std float64) {
	for j, v := range u {
		below, above := math.Float64bits(v), math.Float64bits(1-v)
		isAbove := uint64(int64(above-below) >> 63)
		tail := max(below^(below^above)&isAbove, firstPiece<<pieceBits)
		c := &t[tail>>pieceBits-firstPiece]
		s := float64(int64(tail&(1<<pieceBits-1))) / (1 << pieceBits) // the position within the piece
		signedStd := math.Float64frombits(math.Float64bits(std) ^ isAbove<<63)
		x[j] = mean + signedStd*(c[0]+s*c[1]+s*s*(c[2]+s*c[3]))
	}
}
