package proposal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/fnm/support"
	"fnmflow/internal/jobs"
	"fnmflow/quantity"
)

// A point is a run, or a place for one.
type point struct {
	// v is its place in the region, and nil for a run that was given. x are its parameters, and z those on the scales.
	v, x, z []float64
	// mean and deviation are those of the observables. They are NaN where the surrogate has no prediction.
	mean, deviation []float64
	// result is what the solver gave at a run, as far as that is known, and otherwise the mean.
	result []float64
	// weight is the share of the prior that a point of the pool stands for.
	weight float64
	// fails tells that the model knows the solver to fail there.
	fails bool
}

func (p *point) isPredicted() bool { return artifacts.FirstNotFinite(p.mean) < 0 }

// setResult keeps the mean for each value that is NaN.
func (p *point) setResult(y []float64) {
	p.result = slices.Clone(p.mean)
	for at, value := range y {
		if quantity.IsFinite(value) {
			p.result[at] = value
		}
	}
}

// A survey is what all strategies know: the surrogate over a pool of points, and the runs so far.
type survey struct {
	Purpose
	Settings
	surrogate *response.Surrogate
	region    *optimization.Region
	maps      []response.Map // one for each thread
	random    *rand.Rand
	scales    []scale // of each parameter
	// positions are the values of y that matter, and spreads has the standard deviation of every value over the prior.
	positions []int
	spreads   []float64
	// signs has that of each value whose errors are relative ones, and 0 for the others.
	signs []float64

	pool, solved, failed, running []*point
	// taken are all runs, with those chosen so far.
	taken   []*point
	process *process
}

func newSurvey(surrogate *response.Surrogate, purpose Purpose, settings Settings) (*survey, error) {
	s := &survey{
		Purpose: purpose, Settings: settings, surrogate: surrogate,
		region:    optimization.NewRegion(surrogate.Space, optimization.UsualReach),
		random:    rand.New(rand.NewPCG(settings.Seed, uint64(len(settings.Runs.Solved)+len(settings.Runs.Failed)))),
		positions: purpose.positions(len(surrogate.Names)),
	}
	if purpose.Limits != nil {
		s.region = optimization.NewRegion(surrogate.Space, 2*optimization.UsualReach)
	}
	for range min(settings.Threads, starts) {
		m, err := surrogate.NewMap(1)
		if err != nil {
			s.close()
			return nil, err
		}
		s.maps = append(s.maps, m)
	}
	return s, nil
}

func (s *survey) close() {
	for _, m := range s.maps {
		m.Close()
	}
}

// fill draws the pool, predicts it and the runs, and fits the process.
func (s *survey) fill(ctx context.Context) error {
	if err := s.drawPool(); err != nil {
		return err
	}
	s.scales = scalesOf(s.pool)
	s.solved, s.failed, s.running = pointsAt(s.Runs.Solved), pointsAt(s.Runs.Failed), pointsAt(s.Running)
	s.taken = slices.Concat(s.solved, s.failed)
	if err := s.predictAll(ctx, slices.Concat(s.pool, s.taken, s.running)); err != nil {
		return err
	}
	for i, result := range s.Runs.Results {
		s.solved[i].setResult(result)
	}
	hasNone := func(p *point) bool { return !p.isPredicted() }
	s.pool, s.solved = slices.DeleteFunc(s.pool, hasNone), slices.DeleteFunc(s.solved, hasNone)
	if len(s.pool) == 0 {
		return errors.New("the model has no prediction for any draw of the prior")
	}
	weights := collect(s.pool, func(p *point) float64 { return p.weight })
	s.spreads = make([]float64, len(s.surrogate.Names))
	s.signs = make([]float64, len(s.surrogate.Names))
	for _, at := range s.positions {
		s.signs[at] = signIfRelative(slices.Concat(s.pool, s.solved), at)
		if math.IsNaN(s.pool[0].deviation[at]) {
			return fmt.Errorf("the model does not know its error in %q; train it again, with validation rows",
				s.surrogate.Names[at])
		}
		s.spreads[at] = stat.PopStdDev(collect(s.pool, func(p *point) float64 { return p.mean[at] }), weights)
		if !(s.spreads[at] > quantity.Rounding*math.Abs(s.pool[0].mean[at])) {
			s.spreads[at] = cmp.Or(s.pool[0].deviation[at], 1)
		}
	}
	return s.fitProcess(ctx)
}

