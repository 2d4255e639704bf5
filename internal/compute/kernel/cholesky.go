package kernel

import (
	"math"
	"unsafe"

	"fnmflow/internal/compute"
)

// inverseCholesky works on square matrices of args.Columns rows, in C order. It builds L in Dst and inverts it there.
func inverseCholesky[T Float](args *Args, bases *Bases) {
	n := args.Columns
	l := unsafe.Slice(at[T](args, bases, compute.Dst, 0), n*n)
	a := unsafe.Slice(at[T](args, bases, compute.A, 0), n*n)
	for i := range n {
		row := l[i*n:][:n]
		for j := range i {
			row[j] = T((float64(a[i*n+j]) - dot(row[:j], l[j*n:])) / float64(l[j*n+j]))
		}
		row[i] = T(math.Sqrt(float64(a[i*n+i]) - dot(row[:i], row)))
	}
	// Column j of the inverse solves L·m = e_j. It is built right of the diagonal, where its values are adjacent.
	for j := range n {
		column := l[j*n:][:n]
		column[j] = 1 / column[j]
		for i := j + 1; i < n; i++ {
			column[i] = T(-dot(column[j:i], l[i*n+j:]) / float64(l[i*n+i]))
		}
	}
	for i := range n {
		for j := range i {
			l[i*n+j], l[j*n+i] = l[j*n+i], 0
		}
	}
}

// dot returns Σ a[i]·b[i] over the length of a, summed in double precision.
func dot[T Float](a, b []T) float64 {
	var even, odd float64
	for b = b[:len(a)]; len(a) > 1 && len(b) > 1; a, b = a[2:], b[2:] {
		even += float64(a[0]) * float64(b[0])
		odd += float64(a[1]) * float64(b[1])
	}
	if len(a) == 1 {
		even += float64(a[0]) * float64(b[0])
	}
	return even + odd
}
