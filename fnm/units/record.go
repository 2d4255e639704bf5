package units

import (
	"fmt"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// A Regridding leads from a caller's points to a model's and back. The zero value is for a caller on the model's own.
type Regridding struct {
	// Outputs has the caller's points.
	Outputs []quantity.Quantity
	// ToModel and FromModel have a map for each input and output. It is nil where the points are the same.
	ToModel, FromModel []graph.LinearMap
}

// Record returns the physical outputs of a model for a sample of physical inputs. model maps its own numbers.
// Transforms act on the caller's points, so that a field is interpolated on the scale on which it was learned.
func (u *Units) Record(
	inputs []*graph.Node, grids Regridding, model func(numbers []*graph.Node) []*graph.Node,
) []*graph.Node {
	x := u.transform(inputs)
	for i, regrid := range grids.ToModel {
		x[i] = x[i].Through(regrid, u.Inputs[i].Points())
	}
	scale := u.scaleOf(x)
	for i, c := range u.Inputs {
		x[i] = c.standardise(u.rescale(c, x[i], graph.Divide, scale))
	}

	y := model(x)
	outputs := make([]*graph.Node, len(y))
	for i, c := range u.Outputs {
		values := y[i].Times(c.array(c.Scaling.Scale)).Plus(c.array(c.Scaling.Shift))
		values = u.rescale(c, values, graph.Multiply, scale)
		if grids.FromModel != nil {
			values = values.Through(grids.FromModel[i], grids.Outputs[i].Points())
		}
		outputs[i] = c.Transforms.Trends(c.Transforms.Invert(values), graph.Multiply, Quantities(u.Inputs), inputs)
	}
	return outputs
}

// Unbounded returns the units without the transforms that keep outputs positive.
func (u *Units) Unbounded() *Units {
	isBound := func(f transform.Transform) bool { return f.Kind == transform.Positive }
	unbounded := &Units{Inputs: u.Inputs, Law: u.Law}
	for _, c := range u.Outputs {
		own := *c
		own.Transforms = slices.DeleteFunc(slices.Clone(c.Transforms), isBound)
		unbounded.Outputs = append(unbounded.Outputs, &own)
	}
	return unbounded
}

// prepare records the way in for a training row, the inputs and then the outputs, up to the shift and the scale.
func (u *Units) prepare(row []*graph.Node) []*graph.Node {
	inputs := row[:len(u.Inputs)]
	x := u.transform(inputs)
	for i, c := range u.Outputs {
		y := c.Transforms.Apply(c.Quantity, row[len(inputs)+i])
		x = append(x, c.Transforms.Trends(y, graph.Divide, Quantities(u.Inputs), inputs))
	}
	scale := u.scaleOf(x)
	for i, c := range u.Columns() {
		x[i] = u.rescale(c, x[i], graph.Divide, scale)
	}
	return x
}

// preparing returns the program that transforms a row, the inputs and then the outputs, and brings it to scale 1.
func (u *Units) preparing() *graph.Program {
	row := graph.Inputs(Quantities(u.Columns()))
	return graph.Compile(row, u.prepare(row))
}

// encoding returns the program that gives the model's numbers for such a row.
func (u *Units) encoding(row []*graph.Node) *graph.Program {
	numbers := u.prepare(row)
	for i, c := range u.Columns() {
		numbers[i] = c.standardise(numbers[i])
	}
	return graph.Compile(row, numbers)
}

func (u *Units) transform(inputs []*graph.Node) (transformed []*graph.Node) {
	for i, c := range u.Inputs {
		transformed = append(transformed, c.Transforms.Apply(c.Quantity, inputs[i]))
	}
	return transformed
}

func (c *Column) array(values []float64) *graph.Node { return graph.Array(values, c.Channels()) }

func (c *Column) standardise(x *graph.Node) *graph.Node {
	return x.Minus(c.array(c.Scaling.Shift)).Over(c.array(c.Scaling.Scale))
}

// scaleOf records the scale s of a sample under the law, or returns nil if there is none. A sample whose scale is not
// positive lies outside the problem.
func (u *Units) scaleOf(inputs []*graph.Node) *graph.Node {
	if u.Law == nil {
		return nil
	}
	source := u.scaleSource(u.Law)
	name := u.Inputs[source].Name
	channels := u.Law.Scales[name]
	values := inputs[source].Pick(channels...)
	mean := values.Sum().Over(graph.Number(float64(values.Size())))
	return mean.IfPositive(func(_ int, mean float64) error {
		return fmt.Errorf("the channels %v of %q have the mean %g, which must be positive", channels, name, mean)
	})
}

// rescale multiplies or divides the channels of degree 1 by the scale, if there is one.
func (u *Units) rescale(c *Column, x *graph.Node, by *graph.Function, scale *graph.Node) *graph.Node {
	if scale == nil {
		return x
	}
	var channels []int
	for channel, degree := range u.Law.Degrees[c.Name] {
		if degree == 1 {
			channels = append(channels, channel)
		}
	}
	return x.Replace(channels, func(x *graph.Node) *graph.Node { return x.Apply(by, scale) })
}

// Narrow writes a sample of numbers, [points][channels], as a model takes it: in single precision, [channels][points].
func Narrow(dst []float32, sample []float64, channels int) {
	points := len(sample) / channels
	if min(points, channels) == 1 {
		points, channels = len(sample), 1
	}
	for c := range channels {
		line := dst[c*points:][:points]
		for p := range line {
			line[p] = float32(sample[p*channels+c])
		}
	}
}

// Widen undoes [Narrow].
func Widen(sample []float64, numbers []float32, channels int) {
	points := len(sample) / channels
	if min(points, channels) == 1 {
		points, channels = len(sample), 1
	}
	for c := range channels {
		for p, number := range numbers[c*points:][:points] {
			sample[p*channels+c] = float64(number)
		}
	}
}
