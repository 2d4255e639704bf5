// Package chaos is a sparse polynomial chaos expansion between short vectors: each output value is a sum of a few
// products of Legendre polynomials in the inputs. It is cheap, and on a smooth response it needs few rows.
package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// Limits that bound the time of a fit.
const mostInputs, mostOutputs, mostRows, mostCandidates = 256, 32, 1500, 1000

// Family is that of the expansions. They are members of a blend, and no stage trains one alone.
var Family = model.Family{Kind: "chaos", Summary: "a sparse polynomial", Plan: plan, Open: open}

type spec struct {
	// The polynomials read (x − Centres)/Radii, which lies on [−1, 1] in training.
	Centres []float64 `json:"centres"`
	Radii   []float64 `json:"radii"`
	// Sums has the terms of each value of the outputs.
	Sums [][]Term `json:"sums"`
	model.Shared
}

type expansion struct {
	model.Base
	spec
}

func valuesIn(quantities []quantity.Quantity) int {
	return model.Task{Inputs: quantities}.RowWidth()
}

// Fits reports whether a task is small enough, and between vectors.
func Fits(t model.Task) bool {
	hasPoints := func(q quantity.Quantity) bool { return q.Points() > 1 }
	isSmall := valuesIn(t.Inputs) <= mostInputs && valuesIn(t.Outputs) <= mostOutputs
	return isSmall && !slices.ContainsFunc(slices.Concat(t.Inputs, t.Outputs), hasPoints)
}

func plan(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	if !Fits(t) {
		return nil, errors.New("a sparse polynomial maps short vectors only")
	}
	return &expansion{Base: model.Base{Task: t, Title: "chaos", Rows: s.Rows(rows)}}, nil
}

func open(t model.Task, text json.RawMessage, _ model.Arrays) (model.Fitted, error) {
	e := &expansion{Base: model.Base{Task: t, Title: "chaos"}}
	if err := json.Unmarshal(text, &e.spec); err != nil {
		return nil, err
	}
	inputs := valuesIn(t.Inputs)
	isUnfitFactor := func(f Factor) bool {
		return f.Input < 0 || f.Input >= inputs || f.Degree < 0 || f.Degree > mostDegree
	}
	isUnfitTerm := func(t Term) bool {
		return len(t.Factors) > mostFactors || slices.ContainsFunc(t.Factors, isUnfitFactor)
	}
	isUnfitSum := func(sum []Term) bool { return len(sum) == 0 || slices.ContainsFunc(sum, isUnfitTerm) }
	sizesFit := len(e.Centres) == inputs && len(e.Radii) == inputs && len(e.Sums) == valuesIn(t.Outputs)
	if !Fits(t) || !sizesFit || slices.ContainsFunc(e.Sums, isUnfitSum) {
		return nil, errors.New("the terms of the polynomial do not fit the model")
	}
	return e, nil
}

func (e *expansion) Need(rows int, _ [][]quantity.Transform, _ model.Machine) (model.Need, error) {
	return model.Need{Bytes: 8 * min(rows, mostRows) * (mostCandidates + 3*mostTerms), RowsAtOnce: rows}, nil
}

// valuesOf returns each value of the columns in some rows, [value][row].
func valuesOf(columns []train.Column, rows []int32) (values [][]float64) {
	for _, c := range columns {
		for k := range c.Size() {
			own := make([]float64, len(rows))
			for i, row := range rows {
				own[i] = float64(c.Numbers[int(row)*c.Size()+k])
			}
			values = append(values, own)
		}
	}
	return values
}

func (e *expansion) Fit(ctx context.Context, job model.Job) (model.Effort, error) {
	rows := job.Training[:min(len(job.Training), mostRows)]
	points := make([][]float64, len(rows))
	var degrees []int
	for _, values := range valuesOf(job.Inputs, rows) {
		levels := slices.Compact(slices.Sorted(slices.Values(values)))
		least, greatest := levels[0], levels[len(levels)-1]
		centre, radius := (least+greatest)/2, cmp.Or(greatest-least, 2)/2
		e.Centres, e.Radii = append(e.Centres, centre), append(e.Radii, radius)
		degrees = append(degrees, min(len(levels)-1, mostDegree))
		for row, x := range values {
			points[row] = append(points[row], (x-centre)/radius)
		}
	}
	b := newBasis(candidates(degrees, mostCandidates), points)
	for _, y := range valuesOf(job.Outputs, rows) {
		terms, err := b.fit(ctx, y)
		if err != nil {
			return model.Effort{}, err
		}
		e.Sums = append(e.Sums, terms)
	}
	return model.Effort{}, job.Validate()
}

func (e *expansion) FLOPs() (flops int) {
	for _, t := range slices.Concat(e.Sums...) {
		for _, f := range t.Factors {
			flops += 2*f.Degree + 2
		}
	}
	return flops
}

func (e *expansion) Stored(shared model.Shared) (any, []artifacts.Array) {
	return spec{e.Centres, e.Radii, e.Sums, shared}, nil
}
