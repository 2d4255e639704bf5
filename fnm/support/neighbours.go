package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/internal/lists"
)

// place returns the vector values among x, each as a share of its range, in the memory of dst if that is large enough.
func (s *Support) place(dst, x []float64) []float64 {
	u := lists.Resized(dst, s.values)
	x, origins, scales := x[:len(u)], s.origins[:len(u)], s.scales[:len(u)]
	for j := range u {
		u[j] = (x[j] - origins[j]) * scales[j]
	}
	for _, j := range s.warped {
		u[j] = (s.intervals[j].warp(x[j]) - origins[j]) * scales[j]
	}
	return u
}

// setPlaces prepares for place. A value that never varied has the scale 0.
func (s *Support) setPlaces() {
	s.origins, s.scales = make([]float64, s.values), make([]float64, s.values)
	for j := range s.values {
		i := &s.intervals[j]
		if i.length() > 0 {
			s.origins[j], s.scales[j] = i.warp(i.least), 1/i.length()
		}
		if i.logarithmic {
			s.warped = append(s.warped, j)
		}
	}
}

// newTree returns the tree of the rows' places, rounded as the model file holds them.
func (s *Support) newTree(rows [][]float64) tree {
	points := make([][]float64, len(rows))
	for r, row := range rows {
		points[r] = s.place(nil, row)
		for j, v := range points[r] {
			points[r][j] = float64(float32(v))
		}
	}
	return newTree(points)
}

// fitNeighbours keeps the solved rows, and a radius that reaches even the corners of a box that they fill.
func (s *Support) fitNeighbours(rows [][]float64) {
	const corners = 1.75
	solved := s.newTree(rows)
	if len(solved.points) < 2 {
		return
	}
	distances := make([]float64, len(solved.points))
	for r, p := range solved.points {
		_, distances[r] = solved.nearest(p, true)
	}
	s.solved, s.radius = solved, max(corners*nearlyGreatest(distances), resolution)
}

// fitFailedRegions keeps those of the candidates that lie beside another failed row, if more failed rows do so than
// would by chance. A crash now and then marks no region.
func (s *Support) fitFailedRegions(failed, candidates [][]float64) {
	const beside = 1.5 // times the distance to a solved row
	all := s.newTree(failed)
	isAmongFailed := func(p []float64, factor float64) bool {
		_, toFailed := all.nearest(p, true)
		return !s.solved.has(p, toFailed/factor)
	}
	clustered, n := 0.0, float64(len(all.points))
	for _, p := range all.points {
		if isAmongFailed(p, 1) {
			clustered++
		}
	}
	// Nearest neighbours often come in pairs, so there are half as many independent trials.
	atRandom := distuv.Binomial{N: math.Ceil(n / 2), P: n / (n + float64(len(s.solved.points)))}
	if clustered == 0 || atRandom.Survival(math.Ceil(clustered/2)-1) > chance {
		return
	}
	points := s.newTree(candidates).points
	s.failed = newTree(slices.DeleteFunc(points, func(p []float64) bool { return !isAmongFailed(p, beside) }))
}

// isolated finds a sample that has no solved row within the radius, or a failed one nearer.
func (s *Support) isolated(x []float64) finding {
	if s.solved.points == nil {
		return finding{}
	}
	var memory [mostJoint]float64
	u := s.place(memory[:0], x)
	mayFail := s.failed.has(u, s.radius)
	if !mayFail && s.solved.has(u, s.radius) {
		return finding{}
	}
	// How far a value may pass its range is for its interval to say, which knows its tail.
	var clamped [mostJoint]float64
	for j, v := range u {
		clamped[j] = min(max(v, 0), 1)
	}
	row, distance := s.solved.nearest(u, false)
	cause := SolverFailed
	switch {
	case row == nil:
		return finding{}
	case !s.solved.has(clamped[:len(u)], s.radius):
		cause = NoRowNearby
	case !mayFail || !s.failed.has(u, distance):
		return finding{}
	}
	farthest := 0
	for j := range u {
		if math.Abs(u[j]-row[j]) > math.Abs(u[farthest]-row[farthest]) {
			farthest = j
		}
	}
	return s.blame(farthest, distance, cause)
}
