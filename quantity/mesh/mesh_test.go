package mesh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/expect"
)

func forEachType(t *testing.T, test func(t *testing.T, kind Type, dim int)) {
	for _, kind := range cellTypes() {
		t.Run(kind.String(), func(t *testing.T) { test(t, kind, max(kind.Dim(), 2)) })
	}
}

func TestMeasuresOfAShearedBlockFarFromTheOrigin(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		m := block(kind, 2, dim, func(x vector) vector { return vector{1e5 + 2*x.X + x.Y, 3*x.Y + x.Z, -5 * x.Z} })
		if err := m.Validate(); err != nil {
			t.Fatal(err)
		}
		want := []float64{1: 2, 6, 30}[kind.Dim()]
		weights := m.Weights()
		for _, got := range []float64{floats.Sum(m.Measures()), floats.Sum(weights)} {
			if !expect.NearRelative(got, want, 1e-10) {
				t.Errorf("measure = %v, want %v", got, want)
			}
		}
		if !(slices.Min(weights) > 0) {
			t.Errorf("a weight is %v", slices.Min(weights))
		}
	})
}

func TestOrdersOfConvergence(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		if kind.Dim() == 1 {
			return
		}
		var measure, integral [2]float64
		for i, n := range []int{4, 8} {
			m := block(kind, n, dim, sector)
			measure[i] = floats.Sum(m.Measures()) - 3*math.Pi/4
			integral[i] = floats.Dot(m.Weights(), m.sample(func(x vector) float64 { return x.X * x.Y })) - 15.0/8
		}
		want := 2.0
		if elements[kind].isQuadratic() {
			want = 4
		}
		if order := math.Log2(measure[0] / measure[1]); !expect.Near(order, want, 0.1) {
			t.Errorf("the measure has the order %.2f, want %v", order, want)
		}
		if order := math.Log2(integral[0] / integral[1]); !(order > 1.85) {
			t.Errorf("the integral has the order %.2f (errors %.2g), want 2", order, integral)
		}
	})
}

// Over the boundary of a domain in d dimensions, ∮ x·n = d·measure.
func TestBoundaryObeysTheDivergenceTheorem(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		m := block(kind, 3, dim, wobble)
		if kind.Dim() == 1 {
			m = block(kind, 3, dim, identity)
		}
		b := m.Boundary()
		if got := floats.Sum(b.Weights()); !expect.Near(got, float64(2*kind.Dim()), 1e-12) {
			t.Errorf("the boundary's measure is %v", got)
		}
		flux := 0.0
		for c, measure := range b.Measures() {
			x := b.mean(b.Cell(c)).array()
			flux += measure * floats.Dot(x[:dim], b.Normals[c*dim:][:dim])
			if !slices.Contains(m.Cell(int(b.Owners[c])), b.Cell(c)[0]) {
				t.Errorf("side %d is not of its owner", c)
			}
		}
		if !expect.Near(flux, float64(kind.Dim()), 1e-12) {
			t.Errorf("flux = %v, want %d", flux, kind.Dim())
		}
	})
}

func TestCellAndPointFieldsKeepTheirIntegral(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		m := block(kind, 3, dim, wobble)
		onPoints := m.sample(func(x vector) float64 { return math.Exp(x.X - x.Y) })
		onCells := m.ToCells(onPoints, 1)
		want := floats.Dot(onPoints, m.Weights())
		got := []float64{floats.Dot(onCells, m.Measures()), floats.Dot(m.ToPoints(onCells, 1), m.Weights())}
		if !expect.AllNear(got, []float64{want, want}, 1e-12) {
			t.Errorf("integrals = %v, want %v", got, want)
		}
	})
}

func TestLocateReproducesPolynomials(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		f := func(x vector) float64 { return 1 + 2*x.X - 3*x.Y + 5*x.Z }
		m := block(kind, 3, dim, wobble)
		if elements[kind].isQuadratic() {
			f = func(x vector) float64 { return x.X*x.X - 3*x.X*x.Y + x.Y*x.Z + 2*x.Z*x.Z }
		}
		if elements[kind].isQuadratic() || kind.Dim() == 1 {
			m = block(kind, 3, dim, identity)
		}
		field, locator := Field{Channels: 1, Values: m.sample(f)}, m.NewLocator()
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 40 {
			var x [3]float64
			for k := range kind.Dim() {
				x[k] = random.Float64()
			}
			if i < m.NumPoints() && i < 10 {
				x = m.point(int32(i)).array()
			}
			place := locator.Locate(x[:dim])
			got, want := place.Value(field)[0], f(vector{x[0], x[1], x[2]})
			if !expect.Near(got, want, 1e-10) || !expect.Near(place.Distance, 0, 1e-10) {
				t.Fatalf("at %v: %v at a distance of %v, want %v", x, got, place.Distance, want)
			}
		}
		if got := locator.Locate([]float64{-2, 0, 0}[:dim]).Distance; !expect.Near(got, 2, 0.1) {
			t.Errorf("a place outside is %v away, want 2", got)
		}
	})
}

