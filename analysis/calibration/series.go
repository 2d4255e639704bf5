package calibration

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
)

// A series is the readings of one quantity, at one place or many. Held-out runs cannot tell how the model's errors at
// a thousand places are correlated. So the readings enter the likelihood only through a few principal components of
// the predictions, in which the runs can, and what is left of them tells the noise.
type series struct {
	name, unit string
	// isStated tells that the readings came with their noise.
	isStated bool
	readings []reading
	// basis has an orthonormal row for each component. They apply to the readings divided by their scales.
	basis *mat.Dense
	// first is the position of its first component among those of all series.
	first int
	// spread is the standard deviation of a scaled reading over the prior, in root mean square.
	spread float64
	// scatter is the sum of the squares that are noise alone, and freedom their number.
	scatter, freedom float64
	// unexplained is the most that a held-out run's own values could add to the scatter.
	unexplained float64
	// dependence is the number of neighbouring readings that are worth one independent one.
	dependence float64
}

// A reading is the precision-weighted mean of those of one sensor, which tells all that they do.
type reading struct {
	*Sensor
	count int
	// scale is the standard deviation of the value, or a multiple of it that is the same for the series.
	value, scale float64
}

// seriesOf pools the measurements. It sorts them, so that their order does not matter.
func seriesOf(measurements []Measurement) (all []*series) {
	position := func(m Measurement) int {
		if m.Curve != "" {
			return math.MaxInt
		}
		return m.At[0]
	}
	measurements = slices.SortedFunc(slices.Values(measurements), func(a, b Measurement) int {
		return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a.Curve, b.Curve),
			slices.Compare(a.Place, b.Place),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Noise, b.Noise), cmp.Compare(a.Value, b.Value))
	})
	for len(measurements) > 0 {
		m, repeats := measurements[0], 1
		for repeats < len(measurements) && measurements[repeats].Name == m.Name &&
			(measurements[repeats].Noise > 0) == (m.Noise > 0) {
			repeats++
		}
		name := m.series()
		at := slices.IndexFunc(all, func(s *series) bool { return s.name == name && s.isStated == (m.Noise > 0) })
		if at < 0 {
			at, all = len(all), append(all, &series{name: name, unit: m.Unit, isStated: m.Noise > 0, dependence: 1})
		}
		all[at].pool(measurements[:repeats])
		measurements = measurements[repeats:]
	}
	return all
}

// pool adds the readings of one sensor, of which the first has the least noise.
func (s *series) pool(repeats []Measurement) {
	least := cmp.Or(repeats[0].Noise, 1)
	var values, weights []float64
	for _, m := range repeats {
		values, weights = append(values, m.Value), append(weights, square(least/cmp.Or(m.Noise, 1)))
	}
	r := reading{repeats[0].Sensor, len(repeats), stat.Mean(values, weights), least / math.Sqrt(floats.Sum(weights))}
	for _, m := range repeats {
		s.scatter += square((m.Value - r.value) / cmp.Or(m.Noise, 1))
	}
	s.freedom += float64(len(repeats) - 1)
	s.readings = append(s.readings, r)
}

func (s *series) count() (readings int) {
	for _, r := range s.readings {
		readings += r.count
	}
	return readings
}

func (s *series) components() int { return s.basis.RawMatrix().Rows }

// scaled returns the readings that some rows of y would give, over their scales and less their mean, and that mean.
func (s *series) scaled(y *mat.Dense, rows int) (centred *mat.Dense, means []float64) {
	centred, means = mat.NewDense(rows, len(s.readings), nil), make([]float64, len(s.readings))
	for i := range rows {
		for j, r := range s.readings {
			centred.Set(i, j, r.read(y.RawRowView(i))/r.scale)
		}
		floats.AddScaled(means, 1/float64(rows), centred.RawRowView(i))
	}
	for i := range rows {
		floats.Sub(centred.RawRowView(i), means)
	}
	return centred, means
}

var errOutOfRange = errors.New("the noise and the model's error are too small or too large to be squared; " +
	"change the units")

