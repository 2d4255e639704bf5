// Package seen is what a model remembers of its rows: which they were, and where they lie.
package seen

import (
	"context"
	"math"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/recall"
	"fnmflow/fnm/support"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// Rows are those of one model, for training and for validation.
type Rows struct {
	// Hashes holds those of their inputs, sorted.
	Hashes []uint64

	inputs    []quantity.Quantity
	priors    []quantity.Prior
	isBuiltIn bool      // the problem, whose parameters decide all its fields
	draws     []float64 // hashes of the parameters that drew their fields, sorted
	rounded   *recall.Index
	support   *support.Support
	runs      []artifacts.Array
}

// drawsArray is the name of the draws in a model file.
const drawsArray = "training_draws"

// New returns no rows yet.
func New(t model.Task, priors []quantity.Prior) *Rows {
	return &Rows{inputs: t.Inputs, priors: priors, isBuiltIn: t.Physics.Problem != ""}
}

// Excess compares one sample, a slice for each input on any grid, with the rows. Its Fraction is 0 if it is near them.
// A field on another grid is judged by its range alone: Support().On judges its shape too.
func (r *Rows) Excess(inputs [][]float64) support.Excess { return r.support.Excess(inputs) }

// Support returns the region in which Excess is 0.
func (r *Rows) Support() *support.Support { return r.support }

// Memory returns the bytes that are kept of so many rows, and those that surveying them takes for a while.
func (r *Rows) Memory(files trainset.Files, rows int) (kept, surveying int) {
	const hash = 8
	surveying, kept = support.Memory(r.inputs, rows)
	kept += recall.Bytes + hash*rows
	if r.parameters(files...) != nil {
		kept += 2 * hash * rows // with the copy in the file
	}
	return kept, surveying
}

// Remember learns where the rows lie and how to know them again, and then splits them, which uses up their order.
// The units must have their statistics.
func (r *Rows) Remember(
	ctx context.Context, rows trainset.Draw, t model.Task, u *units.Units,
) (training, validation []int32, err error) {
	names, parameters := quantity.Names(r.inputs), r.parameters(rows.Files...)
	survey := support.NewSurvey(r.inputs)
	r.rounded, r.Hashes = recall.New(inputSizes(u)), make([]uint64, 0, rows.Len())
	if parameters != nil {
		r.draws = make([]float64, 0, rows.Len())
	}
	every := (rows.Len() + recall.MostRows - 1) / recall.MostRows
	err = rows.Scan(ctx, slices.Concat(names, parameters), func(sample [][]float64) error {
		inputs := sample[:len(names)]
		survey.Add(inputs)
		if len(r.Hashes)%every == 0 {
			r.rounded.Add(inputs)
		}
		if parameters != nil {
			r.draws = append(r.draws, drawHash(parameters, sample[len(names):]))
		}
		r.Hashes = append(r.Hashes, artifacts.SampleHash(names, inputs))
		return nil
	})
	failed := 0
	if err == nil && rows.Len() < rows.Rows() {
		failed, err = rows.ScanFailed(ctx, names, survey.AddFailed)
	}
	if err != nil {
		return nil, nil, err
	}
	if err := r.recordRuns(ctx, rows.Selection, t); err != nil {
		return nil, nil, err
	}
	r.rounded.Finish()
	r.support = survey.Support(rows.Rows() - failed)
	training, validation = rows.Split(r.Hashes)
	err = r.rememberAsStored(ctx, rows.Selection, t.Pixels())
	slices.Sort(r.Hashes)
	slices.Sort(r.draws)
	return training, validation, err
}

// rememberAsStored adds the hashes of the rows whose inputs were interpolated, as they are on their own grids.
func (r *Rows) rememberAsStored(ctx context.Context, rows trainset.Selection, pixels quantity.Pixels) error {
	names := quantity.Names(r.inputs)
	for i, file := range rows.Files {
		stored, err := file.Quantities(names...)
		if err != nil {
			return err
		}
		asRead := func(own, read quantity.Quantity) bool {
			return pixels.Centres(own).Equal(read) || !file.StatesGrid(own.Name) && own.Size() == read.Size()
		}
		if slices.EqualFunc(stored, r.inputs, asRead) {
			continue
		}
		err = rows.OfFile(i).Scan(ctx, names, func(sample [][]float64) error {
			r.Hashes = append(r.Hashes, artifacts.SampleHash(names, sample))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inputSizes returns the greatest magnitude that training saw in each channel of each input.
func inputSizes(u *units.Units) (sizes [][]float64) {
	for _, c := range u.Inputs {
		own := make([]float64, c.Channels())
		for at := range c.Least {
			channel := at % len(own)
			own[channel] = max(own[channel], math.Abs(c.Least[at]), math.Abs(c.Greatest[at]))
		}
		sizes = append(sizes, own)
	}
	return sizes
}

// Arrays returns what a model file holds of the rows, besides their Hashes. Rows on meshes have no more.
func (r *Rows) Arrays() []artifacts.Array {
	if r.support == nil {
		return nil
	}
	arrays := append(slices.Concat(r.support.Arrays(), r.runs), r.rounded.Array())
	if r.draws != nil {
		arrays = append(arrays, artifacts.Array{Name: drawsArray, Shape: []int{len(r.draws)}, Float64: r.draws})
	}
	return arrays
}

// Read undoes Arrays, for a model of so many rows. A file of the first release has only the ranges in its units.
func (r *Rows) Read(arrays model.Arrays, u *units.Units, rows int) (err error) {
	r.draws = arrays[drawsArray].Float64
	r.readRuns(arrays)
	if r.rounded, err = recall.Open(inputSizes(u), arrays); err != nil {
		return err
	}
	if r.support, err = support.Open(r.inputs, arrays); r.support != nil || err != nil {
		return err
	}
	var least, greatest [][]float64
	for _, c := range u.Inputs {
		least, greatest = append(least, c.Least), append(greatest, c.Greatest)
	}
	logarithmic := func(input, value int) bool { return u.Inputs[input].Transforms.IsLogarithmic(value) }
	r.support = support.FromRanges(r.inputs, least, greatest, rows, logarithmic)
	return nil
}
