// Package recall knows a model's rows again after their values were rounded, as by a trip through text or single
// precision. It keeps a few weighted sums of each row, and matches them to the digits that a sample has.
package recall

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
)

const (
	// MostRows bounds an index. One row of many is enough to show that a file holds training rows.
	MostRows = 1 << 13
	// sums is the length of a signature.
	sums = 4
	// coarsest is the most that rounding moves a value, over the size of its kind.
	coarsest = 1e-4
	// chance is the greatest probability with which a fresh sample may match some row.
	chance = 1e-7
	// probes is the number of rows whose digits stand for those of all.
	probes = 8
)

// Bytes is the memory of a full index, with its copy in a model file.
const Bytes = 3 * 8 * sums * MostRows

// A signature holds weighted sums of a sample's values, each value in one of them.
type signature [sums]float64

// An Index holds the signatures of some rows. Once it is finished, its methods may be called concurrently.
type Index struct {
	// sizes has, for each input, the greatest magnitude of each channel or component.
	sizes [][]float64
	rows  []signature
	// rounding is that of the rows' own signatures, and spread the deviation of each sum, given those before it.
	rounding, spread signature
}

// New returns an index of no rows.
func New(sizes [][]float64) *Index { return &Index{sizes: sizes} }

// sum returns the signature of f(value, size) over a sample.
func (x *Index) sum(sample [][]float64, f func(value, size float64) float64) (s signature) {
	const golden = 0.6180339887498949 // so that no two weights are in a simple ratio
	at, weight := 0, 1.0
	for i, values := range sample {
		for j, v := range values {
			if size := x.sizes[i][j%len(x.sizes[i])]; size > 0 {
				s[at%sums] += weight * f(v, size) / size
				at++
			}
			if weight += golden; weight >= 2 {
				weight--
			}
		}
	}
	return s
}

func itself(value, _ float64) float64      { return value }
func mostRounding(_, size float64) float64 { return coarsest * size }

// rounding returns how far a value may lie from the one that it was rounded from.
func rounding(value, size float64) float64 {
	bits, binary := 64, 0x1p-48 // with room for the error of the sums
	if float64(float32(value)) == value {
		bits, binary = 32, 0x1p-23
	}
	var memory [32]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(memory[:0], math.Abs(value), 'e', -1, bits), []byte("e"))
	power, _ := strconv.Atoi(string(exponent))
	decimals := max(len(digits)-2, 0)
	return min(math.Pow10(power-decimals)/2+binary*math.Abs(value), coarsest*size)
}

// Add takes a row, a slice for each input.
func (x *Index) Add(sample [][]float64) {
	if len(x.rows) < probes {
		own := x.sum(sample, rounding)
		floats.Add(x.rounding[:], own[:])
	}
	x.rows = append(x.rows, x.sum(sample, itself))
}

// Finish must follow the last row.
func (x *Index) Finish() {
	const margin = 2 // of a row's rounding over the mean
	floats.Scale(margin/float64(min(len(x.rows), probes)), x.rounding[:])
	slices.SortFunc(x.rows, func(a, b signature) int { return slices.Compare(a[:], b[:]) })
	var earlier [][]float64 // orthonormal
	for k := range sums {
		column := make([]float64, len(x.rows))
		for r, row := range x.rows {
			column[r] = row[k]
		}
		floats.AddConst(-stat.Mean(column, nil), column)
		for _, other := range earlier {
			floats.AddScaled(column, -floats.Dot(column, other), other)
		}
		if norm := floats.Norm(column, 2); norm > 0 {
			floats.Scale(1/norm, column)
			earlier = append(earlier, column)
			x.spread[k] = norm / math.Sqrt(float64(len(x.rows)))
		}
	}
}

// Has reports whether a sample equals a row to the digits that both have, and those are too many for chance.
func (x *Index) Has(sample [][]float64) bool {
	s := x.sum(sample, itself)
	if !x.hasWithin(s, x.sum(sample, mostRounding)) {
		return false // without the cost of finding the digits
	}
	tolerance, expected := x.sum(sample, rounding), float64(len(x.rows))
	for k := range tolerance {
		tolerance[k] = max(tolerance[k], x.rounding[k])
		if width := math.Sqrt(12) * x.spread[k]; 2*tolerance[k] < width {
			expected *= 2 * tolerance[k] / width
		}
	}
	return expected < chance && x.hasWithin(s, tolerance)
}

func (x *Index) hasWithin(s, tolerance signature) bool {
	first := sort.Search(len(x.rows), func(r int) bool { return x.rows[r][0] >= s[0]-tolerance[0] })
	for _, row := range x.rows[first:] {
		matches := 0
		for matches < sums && math.Abs(row[matches]-s[matches]) <= tolerance[matches] {
			matches++
		}
		if matches == sums || row[0] > s[0]+tolerance[0] {
			return matches == sums
		}
	}
	return false
}

// arrayName is that of an index in a model file. Its first two rows are the rounding and the spread.
const arrayName = "training_sums"

// Array returns the index as a model file holds it.
func (x *Index) Array() artifacts.Array {
	values := slices.Concat(x.rounding[:], x.spread[:])
	for _, row := range x.rows {
		values = append(values, row[:]...)
	}
	return artifacts.Array{Name: arrayName, Shape: []int{2 + len(x.rows), sums}, Float64: values}
}

// Open reads what Array gave. The index has no rows if the arrays hold none.
func Open(sizes [][]float64, arrays map[string]artifacts.Array) (*Index, error) {
	x, values := New(sizes), arrays[arrayName].Float64
	if len(values) == 0 {
		return x, nil
	}
	if len(values)%sums != 0 || len(values) < 2*sums {
		return nil, errors.New("the array " + arrayName + " has the wrong shape")
	}
	x.rounding, x.spread = signature(values), signature(values[sums:])
	for row := range slices.Chunk(values[2*sums:], sums) {
		x.rows = append(x.rows, signature(row))
	}
	return x, nil
}
