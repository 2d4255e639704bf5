package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/quantity"
)

const (
	maxAxes     = 3
	adviceOnNaN = "correct it, or keep the row as failed with --allow-nan"
)

// A column reads about this many values at once: few enough to stay in cache, or more where the file mixes its rows.
const (
	blockValues            = 1 << 15
	interleavedBlockValues = 1 << 23
)

// A column reads the samples of one quantity from an array.
type column struct {
	artifacts.Column
	source formats.Source
	array  *array.Array
	// strides holds, for each axis and then for the channels, the step within a row of the array.
	strides []int
	// layout, unless nil, holds the lengths that go with the strides.
	layout []int
	// files holds one for each row, if their names may serve as a key.
	files []string
	// header holds the coordinates that a field's table has in its header.
	header []float64
	// keys holds those of the array's that are in use.
	keys []array.Key
	// rows holds the row of each sample, unless that is the sample's own number. join is nil if position decides.
	rows []int
	join *join
	// missing lists the failure codes. watch, unless nil, looks for others.
	missing []float64
	watch   *CodeWatch
	// block holds rows of the array, from row first on.
	block, arranged []float64
	first           int
}

func (im *Import) openColumn(ctx context.Context, input *Input, grids map[string]Grid) (*column, error) {
	input.Source.Table.AllowNaN = im.allowNaN
	switch {
	case input.Along != nil:
		return im.openAlong(ctx, input, grids)
	case input.Files != nil:
		return nil, fmt.Errorf("%s: stands for a file of each run, which needs --along %s=COLUMN",
			input.Source, input.Name)
	}
	return openColumn(im.files, *input)
}

func adviseOnCell(err error) error {
	switch {
	case errors.Is(err, table.ErrNotANumber):
		return fmt.Errorf("%w; correct it, choose other columns with --columns, or if it marks a failed "+
			"run name it with --missing", err)
	case errors.Is(err, table.ErrNotFinite):
		return fmt.Errorf("%w; %s", err, adviceOnNaN)
	}
	return err
}

func openColumn(files *array.Files, input Input) (*column, error) {
	source, unchosen := input.Source, input.Source.Table.Choose != nil
	source.Table.FindKeys = input.SampleAxis == 0
	source.Table.FindChoices = !input.IsField && input.SampleAxis == 0 && input.Shape == nil
	if unchosen {
		source.Table.Choose = func(names []string, width int) ([]int, error) {
			unchosen = false
			return input.Source.Table.Choose(names, width)
		}
	}
	a, err := source.Open(files)
	switch {
	case err != nil:
		return nil, adviseOnCell(err)
	case unchosen:
		return nil, fmt.Errorf("%s: is an array, and --columns chooses from tables only; give it to a table as "+
			"--columns NAME=LIST", source)
	}
	return newColumn(a, input)
}

func newColumn(a *array.Array, input Input) (*column, error) {
	c := &column{Column: artifacts.Column{Type: artifacts.Float64}, source: input.Source, array: a}
	if !input.Keyless {
		c.files = input.Files
	}
	if input.IsField && a.FitsFloat32 {
		c.Type = artifacts.Float32
	}
	if err := c.describe(input); err != nil {
		return nil, fmt.Errorf("%s: %w", c.source, err)
	}
	c.missing = input.Missing
	if !input.AllTrue {
		c.watch = NewCodeWatch(c.Quantity)
	}
	return c, c.chooseKeys(input.Keyless)
}

// squeezed returns shape without its dimensions of length 1.
func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// dimension returns the dimension that a flag names among n.
func dimension(flag string, d, n int) (int, error) {
	if d >= n {
		return 0, fmt.Errorf("has the dimensions 0 to %d, and --%s is %d", n-1, flag, d)
	}
	return (d + n) % n, nil
}

func (c *column) describe(input Input) error {
	a := c.array
	samples, err := dimension("sample-axis", input.SampleAxis, len(a.Shape))
	if err != nil {
		return err
	}
	if samples > 0 {
		a.MoveToFront(samples)
		a.Labels, a.Units, a.Header, a.Gaps, a.Quantity, a.Failures = nil, nil, nil, nil, nil, nil
	}
	if a.RowSize() > artifacts.MaxSampleValues {
		return fmt.Errorf("has %d values in a sample, and the limit is %d", a.RowSize(), artifacts.MaxSampleValues)
	}
	shape := a.Shape[1:]
	if input.Shape != nil {
		if size, err := array.Size(input.Shape); err != nil || size != a.RowSize() {
			return fmt.Errorf("has %d values in a sample, which do not fill --shape %v", a.RowSize(), input.Shape)
		}
		shape = input.Shape
	}
	switch {
	case !input.IsField:
		c.Quantity = quantity.Quantity{Labels: a.Labels, Units: unitsOf(a), Components: squeezed(shape)}
		c.Choices = a.Choices
		if a.Quantity != nil && a.Labels != nil {
			c.Choices = a.Quantity.Choices
		}
		c.strides = []int{1}
	case a.Quantity != nil && a.Quantity.IsField() && input.Shape == nil && input.ChannelAxis == 0:
		c.Quantity = *a.Quantity
		for d := 0; d < len(c.Axes) && !a.StatesGrid; d++ {
			c.Axes[d].Name = fmt.Sprint("x", d+1) // as they were paired with the file's other columns
		}
		c.strides = array.Strides(c.gridShape())
	default:
		a.StatesGrid = false
		if err := c.describeField(shape, input.channelAxis(shape), len(input.Axes)); err != nil {
			return err
		}
		if units := slices.Compact(unitsOf(a)); len(units) == 1 { // all of a field's points have one unit
			c.Units = slices.Repeat(units, c.Channels())
		}
	}
	c.Name = input.Name
	return c.rename(input)
}

