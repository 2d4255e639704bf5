package airfoil

import (
	"fmt"
	"math"
	"math/cmplx"
)

const (
	// farField is the distance of the outer boundary, in chords.
	farField = 40
	// wallStep, over the number of cells outwards, is the height of a wall cell in the unwrapped plane.
	wallStep = 0.12
	// tailAngle ends the surface points, x ∝ sin²θ, short of π/2, where they would cluster as they do at the nose.
	tailAngle = 0.47 * math.Pi
)

// The limits on a Size.
const (
	minCells, maxCells = 16, 1024
	maxTotalCells      = 500_000
)

// A Size counts the cells of a C-grid: along one side of the airfoil, along the wake, and from the wall outwards.
type Size struct{ Side, Wake, Outward int }

// Around returns the number of cells along the C.
func (s Size) Around() int { return 2 * (s.Side + s.Wake) }

// Cells returns the number of cells.
func (s Size) Cells() int { return s.Around() * s.Outward }

// Halved returns the size of the next coarser grid.
func (s Size) Halved() Size { return Size{(s.Side + 1) / 2, (s.Wake + 1) / 2, (s.Outward + 1) / 2} }

// Validate reports a size that is out of range.
func (s Size) Validate() error {
	if min(s.Side, s.Wake, s.Outward) < minCells || max(s.Side, s.Wake, s.Outward) > maxCells {
		return fmt.Errorf("the grid has %d cells a side, %d along the wake and %d outwards; each must be from %d to %d",
			s.Side, s.Wake, s.Outward, minCells, maxCells)
	}
	if s.Cells() > maxTotalCells {
		return fmt.Errorf("the grid has %d cells; the limit is %d", s.Cells(), maxTotalCells)
	}
	return nil
}

// A Grid is a C-grid. Its inner line, j = 0, runs up the wake, over the upper side to the nose, back along the lower
// side and down the wake again, where points i and Around − i coincide.
type Grid struct {
	Size
	// Points holds point (i, j) at i*(Outward+1) + j.
	Points []complex128
}

// At returns point (i, j).
func (g Grid) At(i, j int) complex128 { return g.Points[i*(g.Outward+1)+j] }

// NewGrid returns a nearly orthogonal grid around the shape, or the reason why there is none. It depends smoothly on
// the shape, and is mirrored and translated with it.
//
// The map w = √(focus − z), with the focus just inside the nose, unwraps the inner line to a shallow bump along the
// imaginary axis. The other lines are copies of that bump, shifted along the real axis and mapped back.
func NewGrid(shape Shape, size Size) (Grid, error) {
	upper, lower, err := innerLine(shape, size)
	if err != nil {
		return Grid{}, err
	}
	focus := noseFocus(shape)
	shifts := geometric(wallStep/float64(size.Outward), math.Sqrt(farField), size.Outward)
	g := Grid{size, make([]complex128, (size.Around()+1)*len(shifts))}
	nose := size.Side + size.Wake
	for direction, side := range [][]complex128{upper, lower} {
		var angle float64 // of focus − z, continued from the nose so that the wake may cross the root's branch cut
		for k, z := range side {
			angle += math.Remainder(cmplx.Phase(focus-z)-angle, 2*math.Pi)
			bump := cmplx.Rect(math.Sqrt(cmplx.Abs(focus-z)), angle/2)
			line := g.Points[(nose+k*(2*direction-1))*len(shifts):]
			for j, shift := range shifts {
				line[j] = z - complex(shift, 0)*(2*bump+complex(shift, 0)) // focus − (bump + shift)²
			}
		}
	}
	return g, g.checkConvex()
}

// Station returns the x of the points that lie k cells behind the nose.
func (s Size) Station(k int) float64 {
	root := math.Sin(tailAngle*(float64(k)/float64(s.Side))) / math.Sin(tailAngle)
	return root * root
}

