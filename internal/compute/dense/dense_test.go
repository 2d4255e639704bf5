package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/compute/kernel"
	"fnmflow/internal/expect"
)

func withEachSet(t *testing.T, test func(t *testing.T)) {
	defer func(selected kernel.DoubleSet) { kernels = selected }(kernels)
	for _, set := range kernel.Available() {
		kernels = set.Double()
		t.Run(set.Name, test)
	}
}

func random(rows, columns int) Matrix {
	m, rng := New(rows, columns), rand.New(rand.NewPCG(uint64(rows), uint64(columns)))
	for i := range m.data {
		m.data[i] = rng.NormFloat64()
	}
	return m
}

func toGonum(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Columns, m.Flat()) }

func positiveDefinite(n int) Matrix {
	x := random(2*n, n)
	return Product(New(n, n), x.T(), x)
}

func TestProductsMatchGonumAndStayInsideTheirView(t *testing.T) {
	withEachSet(t, func(t *testing.T) {
		for _, size := range [][3]int{{1, 1, 1}, {5, 3, 2}, {6, 32, 7}, {13, 41, 130}, {200, 67, 9}, {7, 23, 300}} {
			rows, columns, terms := size[0], size[1], size[2]
			for _, a := range []Matrix{random(rows, terms), random(terms, rows).T()} {
				whole, b := random(rows+2, columns+2), random(terms, columns)
				want := toGonum(whole)
				var product mat.Dense
				product.Mul(toGonum(a), toGonum(b))
				inside := want.Slice(1, rows+1, 1, columns+1).(*mat.Dense)
				inside.Sub(inside, &product)
				SubtractProduct(whole.RowRange(1, rows+1).ColumnRange(1, columns+1), a, b)
				if !mat.EqualApprox(toGonum(whole), want, 1e-12) {
					t.Errorf("the product of size %v differs from gonum's", size)
				}
			}
		}
	})
}

func TestCholeskyMatchesGonum(t *testing.T) {
	withEachSet(t, func(t *testing.T) {
		for _, n := range []int{1, 2, 47, 215} {
			a, b, inverse := positiveDefinite(n), random(n, 3), random(n, n)
			var reference mat.Cholesky
			var wantSolution, wantInverse mat.Dense
			if !reference.Factorize(mat.NewSymDense(n, a.Flat())) ||
				reference.SolveTo(&wantSolution, toGonum(b)) != nil || wantInverse.Inverse(toGonum(a)) != nil {
				t.Fatal("gonum finds the matrix singular")
			}
			c, ok := Factorize(t.Context(), a)
			if !ok || !expect.Near(c.LogDet(), reference.LogDet(), 1e-10) ||
				!mat.EqualApprox(toGonum(c.Solve(b)), &wantSolution, 1e-12) {
				t.Errorf("n = %d: the determinant or the solution differs from gonum's", n)
			}
			c.Invert(inverse)
			lower := func(values []float64) *mat.TriDense { return mat.NewTriDense(n, mat.Lower, values) }
			if !mat.EqualApprox(lower(inverse.Flat()), lower(wantInverse.RawMatrix().Data), 1e-12) {
				t.Errorf("n = %d: the inverse differs from gonum's", n)
			}
		}
	})
}

func TestFactorizeRefusesAnIndefiniteMatrix(t *testing.T) {
	for _, data := range [][]float64{{1, 2, 2, 1}, {1, 0, 0, math.NaN()}} {
		if _, ok := Factorize(t.Context(), Over(data, 2, 2)); ok {
			t.Errorf("%v was factorised", data)
		}
	}
}

func TestExpAndSqrtAreAccurateToRounding(t *testing.T) {
	withEachSet(t, func(t *testing.T) {
		x := []float64{math.NaN(), math.Inf(-1), 0, -1e300}
		for i := range 1001 {
			x = append(x, 3-0.1537*float64(i))
		}
		got, roots := append([]float64{}, x...), append([]float64{}, x...)
		Exp(got)
		Sqrt(roots)
		for i := range x {
			if want := math.Sqrt(max(x[i], 0)); fmt.Sprint(roots[i]) != fmt.Sprint(want) {
				t.Errorf("sqrt(%v) = %v, want %v", x[i], roots[i], want)
			}
			want := math.Exp(max(x[i], kernel.LeastExponent))
			bothNaN := math.IsNaN(got[i]) && math.IsNaN(want)
			if !bothNaN && !expect.NearRelative(got[i], want, 5e-16) {
				t.Errorf("exp(%v) = %v, want %v", x[i], got[i], want)
			}
		}
	})
}

func BenchmarkFactorizeAndInvert(b *testing.B) {
	for _, n := range []int{300, 1000, 2000} {
		a, u, inverse := positiveDefinite(n), New(n, n), New(n, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				c, _ := Factorize(b.Context(), u.Copy(a))
				c.Invert(inverse)
			}
			b.ReportMetric(math.Pow(float64(n), 3)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