func TestInputsOfATube(t *testing.T) {
	const size = 2
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		if kind.Dim() == 1 {
			return
		}
		m := block(kind, 8, dim, sector)
		inputs, channels, checked := m.Inputs(size), InputChannels(dim, dim), 0
		for p := range m.NumPoints() {
			x := m.point(int32(p))
			r := math.Hypot(x.X, x.Y)
			if min(x.X, x.Y) < 0.38*r || (dim == 3 && math.Abs(x.Z-0.5) > 0.2) || math.Abs(r-1.5) < 0.3 {
				continue
			}
			distance, outward, radius := 2-r, 1.0, 2.0
			if r < 1.5 {
				distance, outward, radius = r-1, -1, 1
			}
			fade := math.Exp(-distance / 0.03 / size)
			normal := []float64{fade * outward * x.X / r, fade * outward * x.Y / r, 0}[:dim]
			want := slices.Concat([]float64{distance / 0.1 / size, fade}, normal)
			want = append(want, fade*math.Asinh(0.2*size*outward/radius))
			if got := inputs[p*channels:][:channels]; !expect.AllNear(got, want, 0.07) {
				t.Fatalf("at %v: %.3f, want %.3f", x, got, want)
			}
			checked++
		}
		if checked == 0 {
			t.Error("no point was checked")
		}
	})
}

func TestInputsOfASphereConverge(t *testing.T) {
	meanError := func(n int) (sum float64) {
		m := block(Hexahedron, n, 3, func(x vector) vector { return x.minus(vector{0.5, 0.5, 0.5}) }).Boundary().Mesh
		for p := range m.NumPoints() {
			x := m.point(int32(p)).unit().times(3).array()
			copy(m.Points[3*p:], x[:])
		}
		inputs, weights := m.Inputs(5), m.Weights()
		for p, row := range slices.Collect(slices.Chunk(inputs, InputChannels(3, 2))) {
			normal := m.point(int32(p)).unit()
			want := []float64{6: normal.X, normal.Y, normal.Z, math.Asinh(2.0 / 3)}
			sum += weights[p] * expect.MaxDifference(row, want)
		}
		return sum / floats.Sum(weights)
	}
	if coarse, fine := meanError(8), meanError(16); !(fine < coarse/2 && fine < 0.01) {
		t.Errorf("the mean error goes from %.2g to %.2g", coarse, fine)
	}
}

func TestMirroredCellsLeaveASurfacesInputs(t *testing.T) {
	for _, c := range []struct {
		mesh     *Mesh
		mirrored float64 // share of the cells
	}{
		{block(Tetra, 3, 3, sector).Boundary().Mesh, 0.8},
		{block(Triangle, 3, 2, sector).Boundary().Mesh, 0.8},
		{block(Triangle, 5, 3, func(x vector) vector { return sector(vector{0, x.Y, x.X}) }), 0.3},
	} {
		want, random := c.mesh.Inputs(5), rand.New(rand.NewPCG(5, 6))
		for cell := range c.mesh.Types {
			if random.Float64() < c.mirrored {
				slices.Reverse(c.mesh.Cell(cell))
			}
		}
		if difference := expect.MaxDifference(c.mesh.Inputs(5), want); !(difference < 1e-12) {
			t.Errorf("in %dD they change by %.2g", c.mesh.Dim, difference)
		}
	}
}

func TestDistanceMatchesAPlainSearch(t *testing.T) {
	m := block(Tetra, 4, 3, func(x vector) vector { return sector(wobble(x)) })
	inputs, boundary := m.Inputs(10), m.Boundary()
	for p := range m.NumPoints() {
		least := math.Inf(1)
		for _, nodes := range boundary.Simplices() {
			for i := range 66 { // places on a triangle
				u, v := float64(i%11)/10, float64(i/11)/5
				x := m.point(nodes[0]).times((1 - u) * (1 - v)).plus(m.point(nodes[1]).times(u * (1 - v)))
				least = min(least, x.plus(m.point(nodes[2]).times(v)).minus(m.point(int32(p))).norm())
			}
		}
		if got := inputs[6*p]; !(got <= least+1e-12 && got >= least-0.01) {
			t.Fatalf("point %d is %v from the boundary, want just under %v", p, got, least)
		}
	}
}

