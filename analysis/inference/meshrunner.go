package inference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/meshmodel"
	"fnmflow/fnm/schema"
	"fnmflow/quantity"
)

// A meshRunner takes one or more models on meshes through rows. It has the quantities of the first.
type meshRunner struct {
	*meshmodel.Model
	members []*meshmodel.Predictor
	schema  schema.Schema
	// bars are nil without held-out rows.
	bars   *meshBars
	timing artifacts.Timing
}

// A meshEstimate is what the models make of one row. It has no values if it has a failure.
type meshEstimate struct {
	// values has the mean of each result, and spreads an ensemble's standard deviation.
	values, spreads [][]float64
	failure         string
	excess          fnm.Excess
}

// onMeshes is [Job.with] for models on meshes.
func (j Job) onMeshes(ctx context.Context, labelled bool, work func(*meshRunner, *meshRows) error) error {
	if j.Grid != nil || j.Points != "" {
		return fmt.Errorf("%s: the model predicts on a mesh, not on --grid or --points", j.Models[0])
	}
	r := &meshRunner{}
	for _, path := range j.Models {
		p, err := r.add(path, j)
		if err != nil {
			return err
		}
		defer p.Close()
	}
	var outputs []quantity.Quantity
	if labelled {
		outputs = r.Outputs
	}
	rows, err := j.openMeshRows(ctx, j.Data, r.Mesh[0].Name, r.schema, outputs)
	if err != nil {
		return err
	}
	defer rows.close()
	if j.HeldOut != "" {
		if err := r.calibrate(ctx, j); err != nil {
			return err
		}
	}
	return work(r, rows)
}

// add loads a member. The caller must Close its predictor.
func (r *meshRunner) add(path string, j Job) (*meshmodel.Predictor, error) {
	m, err := meshmodel.Load(path)
	if err != nil {
		return nil, err
	}
	own := schema.Schema{
		Source: path, Inputs: m.Inputs, Outputs: m.Outputs,
		Observables: m.Observables, Priors: m.Priors, Physics: m.Physics, AnySolver: j.AllowOtherSolver,
	}
	if r.Model == nil {
		r.Model, r.schema = m, own
	}
	if r.schema, err = r.schema.Join(own); err != nil {
		return nil, err
	}
	same := func(a, b quantity.Quantity) bool { return a.Equal(b) && slices.Equal(a.Labels, b.Labels) }
	if !slices.EqualFunc(m.Given(), r.Given(), same) || !slices.EqualFunc(m.Results, r.Results, same) {
		return nil, fmt.Errorf("%s: an ensemble on meshes needs the same inputs and outputs in the same order, and %s "+
			"has others", path, j.Models[0])
	}
	p := m.NewPredictor(fnm.Machine(j.Device, j.Threads))
	r.members = append(r.members, p)
	return p, nil
}

// estimate predicts one row, unless it had failed.
func (r *meshRunner) estimate(row meshRow) (e meshEstimate, err error) {
	if row.failure != "" {
		return meshEstimate{failure: row.failure}, nil
	}
	defer func(began time.Time) { r.timing.WorkSeconds += time.Since(began).Seconds() }(time.Now())
	r.timing.Rows++
	var all [][][]float64
	for _, p := range r.members {
		results, err := p.Predict(row.Sample)
		if refusal, ok := errors.AsType[meshmodel.Refusal](err); ok {
			return meshEstimate{failure: refusal.Error()}, nil
		}
		if err != nil {
			return e, err
		}
		all = append(all, results)
		if excess := p.Excess(row.Sample); excess.Fraction > e.excess.Fraction {
			e.excess = excess
		}
	}
	e.values = all[0]
	if len(all) > 1 {
		e.spreads = averageInto(e.values, all)
	}
	return e, nil
}

// averageInto writes the mean of the members' results to dst, which may be one of them, and returns their spread.
func averageInto(dst [][]float64, members [][][]float64) (spreads [][]float64) {
	here := make([]float64, len(members))
	for result, means := range dst {
		spread := make([]float64, len(means))
		for i := range means {
			for m := range here {
				here[m] = members[m][result][i]
			}
			means[i], spread[i] = stat.MeanStdDev(here, nil)
		}
		spreads = append(spreads, spread)
	}
	return spreads
}

// stream predicts the rows at some positions, or all for nil, and visits them in order.
func (r *meshRunner) stream(
	ctx context.Context, rows *meshRows, positions []int, visit func(meshRow, meshEstimate) error,
) error {
	return rows.scan(positions, func(row meshRow) error {
		e, err := r.estimate(row)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		return visit(row, e)
	})
}

// saw reports whether a member was trained or validated on the row.
func (r *meshRunner) saw(row meshRow) bool {
	saw := func(p *meshmodel.Predictor) bool { return p.Saw(row.Sample) }
	return row.failure == "" && slices.ContainsFunc(r.members, saw)
}

// truth returns the true results of a labelled row.
func (r *meshRunner) truth(rows *meshRows, row meshRow) ([][]float64, error) {
	truth, err := r.Observe(row.Mesh, row.outputs)
	if err != nil {
		return nil, fmt.Errorf("%s: row with id %d: %w", rows.path, row.id, err)
	}
	return truth, nil
}

// A column is a quantity with its values in one row, which are nil if the row failed.
type column struct {
	quantity.Quantity
	values []float64
}

// columns returns the results, and then for each its spread and its bounds, as far as it has those.
func (r *meshRunner) columns(e meshEstimate) []column {
	var results, uncertainties []column
	for i, q := range r.Results {
		var values, spread, lower, upper []float64
		if e.values != nil {
			values = e.values[i]
		}
		if e.spreads != nil {
			spread = e.spreads[i]
		}
		results = append(results, column{q, values})
		if len(r.members) > 1 {
			uncertainties = append(uncertainties, column{withSuffix(q, "_spread"), spread})
		}
		if r.bars == nil {
			continue
		}
		if values != nil {
			lower, upper = r.bounds(i, e)
		}
		uncertainties = append(uncertainties, column{withSuffix(q, "_lower"), lower})
		uncertainties = append(uncertainties, column{withSuffix(q, "_upper"), upper})
	}
	return append(results, uncertainties...)
}

func withSuffix(q quantity.Quantity, suffix string) quantity.Quantity { return suffixed(q, suffix)[0] }
