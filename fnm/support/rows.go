package support

import "math"

// Vectors returns the sample of the solved rows, to single precision. A row has a slice for each input, which is nil
// for a field. There are none if the vectors have more than 64 values.
func (s *Support) Vectors() (rows [][][]float64) {
	for _, u := range s.solved.points {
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