// Sides returns the grid's points on each side of the airfoil, from the nose to the tail.
func Sides(shape Shape, size Size) (upper, lower []complex128, err error) {
	for k := range size.Side + 1 {
		x := size.Station(k)
		top, bottom := shape(x)
		if k == 0 || k == size.Side {
			top = (top + bottom) / 2
			bottom = top
		} else if !(top > bottom) {
			return nil, nil, fmt.Errorf("the upper side is not above the lower at x = %.3g", x)
		}
		upper = append(upper, complex(x, top))
		lower = append(lower, complex(x, bottom))
	}
	return upper, lower, nil
}

// innerLine returns the points from the nose to the end of the wake, by way of each side. The wake is level.
func innerLine(shape Shape, size Size) (upper, lower []complex128, err error) {
	if upper, lower, err = Sides(shape, size); err != nil {
		return nil, nil, err
	}
	tail := upper[size.Side]
	for _, distance := range geometric(real(tail-upper[size.Side-1]), farField-1, size.Wake)[1:] {
		upper = append(upper, tail+complex(distance, 0))
		lower = append(lower, tail+complex(distance, 0))
	}
	return upper, lower, nil
}

// noseFocus returns the point of the camber line at the focus of the parabola y² = 4·f·x that fits the nose.
func noseFocus(shape Shape) complex128 {
	const x = 0.005
	upper, lower := shape(x)
	f := min((upper-lower)*(upper-lower)/(16*x), 0.25)
	upper, lower = shape(f)
	return complex(f, (upper+lower)/2)
}

// geometric returns n + 1 points from 0 to total, whose steps start at first < total/n and grow by a constant factor.
func geometric(first, total float64, n int) []float64 {
	points := make([]float64, n+1)
	overshoots := func(factor float64) bool {
		step := first
		for k := range n {
			points[k+1] = points[k] + step
			step *= factor
		}
		return points[n] > total
	}
	overshoots(bisect(1, total/first, overshoots))
	return points
}

// bisect returns, to rounding, the point between from and to at which passed turns true.
func bisect(from, to float64, passed func(float64) bool) float64 {
	for range 64 {
		if middle := (from + to) / 2; passed(middle) {
			to = middle
		} else {
			from = middle
		}
	}
	return to
}

// checkConvex requires every cell to turn the same way at all four corners.
func (g Grid) checkConvex() error {
	for i := range g.Around() {
		for j := range g.Outward {
			corners := [4]complex128{g.At(i, j), g.At(i, j+1), g.At(i+1, j+1), g.At(i+1, j)}
			for k, z := range corners {
				if turn := imag(cmplx.Conj(corners[(k+1)%4]-z) * (corners[(k+3)%4] - z)); !(turn > 0) {
					return fmt.Errorf("the grid folds at (%.3g, %.3g): the shape is too steep there", real(z), imag(z))
				}
			}
		}
	}
	return nil
}

// Coarsen returns the grid of every second line, and for each cell of g, numbered i*Outward + j, the coarse cell that
// holds it. Lines are counted from the nose, the tail and the wall, so an odd count leaves a last cell as it is.
func (g Grid) Coarsen() (coarse Grid, parents []int) {
	coarse.Size = g.Halved()
	var columns []int
	for i := range g.Around() + 1 {
		k := max(i-g.Side-g.Wake, g.Side+g.Wake-i) // from the nose
		if k < g.Side && k%2 == 0 || k >= g.Side && (k-g.Side)%2 == 0 || k == g.Side+g.Wake {
			columns = append(columns, i)
		}
	}
	for c, i := range columns {
		for j := range coarse.Outward + 1 {
			coarse.Points = append(coarse.Points, g.At(i, min(2*j, g.Outward)))
		}
		for ; c+1 < len(columns) && i < columns[c+1]; i++ {
			for j := range g.Outward {
				parents = append(parents, c*coarse.Outward+j/2)
			}
		}
	}
	return coarse, parents
}
