package gp

import (
	"slices"

	"fnmflow/internal/compute/dense"
)

// The ANOVA kernel is a product over the coordinates, each with its own length and share w:
//
//	k = Π_c (1 − w_c + w_c·e_c),   where e_c = exp(−(z_c − z′_c)²/2).
//
// Multiplied out, it has a term for each set of coordinates that act together. Small shares leave a sum of functions of
// one coordinate each, which few rows can settle, and shares of 1 leave the squared exponential.

// decays returns e between z and each point of b, [coordinate][point], in the memory of scratch.
func decays(scratch, z []float64, b cloud) []float64 {
	points := b.rows.Rows
	for c, own := range z {
		e := scratch[c*points:][:points]
		for j, other := range b.columns.Row(c)[:points] {
			e[j] = -0.5 * (own - other) * (own - other)
		}
	}
	dense.Exp(scratch[:len(z)*points])
	return scratch[:len(z)*points]
}

// multiplyFactors multiplies each element of dst by the kernel, given the decays.
func (k Kernel) multiplyFactors(dst, decays []float64) {
	for c, w := range k.Shares {
		for j, e := range decays[c*len(dst):][:len(dst)] {
			dst[j] *= 1 - w + w*e
		}
	}
}

func (k Kernel) anovaBetween(dst dense.Matrix, a, b cloud, scratch []float64) {
	for i := range dst.Rows {
		row := dst.Row(i)
		for j := range row {
			row[j] = 1
		}
		k.multiplyFactors(row, decays(scratch, a.rows.Row(i), b))
	}
}

// anovaSlopes adds the gradient of Σ_j h_j·k(z, b_j) in z to dz. It overwrites h.
func (k Kernel) anovaSlopes(dz, h, z []float64, b cloud, scratch []float64) {
	all := decays(scratch, z, b)
	k.multiplyFactors(h, all)
	for c, w := range k.Shares {
		others := b.columns.Row(c)[:len(h)]
		for j, e := range all[c*len(h):][:len(h)] {
			dz[c] += h[j] * w * e / (1 - w + w*e) * (others[j] - z[c])
		}
	}
}

// anovaGradient returns that of Σ_{j<i} W_ij·k_ij in each point of z, and adds that in the log odds of the shares to
// dShares. It overwrites w.
func (k Kernel) anovaGradient(dShares []float64, w dense.Matrix, z cloud) dense.Matrix {
	dz, scratch := dense.New(len(k.Shares), w.Rows), k.newScratch(w.Rows)
	for i := 1; i < w.Rows; i++ {
		h, all := w.Row(i)[:i], decays(scratch, z.rows.Row(i), z.part(0, i))
		k.multiplyFactors(h, all)
		for c, share := range k.Shares {
			var dOwn, dShare float64
			own, others, dOthers := z.rows.At(i, c), z.columns.Row(c)[:i], dz.Row(c)[:i]
			for j, e := range all[c*i:][:i] {
				rest := h[j] / (1 - share + share*e)
				pull := rest * share * e * (others[j] - own)
				dOwn += pull
				dOthers[j] -= pull
				dShare += rest * (e - 1)
			}
			dz.Row(c)[i] += dOwn
			dShares[c] += share * (1 - share) * dShare
		}
	}
	return dz.T()
}

// sharesFit reports whether the kernel has the shares that its family needs.
func (k Kernel) sharesFit() bool {
	if k.Family != ANOVA {
		return k.Shares == nil
	}
	isUnfit := func(w float64) bool { return !(w >= 0 && w <= 1) }
	return len(k.Shares) == len(k.Lengths) && !slices.ContainsFunc(k.Shares, isUnfit)
}
