package kernel

import (
	"math"
	"slices"
	"unsafe"

	"fnmflow/internal/compute"
)

// Float is the precision of a set.
type Float interface{ float32 | float64 }

const portableLanes, portableRows = 64, 4

// Portable returns the plain Go kernels. In double precision they serve gradient checks.
func Portable[T Float]() Set {
	return Set{
		Name: "portable", Bytes: int(unsafe.Sizeof(T(0))), Lanes: portableLanes,
		Tiles:    [][]Func{slices.Repeat([]Func{tile[T]}, portableRows)},
		Gather:   gather[T],
		Multiply: multiply[T],
		GELU:     gelu[T],
		Power:    power[T],
		Lookup:   lookup[T],
		Adam:     adam[T],

		GELUBackward:    geluBackward[T],
		InverseCholesky: inverseCholesky[T],
	}
}

// at returns the element of an operand that lies offset bytes after its start.
func at[T Float](args *Args, bases *Bases, position, offset int) *T {
	base := bases[position]
	if position == compute.C {
		base = bases[args.Addend]
	}
	return (*T)(unsafe.Add(base, args.Offset[position]+offset))
}

// row returns the args.Columns elements from there on.
func row[T Float](args *Args, bases *Bases, position, offset int) []T {
	return unsafe.Slice(at[T](args, bases, position, offset), args.Columns)
}

// rowStart returns the offset of row i, counted through all tiles.
func (args *Args) rowStart(position, i int) int {
	return i/args.Rows*args.Next[position] + i%args.Rows*args.Row[position]
}

func tile[T Float](args *Args, bases *Bases) {
	var sums [portableLanes]T
	sum := sums[:args.Columns]
	for i := range args.Rows * args.Tiles {
		copy(sum, row[T](args, bases, compute.C, args.rowStart(compute.C, i)))
		a, b := args.rowStart(compute.A, i), args.rowStart(compute.B, i)
		for range args.Groups {
			for range args.Terms {
				factor := *at[T](args, bases, compute.A, a)
				for j, value := range row[T](args, bases, compute.B, b) {
					sum[j] += factor * value
				}
				a, b = a+args.Term[compute.A], b+args.Term[compute.B]
			}
			a, b = a+args.Skip[compute.A], b+args.Skip[compute.B]
		}
		copy(row[T](args, bases, compute.Dst, args.rowStart(compute.Dst, i)), sum)
	}
}

func gather[T Float](args *Args, bases *Bases) {
	for i := range args.Rows * args.Tiles {
		dst := row[T](args, bases, compute.Dst, args.rowStart(compute.Dst, i))
		source := unsafe.Pointer(at[T](args, bases, compute.A, args.rowStart(compute.A, i)))
		stride := args.Term[compute.A]
		for j := range dst {
			dst[j] = *(*T)(unsafe.Add(source, j*stride))
		}
	}
}

func lookup[T Float](args *Args, bases *Bases) {
	dst := row[T](args, bases, compute.Dst, 0)
	table := unsafe.Pointer(at[T](args, bases, compute.A, 0))
	indices := unsafe.Pointer(at[T](args, bases, compute.B, 0))
	for j := range dst {
		index := int(*(*T)(unsafe.Add(indices, j*args.Row[compute.B])))
		dst[j] = *(*T)(unsafe.Add(table, j*args.Row[compute.A]+index*args.Term[compute.A]))
	}
}

func multiply[T Float](args *Args, bases *Bases) {
	dst := row[T](args, bases, compute.Dst, 0)
	a, b := row[T](args, bases, compute.A, 0), row[T](args, bases, compute.B, 0)
	for j := range dst {
		dst[j] = *at[T](args, bases, compute.C, j*args.Row[compute.C]) + a[j]*b[j]
	}
}

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func gelu[T Float](args *Args, bases *Bases) {
	dst := row[T](args, bases, compute.Dst, 0)
	for j, x := range row[T](args, bases, compute.A, 0) {
		dst[j] = x * T(normalCDF(float64(x)))
	}
}

func geluBackward[T Float](args *Args, bases *Bases) {
	dst, value := row[T](args, bases, compute.Dst, 0), row[T](args, bases, compute.D, 0)
	upstream := row[T](args, bases, compute.B, 0)
	for j, argument := range row[T](args, bases, compute.A, 0) {
		x := float64(argument)
		cdf := normalCDF(x)
		dst[j] = upstream[j] * T(cdf+x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi))
		value[j] = T(x * cdf)
	}
}

func power[T Float](args *Args, bases *Bases) {
	dst, p := row[T](args, bases, compute.Dst, 0), float64(*at[T](args, bases, compute.B, 0))
	for j, x := range row[T](args, bases, compute.A, 0) {
		dst[j] = T(math.Pow(float64(x), p))
	}
}

func adam[T Float](args *Args, bases *Bases) {
	w := row[T](args, bases, compute.Dst, 0)
	m, v := row[T](args, bases, compute.C, 0), row[T](args, bases, compute.D, 0)
	s := unsafe.Slice(at[T](args, bases, compute.B, 0), compute.AdamScalars)
	for j, g := range row[T](args, bases, compute.A, 0) {
		g += s[compute.AdamCoupled] * w[j]
		m[j] = s[compute.AdamBeta1]*m[j] + s[compute.AdamRest1]*g
		v[j] = s[compute.AdamBeta2]*v[j] + s[compute.AdamRest2]*g*g
		w[j] = s[compute.AdamKeep]*w[j] - s[compute.AdamRate]*m[j]/(T(math.Sqrt(float64(v[j])))+s[compute.AdamEpsilon])
	}
}
