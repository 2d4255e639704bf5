package advdiff

// laneCount is the number of modes that are solved together. Each sweep of a tridiagonal solve waits on its previous
// node, so four independent sweeps take little longer than one.
const laneCount = 4

// lanes holds a number for each of four consecutive modes. The compiler keeps a struct in registers, but not an array.
type lanes struct{ a, b, c, d float64 }

func broadcast(x float64) lanes { return lanes{x, x, x, x} }

func (v lanes) add(w lanes) lanes     { return lanes{v.a + w.a, v.b + w.b, v.c + w.c, v.d + w.d} }
func (v lanes) sub(w lanes) lanes     { return lanes{v.a - w.a, v.b - w.b, v.c - w.c, v.d - w.d} }
func (v lanes) mul(w lanes) lanes     { return lanes{v.a * w.a, v.b * w.b, v.c * w.c, v.d * w.d} }
func (v lanes) scale(x float64) lanes { return lanes{v.a * x, v.b * x, v.c * x, v.d * x} }
func (v lanes) reciprocal() lanes     { return lanes{1 / v.a, 1 / v.b, 1 / v.c, 1 / v.d} }
