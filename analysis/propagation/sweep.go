package propagation

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/internal/lists"
)

// replicates is the number of independent nets in a design.
const replicates = 32

// An evaluator runs a surrogate on all threads.
type evaluator struct {
	*response.Surrogate
	workers   []*worker
	blockRows int
	chosen    []int // the positions in y of the values that are studied
	advance   func(evaluations int)
	// evaluations counts the rows predicted, and failed those that have no prediction.
	evaluations, failed atomic.Int64
}

// A worker holds the map and the memory of one thread.
type worker struct {
	*evaluator
	model response.Map
	x, y  []float64
	// a, b and mixed are points, and ya, yb, yMixed and yTotal their values, for the Sobol indices.
	a, b, mixed, ya, yb, yMixed, yTotal []float64
}

func newEvaluator(s *response.Surrogate, chosen []int, threads int) (*evaluator, error) {
	// A block fits a cache and takes a fraction of a second, but has the rows that pay for reading the weights.
	const mostValues, mostCost, leastRows, mostRows = 1 << 14, 1 << 33, 16, 256
	e := &evaluator{Surrogate: s, chosen: chosen, blockRows: mostRows}
	rowValues := max(s.Space.Dim(), len(s.Names))
	for e.blockRows > leastRows && (e.blockRows*rowValues > mostValues || e.blockRows*s.Cost > mostCost) {
		e.blockRows /= 2
	}
	for range threads {
		model, err := s.NewMap(1)
		if err != nil {
			e.close()
			return nil, err
		}
		e.workers = append(e.workers, &worker{evaluator: e, model: model})
	}
	return e, nil
}

func (e *evaluator) close() {
	for _, w := range e.workers {
		w.model.Close()
	}
}

func resize(list *[]float64, n int) []float64 {
	*list = lists.Resized(*list, n)
	return *list
}

// parameters maps rows of the cube to the parameters, in memory that the next call reuses.
func (w *worker) parameters(u []float64) []float64 {
	w.Space.Quantiles(resize(&w.x, len(u)), u)
	return w.x
}

// evaluate writes the chosen values at each row of x to dst, [values][rows]. A row that failed is NaN throughout.
func (w *worker) evaluate(ctx context.Context, dst, x []float64) error {
	rows, width := len(x)/w.Space.Dim(), len(w.Names)
	y := resize(&w.y, rows*width)
	if err := w.model.Values(y, x); err != nil {
		return err
	}
	for row := 0; artifacts.FirstNotFinite(y[row*width:]) >= 0; row++ {
		row += artifacts.FirstNotFinite(y[row*width:]) / width
		floats.AddConst(math.NaN(), y[row*width:][:width])
		w.failed.Add(1)
	}
	for v, at := range w.chosen {
		column := dst[v*rows:][:rows]
		for row := range column {
			column[row] = y[row*width+at]
		}
	}
	w.evaluations.Add(int64(rows))
	w.advance(rows)
	return ctx.Err()
}

// A design is a set of points in the cube, in equal replicates.
type design struct {
	nets []net
	size int // of each
}

// newDesign returns n points, a multiple of replicates. Designs for different purposes are independent.
func newDesign(seed, purpose uint64, dim, n int) design {
	return designOf(replicates, seed, purpose, dim, n)
}

// designOf is newDesign with another number of replicates.
func designOf(nets int, seed, purpose uint64, dim, n int) design {
	d := design{size: n / nets}
	random := rand.New(rand.NewPCG(seed, purpose))
	for range nets {
		d.nets = append(d.nets, newNet(random, dim, d.size))
	}
	return d
}

// A block is consecutive points of one replicate, from point first of the whole design.
type block struct {
	first, rows int
	u           []float64 // [rows][dim]
	sums        []float64 // zero at first
}

// sweep visits each block of a design on some thread, and returns the total of the blocks' sums in each replicate.
// They are added in a fixed order.
func (e *evaluator) sweep(
	ctx context.Context, d design, sums int, visit func(context.Context, *worker, block) error,
) ([][]float64, error) {
	totals, added := make([][]float64, len(d.nets)), make([]int, len(d.nets))
	for r := range totals {
		totals[r] = make([]float64, sums)
	}
	var taken atomic.Int64
	turn := sync.NewCond(&sync.Mutex{})
	dim := len(d.nets[0].shift)
	threads, ctx := errgroup.WithContext(ctx)
	for _, w := range e.workers {
		threads.Go(func() (err error) {
			point, u, own := make([]uint64, dim), make([]float64, e.blockRows*dim), make([]float64, sums)
			for err == nil {
				task := int(taken.Add(1)) - 1
				r, first := task%len(d.nets), task/len(d.nets)*e.blockRows
				rows := min(e.blockRows, d.size-first)
				if rows <= 0 {
					break
				}
				d.nets[r].fill(u[:rows*dim], point, first)
				clear(own)
				err = visit(ctx, w, block{r*d.size + first, rows, u[:rows*dim], own})
				turn.L.Lock()
				for added[r] < first {
					turn.Wait()
				}
				floats.Add(totals[r], own)
				added[r] += rows
				turn.L.Unlock()
				turn.Broadcast()
			}
			return err
		})
	}
	return totals, threads.Wait()
}