// signIfRelative returns the sign of a value of y, if it has just one and its standard deviation follows its size, and
// else 0. A model that has learned its logarithm shows that, whatever its kind.
func signIfRelative(points []*point, at int) float64 {
	sign := math.Copysign(1, points[0].mean[at])
	absolute := collect(points, func(p *point) float64 { return math.Log(p.deviation[at]) })
	relative := collect(points, func(p *point) float64 { return math.Log(sign * p.deviation[at] / p.mean[at]) })
	isOther := func(p *point) bool { return !(sign*p.result[at] > 0) }
	if !slices.ContainsFunc(points, isOther) && stat.Variance(relative, nil) < stat.Variance(absolute, nil) {
		return sign
	}
	return 0
}

// drawPool spreads points over the prior. A limit may lie far out in its tails, so that pool is larger and wider.
func (s *survey) drawPool() error {
	size, widest := max(1024, 4*(s.N+len(s.Running))), 1.0
	if s.Limits != nil {
		size, widest = 8192, 3
	}
	points, weights, err := s.region.Sample(size, widest, s.random.Uint64())
	for i, v := range points {
		p := s.pointAt(v)
		p.weight = weights[i]
		s.pool = append(s.pool, p)
	}
	return err
}

func (s *survey) pointAt(v []float64) *point { return &point{v: v, x: s.region.Parameters(v)} }

func pointsAt(xs [][]float64) (points []*point) {
	for _, x := range xs {
		points = append(points, &point{x: x})
	}
	return points
}

func collect(points []*point, value func(*point) float64) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = value(p)
	}
	return values
}

// predictAll is predict on all threads.
func (s *survey) predictAll(ctx context.Context, points []*point) error {
	const batch = 96
	batches := slices.Collect(slices.Chunk(points, batch))
	return jobs.Share(ctx, s.maps, len(batches), func(m response.Map, i int) error { return s.predict(m, batches[i]) })
}

// predict completes points that have their parameters.
func (s *survey) predict(m response.Map, points []*point) error {
	var x []float64
	for _, p := range points {
		x = append(x, p.x...)
	}
	width := len(s.surrogate.Names)
	means, deviations := make([]float64, len(points)*width), make([]float64, len(points)*width)
	if err := m.Deviations(means, deviations, x); err != nil {
		return err
	}
	for i, p := range points {
		p.mean, p.deviation = means[i*width:][:width], deviations[i*width:][:width]
		p.result = p.mean
		p.z = make([]float64, len(p.x))
		for j, scale := range s.scales {
			p.z[j] = scale.apply(p.x[j])
		}
		p.fails = len(s.failed) > 0 && m.Excess(p.x).Cause == support.SolverFailed
	}
	return nil
}

// logWorth returns the logarithm of the factor on a point's merit for its being new and likely to be solved.
// That chance is the share of solved runs around it. It counts several times over, since a model that has seen
// nothing where the solver fails tends to promise much there.
func (s *survey) logWorth(p *point) float64 {
	const repeats, power = 1e-3, 4
	isRepeated := func(run *point) bool { return floats.Distance(p.z, run.z, math.Inf(1)) < repeats }
	if !p.isPredicted() || p.fails || slices.ContainsFunc(s.taken, isRepeated) {
		return math.Inf(-1)
	}
	if len(s.failed) == 0 {
		return 0
	}
	var solved, failed float64
	for _, run := range s.solved {
		solved += closeness(p.z, run.z)
	}
	for _, run := range s.failed {
		failed += closeness(p.z, run.z)
	}
	return -power * math.Log1p(failed/solved)
}

// closeness is the weight of Shepard's interpolation, with a power that lets the nearest few points decide.
func closeness(a, b []float64) float64 {
	squares := 1e-12
	for j := range a {
		squares += (a[j] - b[j]) * (a[j] - b[j])
	}
	return math.Pow(squares, -float64(min(2+len(a)/2, 8)))
}

// onScale takes a value of y to the scale on which the model's errors are symmetric, and returns the slope of that.
func (s *survey) onScale(y float64, at int) (value, slope float64) {
	if sign := s.signs[at]; sign != 0 {
		size := max(sign*y, math.SmallestNonzeroFloat32)
		return sign * math.Log(size), 1 / size
	}
	return y, 1
}

// normal returns the mean and the standard deviation of a value of y on that scale.
func (s *survey) normal(p *point, at int) (mean, deviation float64) {
	mean, slope := s.onScale(p.mean[at], at)
	return mean, slope * p.deviation[at]
}

// slack returns how far a point lies within a bound, and the standard deviation of that, on that scale.
func (s *survey) slack(p *point, c optimization.Constraint) (slack, deviation float64) {
	mean, deviation := s.normal(p, c.At)
	bound, _ := s.onScale(c.Bound, c.At)
	return c.Sign() * (bound - mean), deviation
}
