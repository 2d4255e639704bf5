package euler

import "gonum.org/v1/gonum/mat"

// anderson accelerates a fixed-point iteration x ← g(x): it takes the combination of the last few g(x) whose
// combination of steps g(x) − x is shortest. For a linear g it is GMRES.
type anderson struct {
	// images and steps hold the differences between successive g(x), and between successive g(x) − x.
	images, steps [][]vector
	image, step   []vector
	gram          *mat.SymDense
	calls         int
}

func newAnderson(depth, cells int) *anderson {
	a := &anderson{image: make([]vector, cells), step: make([]vector, cells), gram: mat.NewSymDense(depth, nil)}
	for range depth {
		a.images = append(a.images, make([]vector, cells))
		a.steps = append(a.steps, make([]vector, cells))
	}
	return a
}

// forget starts a new iteration.
func (a *anderson) forget() { a.calls = 0 }

// improve replaces image = g(x) with the next iterate.
func (a *anderson) improve(image, x []vector) {
	depth := len(a.steps)
	newest, known := (a.calls+depth-1)%depth, min(a.calls, depth)
	a.calls++
	for c, g := range image {
		step := g.minus(x[c])
		a.images[newest][c] = g.minus(a.image[c])
		a.steps[newest][c] = step.minus(a.step[c])
		a.image[c], a.step[c] = g, step
	}
	if known == 0 {
		return
	}
	weights := mat.NewVecDense(known, nil)
	for k, earlier := range a.steps[:known] {
		var withNewest, withStep float64
		latest, step := a.steps[newest][:len(image)], a.step[:len(image)]
		for c, d := range earlier[:len(image)] {
			withNewest += d.dot(latest[c])
			withStep += d.dot(step[c])
		}
		a.gram.SetSym(k, newest, withNewest)
		weights.SetVec(k, withStep)
	}
	var normal mat.Cholesky
	if !normal.Factorize(a.gram.SliceSym(0, known)) || normal.SolveVecTo(weights, weights) != nil {
		a.forget()
		return
	}
	for c, g := range image {
		var correction vector
		for k, w := range weights.RawVector().Data {
			correction = correction.minus(a.images[k][c].times(w))
		}
		image[c] = advance(g, correction)
	}
}
