package quantity

import (
	"fmt"
	"math"
	"slices"
)

// heatCapacityRatio is γ of air. A free stream of pressure 1 has the dynamic pressure ½γ·Mach².
const heatCapacityRatio = 1.4

func (o Observable) prepareForces(fields []Quantity) (*Observer, error) {
	if len(fields) != 2 || !sameGridSize(fields[0], fields[1]) ||
		fields[0].Channels() != 2 || fields[1].Channels() != 1 {
		return nil, fmt.Errorf("needs points (x, y) and a pressure on one grid, not %v", fields)
	}
	axes := fields[1].Axes
	wall := o.Wall
	if len(wall) == 0 && len(axes) == 1 {
		wall = []int{0, axes[0].Len() - 1}
	}
	switch {
	case len(axes) == 0 || len(wall) != 2 || wall[0] < 0 || wall[0] >= wall[1] || wall[1] >= axes[0].Len():
		return nil, fmt.Errorf("has the wall %v, which is no range of points along the first axis of %v",
			wall, fields[1])
	case !(o.Mach > 0):
		return nil, fmt.Errorf("has the Mach number %g; it must be positive", o.Mach)
	}
	stride := fields[1].Points() / axes[0].Len()
	dynamicPressure := heatCapacityRatio * o.Mach * o.Mach / 2
	sin, cos := math.Sincos(o.Incidence * math.Pi / 180)
	return &Observer{
		Output: Quantity{Name: o.Column, Components: []int{2}, Labels: []string{"drag", "lift"}},
		apply: func(dst []float64, fields operands) error {
			xy, pressure := fields[0], fields[1]
			var fx, fy float64 // −Σ p̄ Δy and Σ p̄ Δx
			for i := wall[0]; i < wall[1]; i++ {
				a, b := i*stride, (i+1)*stride
				mean := (pressure[a] + pressure[b]) / 2
				fx -= mean * (xy[2*b+1] - xy[2*a+1])
				fy += mean * (xy[2*b] - xy[2*a])
			}
			dst[0] = (fx*cos + fy*sin) / dynamicPressure
			dst[1] = (fy*cos - fx*sin) / dynamicPressure
			return nil
		},
		gradient: func(dFields operands, dy []float64, fields operands) error {
			xy, pressure, dXY, dPressure := fields[0], fields[1], dFields[0], dFields[1]
			dfx := (dy[0]*cos - dy[1]*sin) / dynamicPressure
			dfy := (dy[0]*sin + dy[1]*cos) / dynamicPressure
			for i := wall[0]; i < wall[1]; i++ {
				a, b := i*stride, (i+1)*stride
				mean := (pressure[a] + pressure[b]) / 2
				dMean := dfy*(xy[2*b]-xy[2*a]) - dfx*(xy[2*b+1]-xy[2*a+1])
				dPressure[a] += dMean / 2
				dPressure[b] += dMean / 2
				dXY[2*a] -= dfy * mean
				dXY[2*b] += dfy * mean
				dXY[2*a+1] += dfx * mean
				dXY[2*b+1] -= dfx * mean
			}
			return nil
		},
	}, nil
}

func sameGridSize(a, b Quantity) bool {
	return slices.EqualFunc(a.Axes, b.Axes, func(a, b Axis) bool { return a.Len() == b.Len() })
}
