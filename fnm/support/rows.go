package support

import "math"

// Vectors returns the sample of the solved rows and that of the failed ones, to single precision. A row has a slice
// for each input, which is nil for a field. There are none if the vectors have more than 64 values.
func (s *Support) Vectors() (solved, failed [][][]float64) {
	return s.vectorsOf(s.solved), s.vectorsOf(s.allFailed)
}

// vectorsOf undoes place.
func (s *Support) vectorsOf(t tree) (rows [][][]float64) {
	for _, u := range t.points {
		x := make([]float64, len(u))
		for j, i := range s.intervals[:len(u)] {
			x[j] = s.origins[j] + u[j]*i.length()
			if i.logarithmic {
				x[j] = math.Exp(x[j])
			}
		}
		row := make([][]float64, len(s.inputs))
		for i, q := range s.inputs {
			if !q.IsField() {
				row[i], x = x[:q.Size()], x[q.Size():]
			}
		}
		rows = append(rows, row)
	}
	return rows
}