// unitsOf returns the unit of each column of a table, from its row of units or its name, or nil if none has one.
func unitsOf(a *array.Array) []string {
	stated := quantity.Quantity{Units: a.Units}
	if a.Units == nil && a.Quantity != nil && !a.Quantity.IsField() {
		stated = *a.Quantity
	}
	units := make([]string, max(len(a.Labels), len(stated.Units)))
	for at, label := range a.Labels {
		if !slices.ContainsFunc(a.Choices, func(name string) bool { return strings.HasPrefix(label, name+"=") }) {
			_, units[at] = quantity.SplitUnit(label)
		}
	}
	for at, unit := range stated.Units {
		units[at] = cmp.Or(unit, units[at])
	}
	if cmp.Or(units...) == "" {
		return nil
	}
	return units
}

// describeField makes an evenly spaced axis of each dimension but that of the channels, and those of length 1. If
// so many are named, time may come before the most that a grid has.
func (c *column) describeField(shape []int, channelAxis, named int) error {
	channels, err := dimension("channel-axis", channelAxis, 1+len(shape))
	if err != nil {
		return err
	}
	channelStride := 1
	for d, stride := range array.Strides(shape) {
		switch n := shape[d]; {
		case n == 1:
		case d+1 == channels:
			c.Components, channelStride = []int{n}, stride
		default:
			c.Axes = append(c.Axes, quantity.UniformAxis(fmt.Sprint("x", len(c.Axes)+1), n, 0, 1))
			c.strides = append(c.strides, stride)
		}
	}
	c.strides = append(c.strides, channelStride)
	switch {
	case len(c.Axes) == 0:
		return fmt.Errorf("has samples of shape %v, which leaves no axis for a field; import it with --vector", shape)
	case len(c.Axes) > maxAxes && (named != len(c.Axes) || named > maxAxes+1):
		return fmt.Errorf("has samples of shape %v, and a field has at most %d axes; name its channels with "+
			"--channel-axis, or if time comes first say --axes t,x,y,z", shape, maxAxes)
	}
	return nil
}

func (c *column) rename(input Input) error {
	if input.Axes != nil && len(input.Axes) != len(c.Axes) {
		return fmt.Errorf("--axes names %d axes, but it is read as %v; --channel-axis tells channels from axes",
			len(input.Axes), c.Quantity)
	}
	for d, name := range input.Axes {
		c.Axes[d].Name = name
	}
	if input.Labels != nil && c.Choices != nil {
		return fmt.Errorf("holds the choice %q, which --labels cannot rename; rename the columns", c.Choices[0])
	}
	if input.Labels != nil {
		if c.Labels = input.Labels; len(c.Labels) != c.Channels() {
			return fmt.Errorf("--labels names %d channels, but %v has %d", len(c.Labels), c.Quantity, c.Channels())
		}
	}
	return nil
}

// gridShape returns the length of each axis, and then the number of channels.
func (c *column) gridShape() []int {
	if c.layout != nil {
		return c.layout
	}
	return append(c.Shape()[:len(c.Axes)], c.Channels())
}

// stored returns a row of the array, which is valid until the next call.
func (c *column) stored(row int) ([]float64, error) {
	size := c.array.RowSize()
	if row < c.first || (row-c.first)*size >= len(c.block) {
		budget := blockValues
		if c.array.IsInterleaved() {
			budget = interleavedBlockValues
		}
		if c.join != nil && !c.join.inOrder {
			budget = size
		}
		n := size * min(max(budget/size, 1), c.array.Rows()-row)
		c.first, c.block = row, slices.Grow(c.block[:0], n)[:n]
		if err := c.array.Read(c.block, row); err != nil {
			return nil, fmt.Errorf("%s: %w", c.source, err)
		}
	}
	return c.block[(row-c.first)*size:][:size], nil
}

// sample returns a row as the quantity lays it out. It is valid until the next call.
func (c *column) sample(row int) ([]float64, error) {
	values, err := c.stored(row)
	inOrder := len(values) == c.Size() && c.strides[len(c.Axes)] == 1 && c.layout == nil
	if err != nil || inOrder {
		return values, err
	}
	c.arranged = slices.Grow(c.arranged[:0], c.Size())[:c.Size()]
	array.Rearrange(c.arranged, values, c.gridShape(), c.strides)
	return c.arranged, nil
}
