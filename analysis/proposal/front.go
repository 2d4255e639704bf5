package proposal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/optimization"
)

// A front is the set of costs that no run beats in every objective, and that beat a reference point in each. It parts
// what would improve on them into boxes.
type front struct {
	// levels has the ends of the boxes along each objective, in increasing order from −∞.
	levels [][]float64
	// boxes has, for each objective, the positions of a box's two ends among its levels.
	boxes [][][2]int
}

func newFront(costs [][]float64, reference []float64) front {
	costs = slices.DeleteFunc(slices.Clone(costs), func(c []float64) bool { return !optimization.Covers(c, reference) })
	boxes := improving(costs, reference)
	f := front{levels: make([][]float64, len(reference)), boxes: make([][][2]int, len(boxes))}
	for k := range reference {
		for _, box := range boxes {
			f.levels[k] = append(f.levels[k], box[k][:]...)
		}
		slices.Sort(f.levels[k])
		f.levels[k] = slices.Compact(f.levels[k])
		for i, box := range boxes {
			low, _ := slices.BinarySearch(f.levels[k], box[k][0])
			high, _ := slices.BinarySearch(f.levels[k], box[k][1])
			f.boxes[i] = append(f.boxes[i], [2]int{low, high})
		}
	}
	return f
}

// improving returns the ends of boxes that fill what lies below the reference and is covered by none of the costs.
// It cuts slices along the first objective. In each, only the costs before it matter, and only in the others.
func improving(costs [][]float64, reference []float64) (boxes [][][2]float64) {
	costs = optimization.NonDominated(costs, func(c []float64) []float64 { return c })
	slices.SortFunc(costs, slices.Compare)
	low := math.Inf(-1)
	if len(reference) == 1 {
		return [][][2]float64{{{low, append(costs, reference)[0][0]}}}
	}
	var before [][]float64
	for _, c := range append(costs, reference) {
		for _, rest := range improving(before, reference[1:]) {
			boxes = append(boxes, append([][2]float64{{low, c[0]}}, rest...))
		}
		low, before = c[0], append(before, c[1:])
	}
	return boxes
}

// logGain returns the logarithm of the volume that a run is expected to add to what the front covers. With independent
// costs c_k and Ψ_k(level) = E[max(level − c_k, 0)], whose logarithm is given, that is
//
//	Σ_boxes Π_k (Ψ_k(high_k) − Ψ_k(low_k)).
//
// For one objective it is the expected improvement.
func (f front) logGain(logPsi func(k int, level float64) float64) (logarithm float64) {
	psi := make([][]float64, len(f.levels)) // over the greatest of each
	for k, levels := range f.levels {
		psi[k] = []float64{math.Inf(-1)}
		for _, level := range levels[1:] {
			psi[k] = append(psi[k], logPsi(k, level))
		}
		greatest := floats.Max(psi[k])
		logarithm += greatest
		for i, value := range psi[k] {
			psi[k][i] = math.Exp(value - greatest)
		}
	}
	sum := math.SmallestNonzeroFloat64
	for _, box := range f.boxes {
		volume := 1.0
		for k, ends := range box {
			volume *= max(psi[k][ends[1]]-psi[k][ends[0]], 0)
		}
		sum += volume
	}
	return logarithm + math.Log(sum)
}