func TestRenumberingChangesNothing(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		for _, place := range []func(vector) vector{identity, wobble} { // the first is full of ties
			m := block(kind, 4, dim, place)
			other, to := shuffled(m, rand.New(rand.NewPCG(3, 4)))
			for name, result := range map[string]func(*Mesh) []float64{
				"weights":  (*Mesh).Weights,
				"cloud":    (*Mesh).cloudWeights,
				"gaps":     (*Mesh).gapInputs,
				"boundary": func(m *Mesh) []float64 { return m.Boundary().Weights() },
				"inputs":   func(m *Mesh) []float64 { return m.Inputs(10) },
			} {
				if difference := expect.MaxDifference(result(other), scatter(result(m), to)); !(difference < 1e-11) {
					t.Errorf("%s: changed by %.2g", name, difference)
				}
			}
		}
	})
}

func TestInputsFollowAMirror(t *testing.T) {
	forEachType(t, func(t *testing.T, kind Type, dim int) {
		full := block(kind, 3, dim, wobble)
		for _, m := range []*Mesh{full, {Dim: dim, Points: slices.Clone(full.Points)}} {
			if m.CellDim() == dim-1 {
				continue // a mirror turns an open surface over
			}
			want, directions := m.Inputs(10), []float64{1, -1, 1}[:dim]
			for row := range slices.Chunk(want, InputChannels(dim, m.CellDim())) {
				floats.Mul(row, InputSigns(directions, m.CellDim()))
			}
			for x := range slices.Chunk(m.Points, dim) {
				floats.Mul(x, directions)
			}
			if difference := expect.MaxDifference(m.Inputs(10), want); !(difference < 1e-11) {
				t.Errorf("with cells in %dD they differ by %.2g", m.CellDim(), difference)
			}
		}
	})
}

func TestGapsShowTheEdgeAndTheGrading(t *testing.T) {
	// In a lattice with steps of 1 and 2, r = min(1/|cos θ|, 2/|sin θ|).
	lattice, want := &Mesh{Dim: 2}, 0.0
	for p := range 15 * 15 {
		lattice.Points = append(lattice.Points, float64(p/15), float64(2*(p%15)))
	}
	const angles = 1000
	for k := range angles {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / angles)
		want -= 10 * math.Log(max(math.Abs(cos), math.Abs(sin)/2)) * (cos*cos - 0.5) / angles
	}
	rows := slices.Collect(slices.Chunk(lattice.Inputs(1), InputChannels(2, 0)))
	if got := rows[7*15+7]; !expect.AllNear(got, []float64{0, 0, want, 0, -want}, 0.03) {
		t.Errorf("the middle has %v, want ±%v along the axes", got, want)
	}
	if left, top := rows[7], rows[7*15+14]; !(left[0] < -0.3 && top[1] > 0.3) {
		t.Errorf("the left edge has %v and the top %v, which do not point outwards", left, top)
	}
}

func TestPointsWithoutCells(t *testing.T) {
	for _, kind := range []Type{Quad, Hexahedron} {
		dim := kind.Dim()
		full := block(kind, 16, dim, func(x vector) vector { return vector{x.X * (7 + 3*x.X), 9 * x.Y, 8 * x.Z} })
		cloud := &Mesh{Dim: dim, Points: full.Points}
		ratios := floats.DivTo(make([]float64, full.NumPoints()), cloud.Weights(), full.Weights())
		if got, want := floats.Sum(cloud.Weights()), floats.Sum(full.Weights()); !expect.NearRelative(got, want, 0.03) {
			t.Errorf("%dD: the weights add up to %v, want %v", dim, got, want)
		}
		if !(slices.Min(ratios) > 0.8 && slices.Max(ratios) < 1.3) {
			t.Errorf("%dD: weights are %.2f to %.2f times the cells'", dim, slices.Min(ratios), slices.Max(ratios))
		}
		field := Field{Channels: 1, Values: cloud.sample(func(x vector) float64 { return x.X })}
		if got := cloud.NewLocator().Locate([]float64{3, 3, 3}[:dim]).Value(field)[0]; !expect.Near(got, 3, 0.1) {
			t.Errorf("%dD: x = %v at 3", dim, got)
		}
	}
}

