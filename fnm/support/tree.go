package support

import (
	"cmp"
	"math"
	"slices"
)

// A tree is a k-d tree. The middle one of any run of its points parts the others along its axis.
type tree struct {
	points [][]float64
	axes   []int
	// hints has a point in each cell that has any, of a grid with so many cells along the first few axes.
	hints [][]float64
	side  int
}

// newTree takes over the points, and leaves out repeated ones.
func newTree(points [][]float64) tree {
	slices.SortFunc(points, slices.Compare)
	points = slices.CompactFunc(points, slices.Equal)
	t := tree{points: points, axes: make([]int, len(points))}
	if len(points) == 0 {
		return t
	}
	t.arrange(0, len(points))
	const pointsPerCell = 4
	axes := float64(min(len(points[0]), gridAxes))
	t.side = max(int(math.Pow(float64(len(points))/pointsPerCell, 1/axes)), 1)
	t.hints = make([][]float64, int(math.Pow(float64(t.side), axes)))
	for _, p := range points {
		t.hints[t.cell(p)] = p
	}
	return t
}

const gridAxes = 6

// cell returns the position among the hints of a point in or around the unit cube.
func (t *tree) cell(u []float64) (at int) {
	if t.side == 1 {
		return 0
	}
	for _, v := range u[:min(len(u), gridAxes)] {
		at = at*t.side + min(max(int(v*float64(t.side)), 0), t.side-1)
	}
	return at
}

func squaredDistance(u, p []float64) (squares float64) {
	p = p[:len(u)]
	odd, j := 0.0, 1 // two sums need not wait for each other
	for ; j < len(u); j += 2 {
		a, b := u[j-1]-p[j-1], u[j]-p[j]
		squares += a * a
		odd += b * b
	}
	if j == len(u) {
		squares += (u[j-1] - p[j-1]) * (u[j-1] - p[j-1])
	}
	return squares + odd
}

func (t *tree) arrange(first, end int) {
	points := t.points[first:end]
	if len(points) < 2 {
		return
	}
	axis, widest := 0, 0.0
	for j := range points[0] {
		least, greatest := math.Inf(1), math.Inf(-1)
		for _, p := range points {
			least, greatest = min(least, p[j]), max(greatest, p[j])
		}
		if greatest-least > widest {
			axis, widest = j, greatest-least
		}
	}
	slices.SortStableFunc(points, func(a, b []float64) int { return cmp.Compare(a[axis], b[axis]) })
	middle := (first + end) / 2
	t.axes[middle] = axis
	t.arrange(first, middle)
	t.arrange(middle+1, end)
}

// A query looks for the point that is nearest to u. Its distances are squared.
type query struct {
	// best is the distance of the point found, and at first the bound on it. One within enough ends the search.
	best, enough float64
	found        int
	// others leaves out a point at u itself.
	others bool
}

// nearest returns the nearest point and its distance, or nil and infinity.
func (t *tree) nearest(u []float64, others bool) ([]float64, float64) {
	q := query{best: math.Inf(1), enough: -1, found: -1, others: others}
	t.search(&q, u, 0, len(t.points))
	if q.found < 0 {
		return nil, q.best
	}
	return t.points[q.found], math.Sqrt(q.best)
}

// ranked returns the k-th nearest point, or the farthest if there are fewer.
func (t *tree) ranked(u []float64, k int) []float64 {
	var nearest [][]float64
	var squares []float64 // of their distances, in order
	for _, p := range t.points {
		square := squaredDistance(u, p)
		if len(squares) < k || square < squares[k-1] {
			at, _ := slices.BinarySearch(squares, square)
			squares = slices.Insert(squares[:min(len(squares), k-1)], at, square)
			nearest = slices.Insert(nearest[:len(squares)-1], at, p)
		}
	}
	return nearest[len(nearest)-1]
}

// has reports whether some point lies nearer to u than radius.
func (t *tree) has(u []float64, radius float64) bool {
	if t.hints == nil {
		return false
	}
	if hint := t.hints[t.cell(u)]; hint != nil && squaredDistance(u, hint) < radius*radius {
		return true
	}
	q := query{best: radius * radius, enough: radius * radius, found: -1}
	return t.search(&q, u, 0, len(t.points))
}

// search looks among a run of the points, and reports whether it found one that is near enough.
func (t *tree) search(q *query, u []float64, first, end int) bool {
	for first < end {
		middle := (first + end) / 2
		p := t.points[middle]
		squares := squaredDistance(u, p)
		if squares < q.best && (squares > 0 || !q.others) {
			q.best, q.found = squares, middle
			if squares <= q.enough {
				return true
			}
		}
		across := u[t.axes[middle]] - p[t.axes[middle]]
		nearFirst, nearEnd := first, middle
		if across < 0 {
			first = middle + 1
		} else {
			nearFirst, nearEnd, end = middle+1, end, middle
		}
		if t.search(q, u, nearFirst, nearEnd) {
			return true
		}
		if !(across*across < q.best) {
			break
		}
	}
	return false
}
