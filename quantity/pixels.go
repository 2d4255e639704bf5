package quantity

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Pixels names the fields that are constant on the pixels of a torus, of which the first has its corner at the origin.
// Their shape says where their values lie, whatever coordinates a file has: older files have those of the corners.
type Pixels []string

// PixelsOf returns the fields that some observable takes to be pixels.
func PixelsOf(observables []Observable) (names Pixels) {
	for _, o := range observables {
		if o.Kind == Effective && len(o.Fields) > 0 {
			names = append(names, o.Fields[0])
		}
	}
	return names
}

// Centres returns q at the centres of its pixels. Like the other methods, it leaves any other quantity as it is.
func (p Pixels) Centres(q Quantity) Quantity {
	return p.move(q, func(_ int, corners Axis) Axis { return shifted(corners, halfPixel(corners)) })
}

// Corners returns q at the first corner of each pixel, where the nodes of the problem's other fields lie.
func (p Pixels) Corners(q Quantity) Quantity {
	return p.move(q, func(_ int, corners Axis) Axis { return corners })
}

// Beside returns q with the coordinates that its centres have if those of other are the centres of other's pixels.
func (p Pixels) Beside(q, other Quantity) Quantity {
	if len(q.Axes) != len(other.Axes) {
		return q
	}
	return p.move(q, func(a int, corners Axis) Axis {
		return shifted(corners, other.Axes[a].Start()+(halfPixel(corners)-halfPixel(other.Axes[a])))
	})
}

func (p Pixels) move(q Quantity, place func(a int, corners Axis) Axis) Quantity {
	if !slices.Contains(p, q.Name) {
		return q
	}
	q.Axes = slices.Clone(q.Axes)
	for a, axis := range q.Axes {
		if axis.IsPeriodic() && axis.IsEven() {
			q.Axes[a] = place(a, PeriodicAxis(axis.Name, axis.Len(), axis.Period))
		}
	}
	return q
}

func halfPixel(a Axis) float64 { return a.Period / float64(2*a.Len()) }

// shifted moves the points of a, in place.
func shifted(a Axis, distance float64) Axis {
	floats.AddConst(distance, a.Coordinates)
	return a
}
