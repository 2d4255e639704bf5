package auto

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/model"
)

// The budget. Up to fewRows, every row is left out once, in as many folds as foldWork pays for. With more, one fold
// judges well enough, and a network becomes a candidate.
const (
	fewRows               = 320
	leastFolds, mostFolds = 5, 20
	foldWork              = 2e7
	mostProcessRows       = 4000
	trialSteps            = 1000
)

// A search is one fit of a blend.
type search struct {
	task       model.Task
	job        model.Job
	candidates []candidate
	// rows lists those that were left out, fold by fold. tried has what each candidate gave for them.
	rows  []int32
	tried []model.CrossValidation
	// coarse is the model of all the coarse runs.
	coarse struct {
		once sync.Once
		part part
		err  error
	}
}

// folds returns the lists of rows to leave out in turn.
func (s *search) folds() ([][]int32, error) {
	const mostGroups = 12
	rows := len(s.job.Training)
	if rows > fewRows {
		folds, err := s.job.Folds(max(leastFolds, min(rows/200, mostFolds)))
		return folds[:min(len(folds), 1)], err
	}
	groups := min(model.Task{Outputs: s.task.Outputs}.RowWidth(), mostGroups)
	work := float64(groups * rows * rows * (rows + 100))
	return s.job.Folds(int(min(max(foldWork/work, leastFolds), mostFolds)))
}

