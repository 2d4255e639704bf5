package proposal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A warpedProcess is a Gaussian process of y = log(cost + offset) − level at points z = (I + shear)·diag(rates)·u, with
//
//	k(z, z′) = Matérn(‖z − z′‖) + trend·Σ_j (z_j·z′_j + curvature·(z_j·z′_j)²).
//
// The shear lets it follow a valley that runs across the axes, and the trend carries each coordinate's own effect to
// where there are no runs.
type warpedProcess struct {
	// inputs are the u of the runs, and costs are at least 0, with a median of 1.
	inputs [][]float64
	costs  []float64

	offset, noise, trend float64
	rates                []float64
	shear                [][]float64 // nil with many coordinates

	points [][]float64
	factor cholesky
	// values are the y of the runs, whitened is L⁻¹·y, and spread the standard deviation of y.
	values, whitened        []float64
	level, spread, variance float64
}

const (
	curvature = 4
	// pessimism is how many standard deviations above the mean of the runs the process expects y far from them.
	pessimism = 0.5
	// A setting goes from 0 to 1 as its normal prior goes over this many standard deviations.
	settingRange = 10
)

// The first settings. The length scale of each coordinate follows, and then the shear by rows.
const (
	offsetSetting = iota
	noiseSetting
	trendSetting
	firstLength
)

// The standard deviations of the priors. All but that of the shear are of logarithms.
const offsetSpread, noiseSpread, trendSpread, lengthSpread, shearSpread = 1.5, 3, 2, 0.6, 0.3

// usualSettings returns the medians of the priors.
func (g *warpedProcess) usualSettings() []float64 {
	const mostSheared = 10
	dim := len(g.inputs[0])
	if dim > mostSheared {
		return slices.Repeat([]float64{0.5}, firstLength+dim)
	}
	return slices.Repeat([]float64{0.5}, firstLength+dim+dim*dim)
}

// adopt takes the settings, and returns −log of their prior density.
func (g *warpedProcess) adopt(settings []float64) float64 {
	dim, normals := len(g.inputs[0]), slices.Clone(settings)
	floats.AddConst(-0.5, normals)
	floats.Scale(settingRange, normals)
	g.offset = math.Exp(offsetSpread * normals[offsetSetting])
	g.noise = 1e-5 * math.Exp(noiseSpread*normals[noiseSetting])
	g.trend = 0.2 * math.Exp(trendSpread*normals[trendSetting])
	g.rates, g.shear = nil, nil
	for _, normal := range normals[firstLength:][:dim] {
		g.rates = append(g.rates, 3/math.Sqrt(float64(dim))*math.Exp(-lengthSpread*normal))
	}
	for row := range slices.Chunk(normals[firstLength+dim:], dim) {
		row = floats.ScaleTo(make([]float64, dim), shearSpread/math.Sqrt(float64(dim)), row)
		row[len(g.shear)] = 0
		g.shear = append(g.shear, row)
	}
	return floats.Dot(normals, normals) / 2
}

func (g *warpedProcess) place(u []float64) []float64 {
	stretched := floats.MulTo(make([]float64, len(u)), g.rates, u)
	z := slices.Clone(stretched)
	for i, row := range g.shear {
		z[i] += floats.Dot(row, stretched)
	}
	return z
}

// distanceAndTrend returns ‖a − b‖², and the second term of the covariance.
func (g *warpedProcess) distanceAndTrend(a, b []float64) (squares, trend float64) {
	for j := range a {
		product := a[j] * b[j]
		squares += squared(a[j] - b[j])
		trend += product * (1 + curvature*product)
	}
	return squares, g.trend * trend
}

// whiten returns w = L⁻¹·k for the covariances k of z, and the variance that the points leave it.
func (g *warpedProcess) whiten(z []float64) (w []float64, variance float64) {
	w = make([]float64, len(g.points), len(g.points)+1)
	for i, p := range g.points {
		squares, trend := g.distanceAndTrend(z, p)
		correlation, _ := matern(squares)
		w[i] = correlation + trend
	}
	g.factor.solve(w)
	_, trend := g.distanceAndTrend(z, z)
	return w, max(1+trend-floats.Dot(w, w), 0)
}

