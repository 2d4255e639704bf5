package gp

import (
	"context"
	"slices"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// restoreDetail mends the rows whose outputs were interpolated from coarser grids, which are true only at their own
// points. With ŷ from a process of the other training rows, and T the interpolation to those points and back,
//
//	y ← y + ŷ − T·ŷ.
//
// Such a row then still says all that it knows, and between its points nothing but what the fine rows do.
func restoreDetail(ctx context.Context, job model.Job) error {
	if len(job.Sources) < 2 {
		return nil
	}
	var sources []int // of each row
	for i, s := range job.Sources {
		sources = append(sources, slices.Repeat([]int{i}, s.Rows)...)
	}
	for output, c := range job.Outputs {
		gridOf := func(row int32) quantity.Quantity { return job.Sources[sources[row]].Outputs[output] }
		isFine := func(row int32) bool { return gridOf(row).Equal(c.Quantity) }
		fine := slices.DeleteFunc(slices.Clone(job.Training), func(row int32) bool { return !isFine(row) })
		coarse := slices.DeleteFunc(slices.Concat(job.Training, job.Validation), isFine)
		if len(fine) == 0 || len(coarse) == 0 {
			continue
		}
		data := train.Data{Inputs: job.Inputs, Outputs: []train.Column{c}, Training: fine}
		process, _, err := Fit(ctx, data, Options{Threads: job.Threads, Progress: silent})
		if err != nil {
			return err
		}
		p, trips := process.NewPredictor(1), map[int]quantity.Regridder{}
		inputs, predicted := make([][]float32, len(job.Inputs)), make([]float32, c.Size())
		for _, row := range coarse {
			for i, input := range job.Inputs {
				inputs[i] = input.Numbers[int(row)*input.Size():][:input.Size()]
			}
			p.Predict([][]float32{predicted}, inputs)
			if trips[sources[row]] == nil {
				trips[sources[row]] = quantity.Through(c.Quantity, gridOf(row))
			}
			blurred := through(trips[sources[row]], c, job.Units.Outputs[output].Transforms, predicted)
			for i, y := range predicted {
				if detail := y - blurred[i]; quantity.IsFinite(detail) {
					c.Numbers[int(row)*c.Size()+i] += detail
				}
			}
		}
	}
	return nil
}

func silent(int) func(int) { return func(int) {} }

// through returns a column's numbers after a trip that acts on physical values, as reading did.
func through(trip quantity.Regridder, c train.Column, transforms transform.Set, numbers []float32) []float32 {
	apply := func(sample []float64, f func(transform.Transform, float64) float64) []float64 {
		for _, t := range transforms {
			for i := t.Channel; i < len(sample); i += c.Scaling.Channels {
				sample[i] = f(t, sample[i])
			}
		}
		return sample
	}
	sample, result := make([]float64, len(numbers)), make([]float32, len(numbers))
	c.Decode(sample, numbers)
	c.Encode(result, apply(trip.Apply(apply(sample, transform.Transform.Invert)), transform.Transform.Apply))
	return result
}
