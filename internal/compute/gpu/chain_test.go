package gpu

import (
	"fmt"
	"slices"
	"testing"

	"fnmflow/internal/compute"
)

// A chain records random operations on views of what it has made so far.
type chain struct {
	*trial
	pool []compute.Tensor
}

var chainSizes = []int{1, 2, 3, 4, 4, 6, 8, 9, 12, 16}

func (c *chain) size() int { return chainSizes[c.rng.IntN(len(chainSizes))] }

func (c *chain) fresh(shape compute.Shape) compute.Tensor {
	return c.variable(shape, func() float64 { return c.rng.Float64() - 0.4 })
}

func (c *chain) unused(taken ...compute.Shape) byte {
	for label := byte('a'); ; label++ {
		if !slices.Concat(taken...).Has(label) {
			return label
		}
	}
}

// view returns a slice, an index, a regrouping or a transpose of x, or x.
func (c *chain) view(x compute.Tensor) compute.Tensor {
	for len(x.Shape) > 0 && c.rng.IntN(2) == 0 {
		i := c.rng.IntN(len(x.Shape))
		d := x.Shape[i]
		switch c.rng.IntN(7) {
		case 0, 1:
			x = x.Slice(d.Label, 0, 1+c.rng.IntN(d.Size))
		case 2:
			lo := c.rng.IntN(d.Size)
			x = x.Slice(d.Label, lo, lo+1+c.rng.IntN(d.Size-lo))
		case 3:
			x = x.At(d.Label, c.rng.IntN(d.Size)*c.rng.IntN(2))
		case 4:
			if inner := 2 + c.rng.IntN(3); d.Size%inner == 0 {
				labels := string([]byte{d.Label, c.unused(x.Shape)})
				x = x.Regroup(string(d.Label), compute.Dims(labels, d.Size/inner, inner))
			}
		case 5:
			if i > 0 && x.Shape[i-1].Stride == d.Stride*d.Size {
				x = x.Regroup(x.Labels()[i-1:i+1], compute.Dims(string(d.Label), d.Size*x.Shape[i-1].Size))
			}
		case 6:
			if other := x.Shape[c.rng.IntN(len(x.Shape))]; other.Size == d.Size {
				x = x.Rename(string([]byte{d.Label, other.Label}), string([]byte{other.Label, d.Label}))
			}
		}
	}
	return x
}

func (c *chain) recent() compute.Tensor {
	return c.view(c.pool[max(0, len(c.pool)-1-c.rng.IntN(1+c.rng.IntN(5)))])
}

func (c *chain) shuffled(shape compute.Shape) compute.Shape {
	shape = slices.Clone(shape)
	if c.rng.IntN(4) == 0 {
		c.rng.Shuffle(len(shape), func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	}
	return shape
}

func (c *chain) some(shape compute.Shape) compute.Shape {
	return c.shuffled(slices.DeleteFunc(slices.Clone(shape), func(compute.Dim) bool { return c.rng.IntN(4) == 0 }))
}

// operand returns a tensor within the domain that does not lie in the buffer of dst.
func (c *chain) operand(domain compute.Shape, dst compute.Tensor) compute.Tensor {
	for range 6 * c.rng.IntN(3) {
		x := c.recent()
		fits := x.Buffer != dst.Buffer
		for _, d := range x.Shape {
			if fits = fits && domain.Dim(d.Label).Size <= d.Size && domain.Has(d.Label); fits {
				x = x.Slice(d.Label, 0, domain.Dim(d.Label).Size)
			}
		}
		if fits {
			return x
		}
	}
	if c.rng.IntN(4) == 0 {
		return compute.Scalar(0.5)
	}
	return c.fresh(c.some(domain))
}

func (c *chain) widened(shape compute.Shape) compute.Shape {
	size := []int{3, 8, 9, 12, 70}[c.rng.IntN(5)]
	if c.rng.IntN(2) == 0 && shape.Len()*size < 6000 {
		at := c.rng.IntN(len(shape) + 1)
		return slices.Insert(slices.Clone(shape), at, compute.Dim{Label: c.unused(shape), Size: size})
	}
	return shape
}

func (c *chain) step() {
	x := c.recent()
	switch c.rng.IntN(9) {
	case 0, 1, 2:
		domain := c.widened(x.Shape)
		result := c.some(domain)
		var bias compute.Tensor
		if c.rng.IntN(2) == 0 {
			bias = c.operand(result, compute.Tensor{})
		}
		other := c.operand(domain, compute.Tensor{})
		present := slices.Concat(x.Shape, other.Shape, bias.Shape)
		result = slices.DeleteFunc(result, func(d compute.Dim) bool { return !present.Has(d.Label) })
		c.pool = append(c.pool, c.Affine(result.Labels(), x, other, bias))
	case 3, 4, 5:
		domain := c.widened(x.Shape)
		record := []func(dst, a, b compute.Tensor){c.Set, c.Add, c.Add}[c.rng.IntN(3)]
		record(x, c.operand(domain, x), c.operand(domain, x))
	case 6:
		c.pool = append(c.pool, c.GELU(x))
	case 7:
		c.pool = append(c.pool, c.Power(c.Affine(x.Labels(), x, x, compute.One), -0.5))
	case 8: // a padded copy
		padded := slices.Clone(x.Shape)
		for i := range padded {
			padded[i].Size += c.rng.IntN(2) * c.rng.IntN(5)
		}
		whole := compute.NewTemporary(padded)
		if c.rng.IntN(2) == 0 {
			whole = c.fresh(padded)
		}
		inside := whole
		for _, d := range x.Shape {
			inside = inside.Slice(d.Label, 0, d.Size)
		}
		c.Add(inside, x, c.operand(x.Shape, whole))
		c.pool = append(c.pool, whole)
	}
}

func randomChain(seed uint64) *trial {
	c := &chain{trial: newTrial(seed)}
	c.pool = []compute.Tensor{c.fresh(compute.Dims("abc", c.size(), c.size(), c.size()))}
	for range 2 + c.rng.IntN(7) {
		c.step()
	}
	for i, x := range c.pool[1:] {
		if i == len(c.pool)-2 || c.rng.IntN(4) == 0 {
			c.keep(x)
		}
	}
	return c.trial
}

func TestRandomChainsMatchThePlainDevice(t *testing.T) {
	d := testDevice(t)
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := randomChain(seed)
			r.expect(t, d, r.anySchedule(d.target), 1e-4)
		})
	}
}
