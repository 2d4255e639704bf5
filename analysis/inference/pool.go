package inference

import (
	"cmp"
	"fmt"
	"math"

	"fnmflow/fnm"
)

// Diagnostics names the values of a sample's report. In an ensemble each name ends in its member's number.
func (s *surrogate) Diagnostics() (names []string) {
	for k, p := range s.members {
		for _, name := range p.Diagnostics() {
			if s.isEnsemble() {
				name = fmt.Sprint(name, "_", k+1)
			}
			names = append(names, name)
		}
	}
	return names
}

func (s *surrogate) isEnsemble() bool { return len(s.members) > 1 }

// pool predicts the samples with each member in turn, so that memory does not grow with their number. Each output
// and each observable is the mean of the members', and its spread their sample standard deviation. A row that any
// member fails on fails.
func (s *surrogate) pool(c chunk, samples []sample, inputs [][]float64) error {
	reports, problems := make([]fnm.Report, len(samples)), make([]error, len(samples))
	for r := range c.results {
		clear(c.means[r])
		clear(c.spreads[r])
	}
	for k, p := range s.members {
		if err := s.predictWith(p, c, samples, inputs); err != nil {
			return err
		}
		for i, sample := range samples {
			report := &reports[i]
			report.Values = append(report.Values, sample.report.Values...)
			report.Failure = cmp.Or(report.Failure, fromMember(k, sample.report.Failure))
			report.Warning = cmp.Or(report.Warning, fromMember(k, sample.report.Warning))
			if sample.problem != nil && problems[i] == nil {
				problems[i] = fmt.Errorf("model %d: %w", k+1, sample.problem)
			}
		}
		for r, size := range c.sizes {
			welford(c.means[r], c.spreads[r], c.results[r][:len(samples)*size], k+1)
		}
	}
	for r, squares := range c.spreads {
		copy(c.results[r], c.means[r])
		for i, sum := range squares[:len(samples)*c.sizes[r]] {
			squares[i] = math.Sqrt(sum / float64(len(s.members)-1))
		}
	}
	for i := range samples {
		samples[i].report, samples[i].problem = reports[i], problems[i]
	}
	return nil
}

// welford takes the count-th values into their running means and sums of squared deviations.
func welford(means, squares, values []float64, count int) {
	share := 1 / float64(count)
	for i, v := range values {
		step := v - means[i]
		means[i] += step * share
		squares[i] += step * step * (1 - share)
	}
}

func fromMember(k int, message string) string {
	if message == "" {
		return ""
	}
	return fmt.Sprintf("model %d: %s", k+1, message)
}
