package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// describe returns all that inspect prints about a file.
func describe(ctx context.Context, path string, format artifacts.Format) (string, error) {
	hash, err := artifacts.Fingerprint(path)
	if err != nil {
		return "", err
	}
	p := &page{}
	if format == artifacts.ModelFormat {
		err = p.model(path, hash)
	} else {
		err = p.dataset(ctx, path, hash)
	}
	if err != nil {
		return "", err
	}
	if err := p.timing(path); err != nil {
		return "", err
	}
	return p.text()
}

func (p *page) dataset(ctx context.Context, path, hash string) error {
	data, err := artifacts.OpenShard(path)
	if err != nil {
		return err
	}
	defer data.Close()
	ranges, failures, err := survey(ctx, data)
	if err != nil {
		return err
	}
	origin := fmt.Sprintf("data set, format version %d", data.Version)
	if !data.Shard.IsWhole() {
		origin = fmt.Sprintf("shard %v of a %s", data.Shard, origin)
	}
	if data.Version == 0 {
		origin = "plain Parquet file (shapes inferred, no hashes to check)"
	}
	failed := 0
	for _, count := range failures {
		failed += count
	}
	p.title = fmt.Sprintf("%s: %s, hash %s\n%d rows, %d failed", path, origin, hash, data.Rows(), failed)
	for _, c := range data.Columns {
		p.add("Columns", c.Name, string(c.Type), shapeText(c.Quantity), ranges[c.Name].String(), layoutText(c.Quantity))
	}
	for _, name := range slices.Sorted(maps.Keys(data.Unreadable)) {
		p.add("Columns that cannot be read", name, data.Unreadable[name])
	}
	p.failures(failures)
	p.origins(data.Priors, data.Observables, data.Provenance)
	if data.Details != nil {
		p.add("Details", string(data.Details))
	}
	return nil
}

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

func (p *page) failures(counts map[string]int) {
	const shown = 5
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	for _, reason := range reasons[:min(len(reasons), shown)] {
		p.add("Failures", fmt.Sprint(counts[reason]), reason)
	}
	if len(reasons) > shown {
		p.add("Failures", "", fmt.Sprintf("and %d other reasons", len(reasons)-shown))
	}
}

func (p *page) model(path, hash string) error {
	m, err := artifacts.ReadModel(path)
	if err != nil {
		return err
	}
	for _, q := range m.Inputs {
		p.add("Inputs", q.Name, shapeText(q), layoutText(q))
	}
	for _, q := range m.Outputs {
		p.add("Outputs", q.Name, shapeText(q), layoutText(q))
	}
	if m.Spec != nil {
		p.add("Specification", string(m.Spec))
	}
	numbers := 0
	for _, a := range m.Arrays {
		var r valueRange
		include(&r, a.Float32)
		include(&r, a.Float64)
		p.add("Arrays", a.Name, string(a.Type()), fmt.Sprint(a.Shape), r.String())
		numbers += a.Len()
	}
	p.title = fmt.Sprintf("%s: model of kind %s, hash %s\n%d stored numbers, trained on %d rows",
		path, m.Kind, hash, numbers, len(m.TrainingRows))
	p.origins(m.Priors, m.Observables, m.Provenance)
	return nil
}

func (p *page) origins(priors []quantity.Prior, observables []quantity.Observable, made artifacts.Provenance) {
	for _, prior := range priors {
		p.add("Priors", prior.Column, prior.Describe())
	}
	for _, o := range observables {
		p.add("Observables", o.Column, o.Kind+" of "+strings.Join(o.Fields, ", "))
	}
	if made.Stage == "" {
		return
	}
	p.add("Made by", made.Stage)
	for _, name := range slices.Sorted(maps.Keys(made.Settings)) {
		p.add("Made by", "--"+name, made.Settings[name])
	}
	for _, name := range slices.Sorted(maps.Keys(made.Inputs)) {
		p.add("Made from", name, "the file with hash "+made.Inputs[name])
	}
}

func (p *page) timing(path string) error {
	t, err := artifacts.ReadTiming(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	p.add("Timing", "wall", fmt.Sprintf("%.3g s", t.WallSeconds))
	p.add("Timing", "CPU", fmt.Sprintf("%.3g s", t.CPUSeconds))
	p.add("Timing", "work", fmt.Sprintf("%.3g s for %d rows", t.WorkSeconds, t.Rows))
	if t.StepSeconds > 0 {
		p.add("Timing", "training step", fmt.Sprintf("%.3g s", t.StepSeconds))
	}
	p.add("Timing", "threads", fmt.Sprint(t.Threads))
	return nil
}

func shapeText(q quantity.Quantity) string {
	switch {
	case q.IsField():
		return fmt.Sprint("field ", q.Shape())
	case len(q.Components) > 0:
		return fmt.Sprint("vector ", q.Shape())
	}
	return "scalar"
}

// layoutText lists the axes and the labels of q.
func layoutText(q quantity.Quantity) string {
	var parts []string
	for _, axis := range q.Axes {
		format := "%s in [%g, %g]"
		if axis.IsPeriodic() {
			format = "%s periodic in [%g, %g)"
		}
		parts = append(parts, fmt.Sprintf(format, axis.Name, axis.Start(), axis.Start()+axis.Length()))
	}
	return strings.Join(append(parts, q.Labels...), ", ")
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
