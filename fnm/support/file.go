package support

import (
	"errors"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// The arrays of a model file.
const (
	intervalsArray = "support.intervals"
	gapsArray      = "support.gaps"
	slabsArray     = "support.slabs"
	curvesArray    = "support.curves"
	solvedArray    = "support.solved"
	failedArray    = "support.failed"
	radiusArray    = "support.radius"
	// shapeArray is followed by the number of an input. It has the probes, their means, and the whitening.
	shapeArray = "support.shape"
	// roughnessArray is numbered alike. It has the greatest variation of each channel.
	roughnessArray = "support.roughness"
)

// The numbers in a row of those arrays. A slab's are followed by its weights.
const intervalWidth, gapWidth, slabWidth = 5, 5, 4

// Arrays returns the support as a model file holds it.
func (s *Support) Arrays() (arrays []artifacts.Array) {
	add := func(name string, width int, values []float64) {
		if len(values) > 0 {
			shape := []int{len(values) / width, width}
			arrays = append(arrays, artifacts.Array{Name: name, Shape: shape, Float64: values})
		}
	}
	addTree := func(name string, t tree) {
		array := artifacts.Array{Name: name, Shape: []int{len(t.points), s.values}}
		for _, v := range slices.Concat(t.points...) {
			array.Float32 = append(array.Float32, float32(v))
		}
		if len(t.points) > 0 {
			arrays = append(arrays, array)
		}
	}
	var intervals, gaps, slabs, curves []float64
	for _, i := range s.intervals {
		intervals = append(intervals, i.low, i.high, i.least, i.greatest, map[bool]float64{true: 1}[i.logarithmic])
	}
	for _, g := range s.gaps {
		gaps = append(gaps, float64(g.feature), g.below, g.low, g.high, g.above)
	}
	for _, b := range s.slabs {
		row := append([]float64{b.low, b.high, b.slack, float64(b.cause)}, b.weights...)
		if s.isCurved(b.weights) {
			curves = append(curves, row...)
		} else {
			slabs = append(slabs, row...)
		}
	}
	add(intervalsArray, intervalWidth, intervals)
	add(gapsArray, gapWidth, gaps)
	add(slabsArray, slabWidth+s.values, slabs)
	add(curvesArray, slabWidth+s.values*(s.values+1), curves)
	add(radiusArray, 1, []float64{s.radius})
	addTree(solvedArray, s.solved)
	addTree(failedArray, s.failed)
	for _, p := range s.shapes {
		var probes []float64
		for _, at := range p.probes {
			probes = append(probes, float64(at))
		}
		add(fmt.Sprint(shapeArray, p.input+1), 1, slices.Concat(probes, p.mean, p.whitening))
	}
	for _, r := range s.roughnesses {
		add(fmt.Sprint(roughnessArray, r.input+1), 1, r.greatest)
	}
	return arrays
}

// Open reads what Arrays gave. It returns nil if the arrays hold no support.
func Open(inputs []quantity.Quantity, arrays map[string]artifacts.Array) (*Support, error) {
	if _, stored := arrays[intervalsArray]; !stored {
		return nil, nil
	}
	s, fits := &Support{layout: newLayout(inputs)}, true
	rows := func(name string, width int) [][]float64 {
		values := slices.Clone(arrays[name].Float64)
		for _, v := range arrays[name].Float32 {
			values = append(values, float64(v))
		}
		if width == 0 || len(values)%width != 0 {
			fits = fits && len(values) == 0
			return nil
		}
		return slices.Collect(slices.Chunk(values, width))
	}
	for _, v := range rows(intervalsArray, intervalWidth) {
		s.intervals = append(s.intervals, interval{v[0], v[1], v[2], v[3], v[4] == 1})
	}
	for _, v := range rows(gapsArray, gapWidth) {
		fits = fits && 0 <= v[0] && v[0] < float64(s.values)
		s.gaps = append(s.gaps, gap{int(v[0]), v[1], v[2], v[3], v[4]})
	}
	curves := rows(curvesArray, slabWidth+s.values*(s.values+1))
	for _, v := range slices.Concat(rows(slabsArray, slabWidth+s.values), curves) {
		fits = fits && s.values > 0
		s.slabs = append(s.slabs, slab{v[slabWidth:], v[0], v[1], v[2], Cause(v[3])})
	}
	s.solved, s.failed = newTree(rows(solvedArray, s.values)), newTree(rows(failedArray, s.values))
	for input, q := range inputs {
		if array, stored := arrays[fmt.Sprint(shapeArray, input+1)]; stored {
			fits = s.addShape(input, array.Float64) && fits
		}
		if array, stored := arrays[fmt.Sprint(roughnessArray, input+1)]; stored {
			fits = fits && len(array.Float64) == q.Channels()
			s.roughnesses = append(s.roughnesses, roughness{input, array.Float64, stepsOf(q, q)})
		}
	}
	radius := rows(radiusArray, 1)
	if !fits || len(s.intervals) != s.size || len(radius) != 1 {
		return nil, errors.New("the arrays support.* do not fit the model's inputs")
	}
	s.radius = radius[0][0]
	s.setBounds()
	s.setPlaces()
	return s, nil
}

// addShape reads that of an input, and reports whether it fits.
func (s *Support) addShape(input int, values []float64) bool {
	p := shape{input: input, size: s.inputs[input].Size()}
	for n := block; n <= mostProbes && s.channels[input] > 0; n += block {
		if len(values) != 2*n+entry(n, 0) {
			continue
		}
		for _, at := range values[:n] {
			if !(0 <= at && at < float64(p.size)) {
				return false
			}
			p.probes = append(p.probes, int(at))
		}
		p.mean, p.whitening = values[n:2*n], values[2*n:]
		s.shapes = append(s.shapes, p)
		return true
	}
	return false
}
