package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"fnmflow/artifacts"
)

// survey reads every column, which checks its hashes. It returns the range of each numeric column over the rows that
// did not fail, and the number of rows that failed for each reason.
func survey(ctx context.Context, data *artifacts.Dataset) (map[string]valueRange, map[string]int, error) {
	var numeric []string
	for _, c := range data.Columns {
		if c.Type != artifacts.Text {
			numeric = append(numeric, c.Name)
		} else if _, err := data.Texts(c.Name); err != nil && !setAside(data, c.Name, err) {
			return nil, nil, err
		}
	}
	failures := map[string]int{}
	err := data.Scan(nil, nil, func(batch *artifacts.Batch) error {
		for _, reason := range batch.Failures {
			failures[reason]++
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, nil, err
	}
	delete(failures, "")
	ranges := map[string]valueRange{}
	for _, name := range numeric {
		var r valueRange
		err := data.Scan([]string{name}, nil, func(batch *artifacts.Batch) error {
			for row, reason := range batch.Failures {
				if reason == "" {
					include(&r, batch.Sample(0, row))
				}
			}
			return ctx.Err()
		})
		if err == nil {
			ranges[name] = r
		} else if ctx.Err() != nil || !setAside(data, name, err) {
			return nil, nil, err
		}
	}
	return ranges, failures, nil
}

// setAside lists a faulty column of a plain file as unreadable, so that the user still sees the others. It reports
// false for a file of ours, in which any fault is damage.
func setAside(data *artifacts.Dataset, name string, err error) bool {
	if data.Version > 0 {
		return false
	}
	data.Unreadable[name] = strings.TrimPrefix(err.Error(), fmt.Sprintf("%s: column %q ", data.Path, name))
	return true
}

// A valueRange is the span of the values included so far, NaN aside.
type valueRange struct {
	low, high float64
	seen      bool
}

func include[T float32 | float64](r *valueRange, values []T) {
	for _, value := range values {
		switch v := float64(value); {
		case math.IsNaN(v):
		case !r.seen:
			*r = valueRange{v, v, true}
		case v < r.low:
			r.low = v
		case v > r.high:
			r.high = v
		}
	}
}

func (r valueRange) String() string {
	if !r.seen {
		return ""
	}
	return fmt.Sprintf("%.4g to %.4g", r.low, r.high)
}
