package mesh

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// tilings fills the unit cube of each dimension with cells. A digit is a corner, whose bits are its coordinates, and
// 8 is the centre.
var tilings = map[string]string{
	"1/2": "01",
	"2/3": "013 032",
	"2/4": "0132",
	"3/4": "0137 0157 0237 0267 0457 0467", // half of them mirrored
	"3/5": "01328 45768 01548 23768 02648 13758",
	"3/6": "013457 032476",
	"3/8": "01324576",
}

// cellTypes lists all types that have a measure.
func cellTypes() []Type { return slices.Sorted(maps.Keys(definitions))[1:] }

// block fills the unit cube of a type's dimension with n cells a side, and maps its points.
func block(t Type, n, dim int, place func(vector) vector) *Mesh {
	e := elements[t]
	switch t {
	case Polygon:
		e = elements[Quad]
	case Polyhedron:
		e = elements[Hexahedron]
	}
	m := &Mesh{Dim: dim}
	numbers := map[[3]int]int32{}
	number := func(x vector) int32 {
		key := [3]int{int(math.Round(x.X * 24)), int(math.Round(x.Y * 24)), int(math.Round(x.Z * 24))}
		if _, known := numbers[key]; !known {
			numbers[key] = int32(len(numbers))
			placed := place(x.times(1 / float64(n))).array()
			m.Points = append(m.Points, placed[:dim]...)
		}
		return numbers[key]
	}
	tiling := digits(tilings[string([]byte{byte('0' + e.dim), '/', byte('0' + len(e.corners))})])
	for i := range int(math.Pow(float64(n), float64(e.dim))) {
		origin := vector{float64(i % n), float64(i / n % n), float64(i / n / n)}
		for _, tile := range tiling {
			var corners []vector
			var nodes []int32
			for _, c := range tile {
				x := vector{float64(c & 1), float64(c >> 1 & 1), float64(c >> 2)}
				if c == 8 {
					x = vector{0.5, 0.5, 0.5}
				}
				corners = append(corners, origin.plus(x))
				nodes = append(nodes, number(origin.plus(x)))
			}
			for _, between := range digits(definitions[t].middles) {
				var sum vector
				for _, c := range between {
					sum = sum.plus(corners[c])
				}
				nodes = append(nodes, number(sum.times(1/float64(len(between)))))
			}
			if t == Polyhedron {
				nodes = asPolyhedron(nodes)
			}
			m.AddCell(t, nodes...)
		}
	}
	return m
}

func asPolyhedron(corners []int32) (nodes []int32) {
	for _, face := range digits(hexahedron.faces) {
		for _, c := range face {
			nodes = append(nodes, corners[c])
		}
		nodes = append(nodes, EndOfFace)
	}
	return nodes
}

func identity(x vector) vector { return x }

// sector bends the unit cube into a quarter of a tube with the radii 1 and 2.
func sector(x vector) vector {
	sin, cos := math.Sincos(x.Y * math.Pi / 2)
	return vector{(1 + x.X) * cos, (1 + x.X) * sin, x.Z}
}

// wobble moves points inside the unit cube and along its faces.
func wobble(x vector) vector {
	bump := func(a, b float64) float64 { return a + 0.1*math.Sin(math.Pi*a)*math.Cos(2*b) }
	return vector{bump(x.X, x.Y), bump(x.Y, x.Z+x.X), bump(x.Z, x.X)}
}

func (m *Mesh) sample(f func(vector) float64) []float64 {
	values := make([]float64, m.NumPoints())
	for p := range values {
		values[p] = f(m.point(int32(p)))
	}
	return values
}

// shuffled renumbers the points and the cells. Point p becomes to[p].
func shuffled(m *Mesh, random *rand.Rand) (other *Mesh, to []int) {
	to = random.Perm(m.NumPoints())
	other = &Mesh{Dim: m.Dim, Points: scatter(m.Points, to)}
	for _, c := range random.Perm(m.NumCells()) {
		nodes := slices.Clone(m.Cell(c))
		for i, node := range nodes {
			if node != EndOfFace {
				nodes[i] = int32(to[node])
			}
		}
		other.AddCell(m.Types[c], nodes...)
	}
	return other, to
}

func scatter(values []float64, to []int) []float64 {
	width := len(values) / len(to)
	moved := make([]float64, len(values))
	for p, q := range to {
		copy(moved[q*width:], values[p*width:][:width])
	}
	return moved
}
