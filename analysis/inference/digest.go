package inference

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm"
)

// A digest sums up a model's reports on many rows.
type digest struct {
	diagnostics []string
	values      [][]float64 // the least and the greatest of each diagnostic so far
	warnings    map[string]int
	rows        int
}

func newDigest(diagnostics []string) *digest {
	return &digest{diagnostics: diagnostics, values: make([][]float64, len(diagnostics)), warnings: map[string]int{}}
}

func (d *digest) add(s sample) {
	if s.earlierFailure() != "" {
		return
	}
	d.rows++
	if s.Warning != "" {
		d.warnings[s.Warning]++
	}
	d.widen(s.Report)
}

func (d *digest) widen(r fnm.Report) {
	for i, x := range r.Values {
		switch span := d.values[i]; {
		case math.IsNaN(x):
		case span == nil:
			d.values[i] = []float64{x, x}
		default:
			span[0], span[1] = min(span[0], x), max(span[1], x)
		}
	}
}

func (d *digest) log() {
	for _, warning := range slices.Sorted(maps.Keys(d.warnings)) {
		logrus.Warnf("in %d of %d rows, %s", d.warnings[warning], d.rows, warning)
	}
	fields := logrus.Fields{}
	for i, span := range d.values {
		if span != nil {
			fields[d.diagnostics[i]] = fmt.Sprintf("%.3g..%.3g", span[0], span[1])
		}
	}
	if len(fields) > 0 {
		logrus.WithFields(fields).Infof("diagnostics of %d rows:", d.rows)
	}
}
