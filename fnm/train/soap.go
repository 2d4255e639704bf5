package train

import (
	"cmp"
	"sync"

	"fnmflow/internal/compute"

	"gonum.org/v1/gonum/mat"
)

// SOAP (Vyas et al., "SOAP: Improving and Stabilizing Shampoo using Adam") runs Adam in the eigenvectors of the
// gradient's covariance along the rows and along the columns of each matrix. All modes of a spectral weight share them.

const (
	// maxBasis is the longest side that gets a basis. Finding one costs the cube of its length.
	maxBasis = 256
	// longestInterval is the most steps between two refreshes of the bases.
	longestInterval = 100
	// memory is the share of the covariance that outlives a refresh.
	memory = 0.5
)

// A basis belongs to one side of a weight. Its tensors are square, "RC".
type basis struct {
	label string
	// vectors holds the basis as columns, covariance is expressed in it, and turn leads from it to the next one.
	vectors, covariance, turn compute.Tensor
	values                    []float32
}

// into returns x with matrix applied along the basis's side: Σ x[.., i, ..]·matrix[i, j].
func (b basis) into(g *compute.Graph, x, matrix compute.Tensor) compute.Tensor {
	return g.Product(x.Labels(), x.Rename(b.label, "N"), matrix.Rename("RC", "N"+b.label))
}

func transposed(matrix compute.Tensor) compute.Tensor { return matrix.Rename("RC", "CR") }

// A basisTracker keeps the bases near the eigenvectors.
type basisTracker struct {
	bases   []basis
	turning compute.Graph // moves everything that is expressed in a basis to the next one
	turn    compute.Program
	due     int64
}

func (u *updater) recordSOAP(g *compute.Graph, w, gradient, first, second compute.Tensor) {
	var bases []basis
	for _, d := range w.Shape[len(w.Shape)-2:] {
		if d.Size > 1 && d.Size <= maxBasis {
			bases = append(bases, u.bases.add(d, first, second))
		}
	}
	for _, b := range bases {
		u.state = append(u.state, b.vectors, b.covariance)
		gradient = b.into(g, gradient, b.vectors)
	}
	for _, b := range bases {
		g.Add(b.covariance, gradient.Rename(b.label, "R"), gradient.Rename(b.label, "C"))
	}
	step := compute.NewTemporary(w.Shape)
	g.Set(step, compute.Scalar(0), compute.One)
	g.Adam(step, gradient, first, second, u.rules.At('r', 1))
	for _, b := range bases {
		step = b.into(g, step, transposed(b.vectors))
	}
	g.Add(w, compute.One, step)
}

// add returns a new basis for one dimension of a weight with these moments.
func (t *basisTracker) add(d compute.Dim, first, second compute.Tensor) basis {
	square := compute.Dims("RC", d.Size, d.Size)
	b := basis{
		label:      string(d.Label),
		vectors:    compute.NewVariable(square),
		covariance: compute.NewVariable(square),
		turn:       compute.NewVariable(square),
		values:     make([]float32, square.Len()),
	}
	t.bases = append(t.bases, b)

	g, rows, columns := &t.turning, basis{label: "R"}, basis{label: "C"}
	g.Set(b.vectors, compute.One, columns.into(g, b.vectors, b.turn))
	g.Set(b.covariance, compute.Scalar(memory), rows.into(g, columns.into(g, b.covariance, b.turn), b.turn))
	g.Set(first, compute.One, b.into(g, first, b.turn))
	g.Set(second, compute.One, b.into(g, second, g.Product("RC", b.turn, b.turn))) // variances mix by squared cosines
	return b
}

// begin makes each basis the identity.
func (t *basisTracker) begin(device compute.Device) {
	for _, b := range t.bases {
		n := b.vectors.Shape[0].Size
		for i := range n {
			b.values[i*n+i] = 1
		}
		device.Write(b.vectors, b.values)
	}
}

// refreshIfDue moves the bases on. They change less as training goes on, so the intervals grow.
func (t *basisTracker) refreshIfDue(device compute.Device, step int) (err error) {
	if len(t.bases) == 0 || int64(step) <= t.due {
		return nil
	}
	t.due = int64(step + min(longestInterval, step/4))
	var all sync.WaitGroup
	for _, b := range t.bases {
		err = cmp.Or(err, device.Read(b.values, b.covariance))
		all.Go(func() { improveBasis(b.values, b.turn.Shape[0].Size) })
	}
	all.Wait()
	if err == nil && t.turn == nil {
		t.turn, err = device.Compile(&t.turning)
	}
	if err != nil {
		return err
	}
	for _, b := range t.bases {
		device.Write(b.turn, b.values)
	}
	t.turn.Run()
	return nil
}

// improveBasis replaces a covariance, n × n, by the orthogonal factor of its QR decomposition: one step of the QR
// algorithm, which turns the basis towards the eigenvectors.
func improveBasis(values []float32, n int) {
	covariance := mat.NewDense(n, n, nil)
	for i, x := range values {
		covariance.RawMatrix().Data[i] = float64(x)
	}
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(covariance)
	qr.QTo(&q)
	for i, x := range q.RawMatrix().Data {
		values[i] = float32(x)
	}
}