func TestConcaveCells(t *testing.T) {
	outline := []float64{3, 0, 3, 1, 1, 1, 1, 3, 0, 3, 0, 0} // an L whose centre is outside it
	flat := &Mesh{Dim: 2, Points: outline}
	flat.AddCell(Polygon, 0, 1, 2, 3, 4, 5)
	area := 0.0
	for _, nodes := range flat.Simplices() {
		area += flat.frameOf(nodes).measure / 2
	}

	prism := flat.WithDim(3)
	for p := range 6 {
		prism.Points = append(prism.Points, outline[2*p], outline[2*p+1], 1)
	}
	nodes := []int32{0, 1, 2, 3, 4, 5, EndOfFace, 6, 7, 8, 9, 10, 11, EndOfFace}
	for i := range int32(6) {
		nodes = append(nodes, i, (i+1)%6, (i+1)%6+6, i+6, EndOfFace)
	}
	OrientFaces(nodes)
	prism = &Mesh{Dim: 3, Points: prism.Points}
	prism.AddCell(Polyhedron, nodes...)
	if err := prism.Validate(); err != nil {
		t.Fatal(err)
	}
	got := []float64{area, flat.Measures()[0], prism.Measures()[0], floats.Sum(prism.Weights())}
	if !expect.AllNear(got, []float64{5, 5, 5, 5}, 1e-12) {
		t.Errorf("measures = %v, want 5", got)
	}
}

func TestMixedAndCollapsedCells(t *testing.T) {
	m := block(Hexahedron, 1, 3, identity)
	m.Points = append(m.Points, 0.5, 0.5, 2, 2, 0, 0, 2, 0, 1)
	m.AddCell(Pyramid, 4, 5, 6, 7, 8)
	m.AddCell(Hexahedron, 1, 9, 9, 2, 5, 10, 10, 6)
	m.AddCell(Quad, 0, 1, 2, 3)
	if err := m.Validate(); err != nil {
		t.Fatal(err)
	}
	if got := m.Measures(); !expect.AllNear(got, []float64{1, 1.0 / 3, 0.5, 0}, 1e-14) {
		t.Errorf("measures = %v", got)
	}
	if got := m.Boundary().NumCells(); got != 4+4+4 {
		t.Errorf("the boundary has %d faces, want 12", got)
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	centre := func(m *Mesh) []float64 { return m.Points[m.Dim*int(m.Cell(0)[2]):] }
	for i, c := range []struct {
		kind  Type
		spoil func(*Mesh)
		want  string
	}{
		{Triangle, func(m *Mesh) { m.Nodes[4] = 9 }, "cell 1 names point 9, but the points are 0 to 8"},
		{Triangle, func(m *Mesh) { m.Nodes[4] = EndOfFace }, "cell 1 names point -1"},
		{Triangle, func(m *Mesh) { m.Nodes[4] = m.Nodes[3] }, "cell 1, a triangle near (0, 0), is empty"},
		{Triangle, func(m *Mesh) { centre(m)[0] = 1.2 }, "is inverted or repeated"},
		{Triangle, func(m *Mesh) { m.AddCell(Triangle, m.Cell(0)...) }, "is inverted or repeated"},
		{Triangle, func(m *Mesh) { m.Points[3] = math.NaN() }, "point 1 has the coordinate NaN"},
		{Triangle, func(m *Mesh) { m.Types[2] = Quad }, "cell 2 is a quadrilateral with 3 points"},
		{Triangle, func(m *Mesh) { m.Types[2] = 99 }, "cell 2 has VTK type 99"},
		{Triangle, func(m *Mesh) { m.Ends[1] = 99 }, "cell 1 runs from entry 3 to 99"},
		{Triangle, func(m *Mesh) { m.Points = nil }, "no points"},
		{Quad, func(m *Mesh) { m.Types[0] = Tetra }, "cell 0 is a tetrahedron among points in 2D"},
		{Tetra, func(m *Mesh) { centre(m)[0] = 1.2 }, "is inverted or repeated"},
		{Quad, func(m *Mesh) { slices.Reverse(m.Nodes[:2]) }, "cell 0, a quadrilateral near (0.5, 0), is inverted"},
		{Hexahedron, func(m *Mesh) { slices.Reverse(m.Nodes[6:8]) }, "hexahedron near (0, 0, 0), is inverted"},
		{Tetra10, func(m *Mesh) { slices.Reverse(m.Nodes[:2]) }, "is inverted"},
		{Polyhedron, func(m *Mesh) { slices.Reverse(m.Nodes[:4]) }, "faces do not close"},
	} {
		m := block(c.kind, 2, c.kind.Dim(), identity)
		c.spoil(m)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: %v, want %q", i, err, c.want)
		}
	}
}

func BenchmarkGeometry(b *testing.B) {
	for _, kind := range []Type{Hexahedron, Tetra} {
		for _, n := range []int{21, 46, 99} {
			m := block(kind, n, 3, sector)
			for _, job := range []struct {
				name string
				run  func()
			}{
				{"Validate", func() { _ = m.Validate() }},
				{"Weights", func() { m.Weights() }},
				{"Inputs", func() { m.Inputs(2) }},
			} {
				b.Run(fmt.Sprintf("%v/%d/%s", kind, m.NumPoints(), job.name), func(b *testing.B) {
					for b.Loop() {
						job.run()
					}
				})
			}
		}
	}
}
