// Package pilot finds the channels that span decades, and chooses which of them a model is to see transformed. Training
// the model for each choice would take too long, so a small Gaussian process stands in for it, and is cross-validated.
package pilot

import (
	"context"
	"math"
	"slices"

	"fnmflow/fnm/trainset"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// Rows is the most that a pilot should be given.
const Rows = 192

// The most points that a pilot reads of an input field and of an output field.
const inputPoints, outputPoints = 32, 8

// A Channel holds some values of one channel of a quantity.
type Channel struct {
	// Column is the place of the quantity among the inputs and then the outputs.
	Column int
	// Transform is the candidate, whose Kind is empty if there is none. Chosen tells whether it is in use.
	transform.Transform
	Chosen bool

	isPower bool // its candidate serves a power law, and no span of decades
	points  []int
	values  []float64 // [row][point]
	trend   []float64 // of each row
}

// A Pilot holds a few rows of a model's channels.
type Pilot struct {
	Inputs, Outputs []*Channel
	quantities      []quantity.Quantity
	rows            int
	accuracy        float64
}

// New returns the pilot of no rows.
func New(inputs, outputs []quantity.Quantity) *Pilot {
	p := &Pilot{quantities: slices.Concat(inputs, outputs)}
	for column, q := range p.quantities {
		side, most := &p.Inputs, inputPoints
		if column >= len(inputs) {
			side, most = &p.Outputs, outputPoints
		}
		points := spreadOut(q.Points(), most)
		for c := range q.Channels() {
			own := transform.Transform{Channel: c}
			*side = append(*side, &Channel{Column: column, Transform: own, points: points})
		}
	}
	return p
}

// Width returns the number of values that a pilot keeps of each row.
func Width(inputs, outputs []quantity.Quantity) (width int) {
	for _, q := range inputs {
		width += q.Channels() * min(q.Points(), inputPoints)
	}
	for _, q := range outputs {
		width += q.Channels() * min(q.Points(), outputPoints)
	}
	return width
}

// spreadOut returns at most count of the numbers below n. Steps of the golden ratio do not line up with a grid's axes.
func spreadOut(n, count int) (numbers []int) {
	for k := range min(n, count) {
		_, share := math.Modf(0.5 + float64(k)*math.Phi)
		if n > count {
			k = int(share * float64(n))
		}
		numbers = append(numbers, k)
	}
	return numbers
}

// read adds some rows.
func (p *Pilot) read(ctx context.Context, rows trainset.Selection) error {
	return rows.Scan(ctx, quantity.Names(p.quantities), func(sample [][]float64) error {
		p.Add(sample)
		return nil
	})
}

// Add takes one row of the inputs and then the outputs.
func (p *Pilot) Add(sample [][]float64) {
	p.rows++
	for _, side := range [][]*Channel{p.Inputs, p.Outputs} {
		for _, c := range side {
			channels := p.quantities[c.Column].Channels()
			for _, point := range c.points {
				c.values = append(c.values, sample[c.Column][point*channels+c.Channel])
			}
		}
	}
}
