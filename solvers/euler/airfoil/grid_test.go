package airfoil

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"
)

var paperSize = Size{Side: 60, Wake: 50, Outward: 50}

// corner returns one of the 128 corners of the prior's box.
func corner(bits int) []float64 {
	d := make([]float64, Controls)
	for k := range d {
		d[k] = 0.1*float64(bits>>k&1) - 0.05
	}
	return d
}

func morphedGrid(t *testing.T, d []float64, size Size) Grid {
	t.Helper()
	g, err := NewGrid(Shape(NACA0012).Morph(d), size)
	if err != nil {
		t.Fatalf("controls %v: %v", d, err)
	}
	return g
}

func TestGridsAreSoundAtEveryCornerOfThePrior(t *testing.T) {
	var skew, growth float64
	for bits := range 1 << Controls {
		g := morphedGrid(t, corner(bits), paperSize)
		for i := range g.Wake + 1 {
			if g.At(i, 0) != g.At(g.Around()-i, 0) || imag(g.At(i, 0)) != imag(g.At(0, 0)) {
				t.Fatalf("corner %d: the wake is open or not level at point %d", bits, i)
			}
		}
		for i := 1; i < g.Around(); i++ {
			if distance := cmplx.Abs(g.At(i, g.Outward)); !(distance >= farField-1) {
				t.Fatalf("corner %d: the far field is %g away", bits, distance)
			}
			for j := 1; j < g.Outward; j++ {
				back, on := g.At(i, j)-g.At(i-1, j), g.At(i+1, j)-g.At(i, j)
				in, out := g.At(i, j)-g.At(i, j-1), g.At(i, j+1)-g.At(i, j)
				skew = max(skew, math.Abs(cmplx.Phase((back+on)/(in+out))*180/math.Pi-90))
				growth = max(growth, cmplx.Abs(on/back), cmplx.Abs(back/on), cmplx.Abs(out/in))
			}
		}
	}
	t.Logf("lines cross up to %.0f degrees from square, and steps grow by up to %.2f", skew, growth)
	if !(skew <= 30) || !(growth <= 1.6) {
		t.Error("want at most 30 degrees and 1.6")
	}
}

// A second difference of size h² means that no point jumps or kinks on the way across the box.
func TestGridIsSmoothInTheControls(t *testing.T) {
	const steps = 40
	var grids []Grid
	for k := range steps + 1 {
		d := corner(0b0101101)
		for m := range d {
			d[m] *= 2*float64(k)/steps - 1
		}
		grids = append(grids, morphedGrid(t, d, paperSize))
	}
	for k := 1; k < steps; k++ {
		for p, z := range grids[k].Points {
			bend := cmplx.Abs(grids[k-1].Points[p]-2*z+grids[k+1].Points[p]) / (1 + cmplx.Abs(z))
			if !(bend <= 0.2/(steps*steps)) {
				t.Fatalf("point %d bends by %g at step %d", p, bend, k)
			}
		}
	}
}

func TestCoarseCellsHoldTheirChildren(t *testing.T) {
	g := morphedGrid(t, corner(5), Size{Side: 19, Wake: 22, Outward: 17})
	coarse, parents := g.Coarsen()
	if coarse.Size != (Size{10, 11, 9}) || len(coarse.Points) != 43*10 || len(parents) != g.Cells() {
		t.Fatalf("%v has %d points, and there are %d parents", coarse.Size, len(coarse.Points), len(parents))
	}
	corners := func(g Grid, c int) []complex128 {
		i, j := c/g.Outward, c%g.Outward
		return []complex128{g.At(i, j), g.At(i+1, j), g.At(i, j+1), g.At(i+1, j+1)}
	}
	for c, parent := range parents {
		shared := false
		for k, z := range corners(coarse, parent) {
			shared = shared || z == corners(g, c)[k]
		}
		if !shared {
			t.Fatalf("cell %d shares no corner with its parent %d", c, parent)
		}
	}
}

func TestImpossibleShapesHaveNoGrid(t *testing.T) {
	for want, d := range map[string][]float64{
		"the upper side is not above the lower": {0.3, 0, 0, 0, 0, 0, 0},
		"the grid folds":                        {2, -2, 0, 0, -2, 2, 0},
	} {
		if _, err := NewGrid(Shape(NACA0012).Morph(d), paperSize); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("controls %v give %v, want %q", d, err, want)
		}
	}
}
