// Package dense is linear algebra in double precision, where gonum's is too slow, as in a Gaussian process: products on
// the processor's vector unit, and a Cholesky factorisation made of them. Each call uses one core.
package dense

// A Matrix is a view of numbers: element (i, j) is data[i*rowStride+j*columnStride].
type Matrix struct {
	Rows, Columns           int
	data                    []float64
	rowStride, columnStride int
}

// New returns a matrix of zeros. Its rows are an odd number of cache lines apart, so they use different cache sets.
func New(rows, columns int) Matrix {
	const line = 8
	stride := ((columns+line-1)/line | 1) * line
	return Matrix{rows, columns, make([]float64, rows*stride), stride, 1}
}

// Over returns the matrix whose rows lie one after another in data.
func Over(data []float64, rows, columns int) Matrix {
	return Matrix{rows, columns, data[:rows*columns], columns, 1}
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float64 { return m.data[i*m.rowStride+j*m.columnStride] }

// Row returns the memory of a row. It panics on a transposed view.
func (m Matrix) Row(i int) []float64 {
	if m.columnStride != 1 {
		panic("dense: the rows of a transposed view are not contiguous")
	}
	return m.data[i*m.rowStride:][:m.Columns]
}

// T returns the transposed view.
func (m Matrix) T() Matrix { return Matrix{m.Columns, m.Rows, m.data, m.columnStride, m.rowStride} }

// RowRange returns the view of rows lo to hi-1.
func (m Matrix) RowRange(lo, hi int) Matrix {
	if lo < 0 || hi < lo || hi > m.Rows {
		panic("dense: range outside the matrix")
	}
	m.Rows, m.data = hi-lo, m.data[min(lo*m.rowStride, len(m.data)):]
	return m
}

// ColumnRange returns the view of columns lo to hi-1.
func (m Matrix) ColumnRange(lo, hi int) Matrix { return m.T().RowRange(lo, hi).T() }

// Square returns the view of rows and columns lo to hi-1.
func (m Matrix) Square(lo, hi int) Matrix { return m.RowRange(lo, hi).ColumnRange(lo, hi) }

// Copy sets m to source, which may be transposed, and returns m.
func (m Matrix) Copy(source Matrix) Matrix {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] = source.At(i, j)
		}
	}
	return m
}

// Clone returns a copy of m with contiguous rows.
func (m Matrix) Clone() Matrix { return New(m.Rows, m.Columns).Copy(m) }

// Flat returns a copy of m's elements, row after row.
func (m Matrix) Flat() []float64 {
	flat := make([]float64, m.Rows*m.Columns)
	Over(flat, m.Rows, m.Columns).Copy(m)
	return flat
}
