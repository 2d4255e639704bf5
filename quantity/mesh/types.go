package mesh

import "fmt"

// A Type is a kind of cell, under VTK's number for it.
type Type uint8

// The types of cell. A number in a name counts the nodes of a quadratic cell.
const (
	Vertex       Type = 1
	Line         Type = 3
	Triangle     Type = 5
	Polygon      Type = 7
	Quad         Type = 9
	Tetra        Type = 10
	Hexahedron   Type = 12
	Wedge        Type = 13
	Pyramid      Type = 14
	Line3        Type = 21
	Triangle6    Type = 22
	Quad8        Type = 23
	Tetra10      Type = 24
	Hexahedron20 Type = 25
	Wedge15      Type = 26
	Pyramid13    Type = 27
	Quad9        Type = 28
	Hexahedron27 Type = 29
	Wedge18      Type = 32
	// A Polyhedron lists the nodes of each face, and EndOfFace after each. All faces turn the same way.
	Polyhedron Type = 42
)

// A shape is a reference cell: the points ξ with 0 ≤ ξ_k ≤ 1 − Σ ξ_j, summed over the axes j in narrows[k].
type shape struct {
	dim     int
	narrows [3][]int
	corners [][3]float64
	faces   string // the corners of each, anticlockwise from outside
}

var (
	vertex   = shape{corners: [][3]float64{{}}}
	line     = shape{dim: 1, corners: [][3]float64{{0}, {1}}, faces: "0 1"}
	triangle = shape{
		dim:     2,
		narrows: [3][]int{{1}},
		corners: [][3]float64{{0, 0}, {1, 0}, {0, 1}},
		faces:   "01 12 20",
	}
	square = shape{dim: 2, corners: [][3]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}, faces: "01 12 23 30"}
	tetra  = shape{
		dim:     3,
		narrows: [3][]int{{1, 2}, {2}},
		corners: [][3]float64{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
		faces:   "021 013 123 203",
	}
	hexahedron = shape{
		dim:     3,
		corners: [][3]float64{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}},
		faces:   "0321 4567 0154 1265 2376 3047",
	}
	wedge = shape{
		dim:     3,
		narrows: [3][]int{{1}},
		corners: [][3]float64{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}},
		faces:   "021 345 0143 1254 2035",
	}
	pyramid = shape{
		dim:     3,
		narrows: [3][]int{{2}, {2}},
		corners: [][3]float64{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}},
		faces:   "0321 014 124 234 304",
	}
)

// A definition is all that is written down about a type. Its shape functions, quadrature rule and faces follow.
type definition struct {
	name  string
	shape shape
	// middles gives each node after the corners, as the corners whose mean it is.
	middles string
	// basis spans the shape functions by monomials in x, y and w = 1 − z.
	basis string
	// simplices splits a cell of up to two dimensions into straight ones through all its nodes.
	simplices string
}

const (
	quadratic2D      = "1 x y xx xy yy"
	quadratic3D      = quadratic2D + " w xw yw ww"
	hexahedronEdges  = "01 12 23 30 45 56 67 74 04 15 26 37"
	hexahedron20Span = quadratic3D + " xyw xxy xxw xyy yyw xww yww xxyw xyyw xyww"
	wedgeEdges       = "01 12 20 34 45 53 03 14 25"
	wedge15Span      = quadratic3D + " xxw xyw yyw xww yww"
)

var definitions = map[Type]definition{
	Vertex:       {"vertex", vertex, "", "1", "0"},
	Line:         {"line", line, "", "1 x", "01"},
	Line3:        {"quadratic line", line, "01", "1 x xx", "02 21"},
	Triangle:     {"triangle", triangle, "", "1 x y", "012"},
	Triangle6:    {"quadratic triangle", triangle, "01 12 20", quadratic2D, "035 143 254 345"},
	Quad:         {"quadrilateral", square, "", "1 x y xy", "012 023"},
	Tetra:        {"tetrahedron", tetra, "", "1 x y w", ""},
	Tetra10:      {"quadratic tetrahedron", tetra, "01 12 20 03 13 23", quadratic3D, ""},
	Hexahedron:   {"hexahedron", hexahedron, "", "1 x y w xy xw yw xyw", ""},
	Hexahedron20: {"quadratic hexahedron", hexahedron, hexahedronEdges, hexahedron20Span, ""},
	Wedge:        {"wedge", wedge, "", "1 x y w xw yw", ""},
	Wedge15:      {"quadratic wedge", wedge, wedgeEdges, wedge15Span, ""},
	Wedge18:      {"biquadratic wedge", wedge, wedgeEdges + " 0143 1254 2035", wedge15Span + " xxww xyww yyww", ""},
	Pyramid:      {"pyramid", pyramid, "", "1 x y w xy/w", ""},
	Pyramid13:    {"quadratic pyramid", pyramid, "01 12 23 30 04 14 24 34", quadratic3D + " xy/w xxy/w xyy/w", ""},
	Quad8: {
		"quadratic quadrilateral", square, "01 12 23 30", quadratic2D + " xxy xyy",
		"047 154 265 376 456 467",
	},
	Quad9: {
		"biquadratic quadrilateral", square, "01 12 23 30 0123", quadratic2D + " xxy xyy xxyy",
		"047 154 265 376 458 568 678 748",
	},
	Hexahedron27: {
		"triquadratic hexahedron", hexahedron, hexahedronEdges + " 0374 1265 0154 3267 0123 4567 01234567",
		hexahedron20Span + " xxyy xxww yyww xxyyw xxyww xyyww xxyyww", "",
	},
	// These two have no nodes of their own: they are split into triangles or tetrahedra about their centres.
	Polygon:    {name: "polygon", shape: shape{dim: 2}},
	Polyhedron: {name: "polyhedron", shape: shape{dim: 3}},
}

// Known reports whether t is one of this package's types.
func (t Type) Known() bool { return elements[t] != nil }

// Dim returns the dimension of a cell of a known type.
func (t Type) Dim() int { return elements[t].dim }

// NumNodes returns the number of nodes in a cell of a known type, or 0 where it varies.
func (t Type) NumNodes() int { return len(elements[t].nodes) }

func (t Type) String() string {
	if !t.Known() {
		return fmt.Sprintf("VTK type %d", uint8(t))
	}
	return elements[t].name
}