// try fits some more candidates without each fold, and predicts that.
func (s *search) try(ctx context.Context, folds [][]int32, advance func(int), candidates ...candidate) error {
	var names []string
	first := len(s.candidates)
	for _, c := range candidates {
		s.candidates, s.tried = append(s.candidates, c), append(s.tried, s.blank(rowsIn(s.job.Data)))
		names = append(names, c.name)
	}
	logrus.WithField("folds", len(folds)).Infof("trying %s", strings.Join(names, "; "))
	var trials errgroup.Group
	trials.SetLimit(max(s.job.Threads, 1))
	s.rows = nil
	for _, fold := range folds {
		own := without(fold, s.rows) // the folds of a sweep overlap
		s.rows = append(s.rows, own...)
		trials.Go(func() error {
			defer advance(1)
			t := s.newTrial(ctx, fold, max(s.job.Threads/len(folds), 1))
			for i := 0; len(own) > 0 && i < len(candidates); i++ {
				parts, err := candidates[i].fit(t)
				if err != nil {
					return err
				}
				if err := newBlend(s.task, parts...).predict(s.tried[first+i], t.Job, own); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return trials.Wait()
}

// leavesRoom reports whether some channel's error is still above the least that a network reaches.
func (s *search) leavesRoom() (room bool) {
	const reachable = 3e-3 // of the spread
	blended, truth := s.blended(), numbersOf(s.job.Outputs)
	s.eachChannel(func(line lineOf) {
		var squares, count float64
		for k, row := range blended.Rows {
			y := line(truth, row)
			for at, result := range line(blended.Results, int32(k)) {
				gap := float64(result - y[at])
				squares, count = squares+gap*gap, count+1
			}
		}
		room = room || squares > count*reachable*reachable
	})
	return room
}

func (s *search) blank(rows int) model.CrossValidation {
	return model.CrossValidation{
		Results: model.NewRows(s.task.Outputs, rows), Deviations: model.NewRows(s.task.Outputs, rows),
	}
}

// A lineOf gives one channel of a row of some outputs.
type lineOf func(numbers [][]float32, row int32) []float32

func (s *search) eachChannel(visit func(line lineOf)) {
	for i, q := range s.task.Outputs {
		for channel := range q.Channels() {
			visit(func(numbers [][]float32, row int32) []float32 {
				return rowOf(numbers[i], q, row)[channel*q.Points():][:q.Points()]
			})
		}
	}
}

// weigh returns the share of each candidate in each channel, [candidate][channel], that does best on some rows.
func (s *search) weigh(rows []int32) [][]float64 {
	shares, truth := make([][]float64, len(s.candidates)), numbersOf(s.job.Outputs)
	s.eachChannel(func(line lineOf) {
		residuals := make([][]float64, len(s.candidates))
		for i, tried := range s.tried {
			for _, row := range rows {
				y := line(truth, row)
				for at, result := range line(tried.Results, row) {
					residuals[i] = append(residuals[i], float64(result-y[at]))
				}
			}
		}
		s.dropUnhelpful(residuals, len(rows))
		for i, share := range stack(residuals, len(rows)) {
			shares[i] = append(shares[i], share)
		}
	})
	return shares
}

// dropUnhelpful makes the residuals of the candidates with coarse runs NaN, so that they get no share, unless one of
// them is clearly better than all the others.
func (s *search) dropUnhelpful(residuals [][]float64, rows int) {
	const chance = 4 // a likelihood ratio of e²
	least := map[bool]float64{false: math.Inf(1), true: math.Inf(1)}
	for i, c := range s.candidates {
		least[c.usesCoarse] = min(least[c.usesCoarse], floats.Dot(residuals[i], residuals[i]))
	}
	if float64(rows)*math.Log(least[false]/least[true]) > chance {
		return
	}
	for i, c := range s.candidates {
		if c.usesCoarse {
			floats.AddConst(math.NaN(), residuals[i])
		}
	}
}

// doubtShares returns shares with those of the candidates that have no standard deviation given to the first.
func (s *search) doubtShares(shares [][]float64) [][]float64 {
	doubts := make([][]float64, len(shares))
	for i, own := range shares {
		doubts[i] = make([]float64, len(own))
		hasDeviations := slices.ContainsFunc(s.tried[i].Deviations[0], func(x float32) bool { return x != 0 })
		if hasDeviations {
			floats.Add(doubts[i], own)
		} else {
			floats.Add(doubts[0], own)
		}
	}
	return doubts
}

// blended returns the blend's predictions of the rows that were left out. Each has shares that were chosen without it.
func (s *search) blended() model.CrossValidation {
	const turns = 10
	all := s.blank(rowsIn(s.job.Data))
	for rows := range slices.Chunk(s.rows, (len(s.rows)+turns-1)/turns) {
		shares := s.weigh(without(s.rows, rows))
		sum, own := s.blank(len(rows)), s.blank(len(rows))
		for i, doubts := range s.doubtShares(shares) {
			s.gather(own, s.tried[i], rows)
			addWeighted(sum.Results, own.Results, s.task.Outputs, shares[i])
			addWeighted(sum.Deviations, own.Deviations, s.task.Outputs, doubts)
		}
		scatter(all.Results, sum.Results, s.task.Outputs, rows)
		scatter(all.Deviations, sum.Deviations, s.task.Outputs, rows)
	}
	result := s.blank(len(s.rows))
	result.Rows = slices.Sorted(slices.Values(s.rows))
	s.gather(result, all, result.Rows)
	return result
}

func (s *search) gather(dst, src model.CrossValidation, rows []int32) {
	gather(dst.Results, src.Results, s.task.Outputs, rows)
	gather(dst.Deviations, src.Deviations, s.task.Outputs, rows)
}

// refit returns the parts of the candidates that have a share, fitted to all the rows.
func (s *search) refit(ctx context.Context, shares [][]float64) (parts []part, err error) {
	t := s.newTrial(ctx, nil, s.job.Threads)
	for i, doubts := range s.doubtShares(shares) {
		if !slices.ContainsFunc(slices.Concat(shares[i], doubts), isNonzero) {
			continue
		}
		own, err := s.candidates[i].fit(t)
		if err != nil {
			return nil, err
		}
		for _, p := range own {
			p.Weights = floats.MulTo(make([]float64, len(doubts)), p.Weights, shares[i])
			p.Doubts = floats.MulTo(make([]float64, len(doubts)), p.Doubts, doubts)
			if at := slices.IndexFunc(parts, func(other part) bool { return other.fitted == p.fitted }); at >= 0 {
				floats.Add(parts[at].Weights, p.Weights)
				floats.Add(parts[at].Doubts, p.Doubts)
			} else {
				parts = append(parts, p)
			}
		}
	}
	return parts, nil
}

// methods says in words how each channel is predicted.
func (s *search) methods(shares [][]float64) (methods []string) {
	for channel := range shares[0] {
		var texts []string
		for i, c := range s.candidates {
			if share := shares[i][channel]; share == 1 {
				texts = append(texts, c.name)
			} else if share > 0 {
				texts = append(texts, fmt.Sprintf("%.0f%% %s", 100*share, c.name))
			}
		}
		methods = append(methods, strings.Join(texts, ", "))
	}
	return methods
}