// reduce chooses up to most components, and measures the noise in the directions in which no run varies.
func (s *series) reduce(h response.HeldOut, most int) error {
	// A direction counts if the runs' variance along it is over this share of the noise's.
	const mostRuns, informative, disturbing = 128, 0.01, 0.1
	runs, k := min(h.True.RawMatrix().Rows, mostRuns), len(s.readings)
	predicted, _ := s.scaled(h.Predicted, runs)
	solved, means := s.scaled(h.True, runs)
	rest := mat.NewDense(1, k, nil)
	for j, r := range s.readings {
		rest.Set(0, j, r.value/r.scale-means[j])
	}
	s.spread = math.Sqrt(energy(solved) / float64((runs-1)*k))
	if !(energy(predicted)+s.spread+energy(rest)+s.scatter < math.Inf(1)) {
		return errOutOfRange
	}
	directions, variances := principal(predicted)
	noise := 1.0 // its variance, roughly
	if !s.isStated {
		used, pilot := min(len(variances), k/2), mat.DenseCopyOf(rest)
		deflate(directions[:used], pilot)
		noise = energy(pilot) / float64(k-used)
	}
	above := func(variances []float64, share float64) int {
		return floats.Count(func(v float64) bool { return v > share*noise }, variances)
	}
	used := min(max(above(variances, informative), 1), most)
	s.basis = mat.NewDense(used, k, slices.Concat(directions[:used]...))
	if used == k {
		return nil
	}
	deflate(directions[:used], rest, solved)
	for i := range runs {
		s.unexplained = max(s.unexplained, floats.Dot(solved.RawRowView(i), solved.RawRowView(i)))
	}
	others, variances := principal(solved)
	dropped := others[:min(above(variances, disturbing), (k-used)/2)]
	deflate(dropped, rest)
	s.addRest(rest.RawRowView(0), slices.Concat(directions[:used], dropped))
	return nil
}

// addRest adds what is left of the k readings once u directions are taken out. If neighbours deviate alike, by filtered
// noise or by something that the solver lacks, smooth directions have F times the variance σ² of a reading. The means
// of blocks show Fσ², and the rest has the energy σ²(k − uF). F is the largest of any length of block, or 1.
func (s *series) addRest(rest []float64, removed [][]float64) {
	const fewestBlocks = 32
	k, u, total := float64(len(rest)), float64(len(removed)), floats.Dot(rest, rest)
	for blocks := fewestBlocks; blocks <= len(rest)/2; blocks *= 2 {
		freedom := float64(blocks)
		for _, direction := range removed {
			freedom -= energyOfMeans(direction, blocks)
		}
		if freedom < fewestBlocks/2 {
			continue
		}
		smooth := energyOfMeans(rest, blocks) / freedom
		variance := (total + u*smooth) / k
		if s.isStated {
			variance = max(variance, 1)
		}
		if f := smooth / variance; f > s.dependence && (distuv.ChiSquared{K: freedom}).Survival(f*freedom) < doubtful {
			s.dependence = f
		}
	}
	s.scatter += total / s.dependence
	s.freedom += k/s.dependence - u
}

// energyOfMeans returns the sum of the squares of the values, once each is replaced by the mean of its block.
func energyOfMeans(values []float64, blocks int) (sum float64) {
	for b := range blocks {
		block := values[b*len(values)/blocks : (b+1)*len(values)/blocks]
		sum += square(floats.Sum(block)) / float64(len(block))
	}
	return sum
}

// principal returns the principal directions of centred rows, and the variance along each.
func principal(rows *mat.Dense) (directions [][]float64, variances []float64) {
	var svd mat.SVD
	var v mat.Dense
	svd.Factorize(rows, mat.SVDThinV) // the rows are finite
	svd.VTo(&v)
	variances = svd.Values(nil)
	for i, value := range variances {
		variances[i] = value * value / float64(rows.RawMatrix().Rows-1)
		directions = append(directions, mat.Col(nil, i, &v))
	}
	return directions, variances
}

// deflate takes orthonormal directions out of each row of the matrices.
func deflate(directions [][]float64, matrices ...*mat.Dense) {
	for _, m := range matrices {
		for i := range m.RawMatrix().Rows {
			row := m.RawRowView(i)
			for _, u := range directions {
				floats.AddScaled(row, -floats.Dot(row, u), u)
			}
		}
	}
}

func energy(m *mat.Dense) float64 { return square(mat.Norm(m, 2)) }

func square(v float64) float64 { return v * v }

// reduceAll gives the series components that take about a third of the held-out runs, or else one each. The more there
// are, the less well their covariance is known, and the more it must be widened.
func reduceAll(all []*series, h response.HeldOut) (components int, err error) {
	runs := h.True.RawMatrix().Rows
	if runs < len(all)+spareRuns {
		return 0, fmt.Errorf("the model's error in %d measured observables takes at least %d held-out runs, "+
			"and there are %d", len(all), len(all)+spareRuns, runs)
	}
	const mostComponents = 100
	left := max(min(runs/3, runs-spareRuns, mostComponents), len(all))
	shortestFirst := slices.Clone(all)
	byLength := func(a, b *series) int { return cmp.Compare(len(a.readings), len(b.readings)) }
	slices.SortStableFunc(shortestFirst, byLength)
	for i, s := range shortestFirst {
		if err := s.reduce(h, left/(len(all)-i)); err != nil {
			return 0, err
		}
		left -= s.components()
	}
	for _, s := range all {
		s.first = components
		components += s.components()
	}
	return components, nil
}
