package gp

import (
	"fnmflow/internal/compute/dense"
	"fnmflow/quantity"
)

// Need estimates the bytes that a fit on one thread takes besides its data, and those that each further thread adds.
func Need(inputs, outputs []quantity.Quantity, rows int) (first, further int) {
	var ranks [2]int
	bases, reducing := 0, 0
	for side, quantities := range [][]quantity.Quantity{inputs, outputs} {
		for _, q := range quantities {
			size, rank := q.Size(), q.Size()
			if hasComponents(q) {
				rank = min(size, rows, []int{maxInputRank, maxOutputRank}[side])
				samples := samplesToReduce(rows, size) + 4*(rank+extraDirections) + blockRows
				reducing = max(reducing, samples*size+4*rows*rank)
				if side == 0 && !q.IsField() {
					rank = min(size, maxInputValues)
				}
				bases += 2 * rank * size // the model file has a copy
			}
			ranks[side] += rank
		}
	}
	tuned := min(rows, mostTuningRows)
	matrices := max(2*(tuned*tuned+fewRows*fewRows)+tuned*dense.Band, rows*rows)
	further = matrices + 4*rows*(ranks[0]+min(ranks[1], maxOutputRank/2))
	return 8 * (max(further, reducing) + bases + 3*rows*ranks[0] + 4*rows*ranks[1]), 8 * further
}
