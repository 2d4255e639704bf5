package euler

// wallPressure writes the pressure at the points of the airfoil to dst, [2·Side + 1]: the mean of the values that are
// reconstructed, along the wall, from the force on the faces on either side.
func (l *level) wallPressure(dst []float64) {
	n := 2 * l.Side
	onFaces := make([]float64, n)
	for s := range n {
		ln := &l.spokes[s]
		left, right := l.faceStates(ln, secondOrder)
		f := ln.faces[0]
		force := roeFlux(left[0], right[0], f)
		onFaces[ln.cells[0]/l.Outward-l.Wake] = (force.u*f.nx + force.v*f.ny) / f.length
	}
	clear(dst)
	for k, p := range onFaces {
		start, end := vanAlbada(onFaces[max(k-1, 0)], p, onFaces[min(k+1, n-1)])
		dst[k] += start / 2
		dst[k+1] += end / 2
	}
	tail := dst[0] + dst[n]
	dst[0], dst[n] = tail, tail
}

// pointPressure writes the pressure at the grid's points to dst, [Around + 1][Outward + 1]: that of wall on the
// airfoil, and elsewhere the mean of the cells that meet there.
func (l *level) pointPressure(dst, wall []float64) {
	cell := func(i, j int) float64 {
		i = min(max(i, 0), l.Around()-1)
		if j < 0 {
			i, j = l.Around()-1-i, 0 // across the wake
		}
		return l.q[i*l.Outward+min(j, l.Outward-1)].p
	}
	for i := range l.Around() + 1 {
		for j := range l.Outward + 1 {
			dst[i*(l.Outward+1)+j] = ((cell(i-1, j-1) + cell(i, j-1)) + (cell(i-1, j) + cell(i, j))) / 4
		}
	}
	for k, p := range wall {
		dst[(l.Wake+k)*(l.Outward+1)] = p
	}
}
