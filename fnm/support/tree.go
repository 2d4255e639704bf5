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
}

// newTree takes over the points, and leaves out repeated ones.
func newTree(points [][]float64) tree {
	slices.SortFunc(points, slices.Compare)
	points = slices.CompactFunc(points, slices.Equal)
	t := tree{points, make([]int, len(points))}
	t.arrange(0, len(points))
	return t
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

// has reports whether some point lies nearer to u than radius.
func (t *tree) has(u []float64, radius float64) bool {
	q := query{best: radius * radius, enough: radius * radius, found: -1}
	return t.search(&q, u, 0, len(t.points))
}

// search looks among a run of the points, and reports whether it found one that is near enough.
func (t *tree) search(q *query, u []float64, first, end int) bool {
	for first < end {
		middle := (first + end) / 2
		p, squares := t.points[middle][:len(u)], 0.0
		for j, v := range u {
			squares += (v - p[j]) * (v - p[j])
		}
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