func (g *warpedProcess) add(z []float64) {
	w, variance := g.whiten(z)
	g.factor.extend(w, variance+g.noise)
	g.points = append(g.points, z)
}

// predict returns the mean and the standard deviation of y.
func (g *warpedProcess) predict(u []float64) (mean, deviation float64) {
	w, variance := g.whiten(g.place(u))
	return floats.Dot(w[:len(g.whitened)], g.whitened), math.Sqrt(g.variance * variance)
}

// Value fits the process under some settings, and returns −log of their posterior density given the costs:
//
//	prior + Σ log(cost + offset) + ½·log|K| + n/2·log(yᵀK⁻¹y/n).
func (g *warpedProcess) Value(settings []float64) float64 {
	prior, n := g.adopt(settings), len(g.costs)
	g.points, g.factor, g.values = nil, nil, make([]float64, n)
	for i, u := range g.inputs {
		g.values[i] = math.Log(g.costs[i] + g.offset)
		g.add(g.place(u))
	}
	jacobian := floats.Sum(g.values)
	g.spread = stat.PopStdDev(g.values, nil)
	g.level = jacobian/float64(n) + pessimism*g.spread
	floats.AddConst(-g.level, g.values)
	g.whitened = g.factor.solve(slices.Clone(g.values))
	g.variance = floats.Dot(g.whitened, g.whitened) / float64(n)
	return prior + jacobian + g.factor.halfLogDeterminant(n) + float64(n)/2*math.Log(g.variance)
}

// Gradient is that of Value. With α = K⁻¹·y, its slope in K is W = (K⁻¹ − α·αᵀ/variance)/2, and in y it is α/variance.
func (g *warpedProcess) Gradient(slopes, settings []float64) {
	g.Value(settings)
	clear(slopes)
	columns := g.factor.inverseColumns(len(g.points))
	alpha := make([]float64, len(columns))
	for i, column := range columns {
		alpha[i] = floats.Dot(column, g.whitened)
	}
	slopes[offsetSetting] = offsetSpread * g.offset * g.offsetSlope(alpha)
	dz := make([]float64, len(g.rates))
	for i, z := range g.points {
		clear(dz)
		for k, other := range g.points {
			w := (floats.Dot(columns[i], columns[k]) - alpha[i]*alpha[k]/g.variance) / 2
			squares, trend := g.distanceAndTrend(z, other)
			_, decline := matern(squares)
			for j := range dz { // z stands in row i and in column i of K
				dz[j] += 2 * w * (2*decline*(z[j]-other[j]) + g.trend*other[j]*(1+2*curvature*z[j]*other[j]))
			}
			slopes[trendSetting] += trendSpread * w * trend
			if i == k {
				slopes[noiseSetting] += noiseSpread * w * g.noise
			}
		}
		g.addPlaceSlopes(slopes[firstLength:], dz, g.inputs[i])
	}
	for k, setting := range settings {
		slopes[k] = settingRange * (slopes[k] + settingRange*(setting-0.5))
	}
}

// offsetSlope returns that of Value in the offset, which moves each y, their level and the Jacobian.
func (g *warpedProcess) offsetSlope(alpha []float64) float64 {
	var dLevel, dJacobian, dFit float64
	for i, cost := range g.costs {
		dy, standardised := 1/(cost+g.offset), g.values[i]/g.spread+pessimism
		dLevel += dy * (1 + pessimism*standardised) / float64(len(g.costs))
		dJacobian += dy
		dFit += dy * alpha[i]
	}
	return dJacobian + (dFit-dLevel*floats.Sum(alpha))/g.variance
}

// addPlaceSlopes adds what a slope dz in the place of u gives to those in the lengths and the shear.
func (g *warpedProcess) addPlaceSlopes(slopes, dz, u []float64) {
	dim := len(u)
	for j, rate := range g.rates {
		stretched, slope := rate*u[j], dz[j]
		for i, row := range g.shear {
			slope += dz[i] * row[j]
			if i != j {
				slopes[dim+i*dim+j] += shearSpread / math.Sqrt(float64(dim)) * dz[i] * stretched
			}
		}
		slopes[j] -= lengthSpread * slope * stretched
	}
}
