// Package study repeats the simulation of package linear, stores each repetition's errors, and averages them.
package study

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/linear"
	"fnmflow/internal/jobs"
	"fnmflow/quantity"
)

// Stage is the name of the stage that writes studies.
const Stage = "study-linear"

const (
	maxSamples = 1_000_000_000
	maxRows    = 1_000_000
)

// The columns of a study's file: N, and for each of linear.Estimators its errors in linear.Observables.
const sizeColumn = "n"

var errorColumns = [len(linear.Estimators)]string{"end_to_end_error", "full_field_error"}

// details is what a study's header tells aggregate.
type details struct {
	Group string `json:"group"`
	linear.Study
}

// Settings ask for a study, repeated at each of some numbers of training samples.
type Settings struct {
	linear.Study
	// Group names the study in a report.
	Group       string
	Sizes       []int
	Repetitions int
	Seed        uint64
}

// Validate returns an error that starts with the name of the first setting that is out of range.
func (s Settings) Validate() error {
	for i, n := range s.Sizes {
		if n < 1 || n > maxSamples {
			return fmt.Errorf("sizes holds %d; each size must be from 1 to %d", n, maxSamples)
		}
		if slices.Contains(s.Sizes[:i], n) {
			return fmt.Errorf("sizes holds %d twice", n)
		}
	}
	if most := maxRows / max(len(s.Sizes), 1); s.Repetitions < 2 || s.Repetitions > most {
		return fmt.Errorf("repetitions is %d; with these sizes it must be from 2 to %d", s.Repetitions, most)
	}
	return s.Study.Validate()
}

// Rows returns the number of repetitions at all sizes.
func (s Settings) Rows() int { return len(s.Sizes) * s.Repetitions }

// Run writes a data set with a row for each size and repetition of valid settings. It calls advance(1) for each.
func (s Settings) Run(
	ctx context.Context, path string, provenance artifacts.Provenance, threads int, advance func(int),
) error {
	header, err := s.header(provenance)
	if err != nil {
		return err
	}
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for i, n := range s.Sizes {
		results, err := s.repeat(ctx, n, threads, advance)
		if err != nil {
			return err
		}
		for repetition, errors := range results {
			row := artifacts.Row{ID: int64(i*s.Repetitions + repetition), Integers: []int64{int64(n)}}
			for e := range errors {
				row.Values = append(row.Values, errors[e][:])
			}
			if err := w.Append(row); err != nil {
				return err
			}
		}
	}
	return w.Commit()
}

func (s Settings) repeat(ctx context.Context, n, threads int, advance func(int)) ([]linear.Errors, error) {
	results := make([]linear.Errors, s.Repetitions)
	trials := make([]*linear.Trial, min(threads, s.Repetitions))
	for i := range trials {
		trials[i] = s.Trial(n)
	}
	return results, jobs.Share(ctx, trials, len(results), func(trial *linear.Trial, i int) (err error) {
		defer advance(1)
		results[i], err = trial.Repeat(s.Seed, i)
		return err
	})
}

func (s Settings) header(provenance artifacts.Provenance) (h artifacts.Header, err error) {
	h.Provenance = provenance
	h.Columns = append([]artifacts.Column{{Quantity: quantity.Quantity{Name: sizeColumn}, Type: artifacts.Int64}},
		artifacts.ColumnsOf(errorQuantities()...)...)
	h.Details, err = json.Marshal(details{s.Group, s.Study})
	return h, err
}

func errorQuantities() (quantities []quantity.Quantity) {
	var labels []string
	for _, q := range linear.Observables {
		labels = append(labels, q.Name)
	}
	for _, name := range errorColumns {
		quantities = append(quantities, quantity.Quantity{Name: name, Components: []int{len(labels)}, Labels: labels})
	}
	return quantities
}
