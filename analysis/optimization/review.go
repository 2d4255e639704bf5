package optimization

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A Review puts what the solver found beside what was predicted, for the rounds that share a goal.
type Review struct {
	Goal   Goal
	Rounds []Round
	// Training lists the solved data sets that are no candidates. Samples counts their solved rows within the ranges of
	// some round's search, and Outside the others. Baseline is the best sample that meets the constraints, or nil, and
	// Unconstrained the best of all.
	Training                []*artifacts.Dataset
	Samples, Outside        int
	Baseline, Unconstrained *Run
}

// A Round is one file of candidates.
type Round struct {
	Details
	// Solved is nil if no solver has checked them.
	Predicted, Solved []Run
}

// A Run is a row of a data set, with its observables.
type Run struct {
	Data    *artifacts.Dataset
	Row     int
	ID      int64
	Y       []float64
	Failure string
}

// Reviews pairs each file of candidates with the data set that a solver made from that very file. The other solved
// data sets count as training data.
func Reviews(ctx context.Context, candidates, solved []*artifacts.Dataset) (reviews []Review, err error) {
	training := slices.Clone(solved)
	for _, file := range candidates {
		round, err := readRound(ctx, file, solved)
		if err != nil {
			return nil, err
		}
		if round.Solved != nil {
			training = slices.DeleteFunc(training, func(d *artifacts.Dataset) bool {
				return d.Path == round.Solved[0].Data.Path
			})
		}
		at := slices.IndexFunc(reviews, func(r Review) bool {
			return reflect.DeepEqual(r.Goal, round.Goal) &&
				slices.EqualFunc(r.Rounds[0].Observables, round.Observables, quantity.Quantity.Equal)
		})
		if at < 0 {
			at = len(reviews)
			reviews = append(reviews, Review{Goal: round.Goal})
		}
		reviews[at].Rounds = append(reviews[at].Rounds, round)
	}
	for i := range reviews {
		if err := reviews[i].addTraining(ctx, training); err != nil {
			return nil, err
		}
	}
	return reviews, nil
}

func readRound(ctx context.Context, candidates *artifacts.Dataset, solved []*artifacts.Dataset) (r Round, err error) {
	if json.Unmarshal(candidates.Details, &r.Details) != nil || candidates.Rows() <= len(r.Checks) {
		return r, fmt.Errorf("%s: holds no candidates of %s", candidates.Path, Stage)
	}
	fingerprint, err := artifacts.Fingerprint(candidates.Path)
	if err != nil {
		return r, err
	}
	predictions, err := candidates.Quantities(r.Predictions...)
	if err != nil {
		return r, err
	}
	err = scanRuns(ctx, candidates, predictions, surrogate.Statements{}, func(run Run) {
		r.Predicted = append(r.Predicted, run)
	})
	if err != nil {
		return r, err
	}
	for _, data := range solved {
		switch {
		case data.Provenance.Inputs["params"] != fingerprint:
			continue
		case r.Solved != nil:
			return r, fmt.Errorf("%s and %s both solve %s; give one of them",
				r.Solved[0].Data.Path, data.Path, candidates.Path)
		case data.Rows() != candidates.Rows():
			return r, fmt.Errorf("%s: solves %d of the %d rows of %s; give all of them in one file",
				data.Path, data.Rows(), candidates.Rows(), candidates.Path)
		}
		if err := r.scanSolved(ctx, data, func(run Run) { r.Solved = append(r.Solved, run) }); err != nil {
			return r, err
		}
	}
	r.foldChecks()
	return r, nil
}

// scanSolved visits the runs of a data set, with their labelled values in the order of the candidates'.
func (r Round) scanSolved(ctx context.Context, data *artifacts.Dataset, visit func(Run)) error {
	data, err := r.arranged(data)
	if err != nil {
		return err
	}
	return scanRuns(ctx, data, r.Observables, r.Formulas, visit)
}

// arranged returns a view of a data set with its labelled values in the order of the candidates'.
func (r Round) arranged(data *artifacts.Dataset) (*artifacts.Dataset, error) {
	wanted := slices.Clone(r.Observables)
	for _, c := range r.Predicted[0].Data.Columns {
		wanted = append(wanted, c.Quantity)
	}
	return data.Arranged(wanted...)
}

// scanRuns fails a run in which a formula is undefined.
func scanRuns(
	ctx context.Context, data *artifacts.Dataset, y []quantity.Quantity, formulas surrogate.Statements, visit func(Run),
) error {
	return formulas.Scan(ctx, data, y, func(b *artifacts.Batch, i int, values []float64, undefined error) {
		run := Run{Data: data, Row: b.Rows[i], ID: b.IDs[i], Y: values, Failure: b.Failures[i]}
		if undefined != nil {
			run.Failure = cmp.Or(run.Failure, undefined.Error())
		}
		visit(run)
	})
}

func (r *Review) addTraining(ctx context.Context, training []*artifacts.Dataset) error {
	if r.Goal.HasRisk() {
		return nil // one run tells no probability
	}
	r.Training = training
	free := r.Goal
	free.Constraints = nil
	for _, data := range training {
		if err := checkParameters(data, r.Rounds[0].Predicted[0].Data); err != nil {
			return err
		}
		inside := make([]bool, data.Rows())
		for _, round := range r.Rounds {
			if err := round.markInside(ctx, inside, data); err != nil {
				return err
			}
		}
		err := r.Rounds[0].scanSolved(ctx, data, func(run Run) {
			if run.Failure != "" {
				return
			}
			if !inside[run.Row] {
				r.Outside++
				return
			}
			r.Samples++
			r.Baseline = r.Goal.better(r.Baseline, &run)
			r.Unconstrained = free.better(r.Unconstrained, &run)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkParameters returns an error unless data has each parameter of the candidates, or for a random field either its
// coefficients or its values.
func checkParameters(data, candidates *artifacts.Dataset) error {
	for _, c := range candidates.Columns {
		inOtherForm := func(p quantity.Prior) bool {
			return p.Column == c.Name && data.Has(p.Field) || p.Field == c.Name && data.Has(p.Column)
		}
		if !c.Note && !data.Has(c.Name) && !slices.ContainsFunc(candidates.Priors, inOtherForm) {
			return fmt.Errorf("%s: has no parameter %q, so it is no training data for %s",
				data.Path, c.Name, candidates.Path)
		}
	}
	return nil
}

// Admits reports whether a run was solved, meets the constraints, and has an objective.
func (g Goal) Admits(run Run) bool {
	return run.Failure == "" && g.Broken(run.Y) == nil && quantity.IsFinite(g.Value(run.Y))
}

// better returns other if the goal admits it and it beats best, which may be nil, and else best.
func (g Goal) better(best, other *Run) *Run {
	if g.Admits(*other) && (best == nil || g.Better(g.Value(other.Y), g.Value(best.Y))) {
		return other
	}
	return best
}

// Best returns the best solved candidate that the goal admits, and its round from 1, or nil.
func Best(rounds ...Round) (best *Run, round int) {
	for i, r := range rounds {
		for k := range r.Solved {
			if next := r.Goal.better(best, &r.Solved[k]); next != best {
				best, round = next, i+1
			}
		}
	}
	return best, round
}

// Values reads the run's values in a column.
func (r Run) Values(column string) (values []float64, err error) {
	err = r.Data.Scan([]string{column}, []int{r.Row}, func(b *artifacts.Batch) error {
		values = slices.Clone(b.Sample(0, 0))
		return nil
	})
	return values, err
}
