package study

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/fnm/linear"
	"fnmflow/quantity"
)

// A Summary is one group's repetitions, averaged.
type Summary struct {
	linear.Study
	Group string
	// Tables has an entry for each of linear.Observables, with a curve for each of linear.Estimators. A point's Seeds
	// are its repetitions, and its Deviation is the standard error of their mean.
	Tables []analysis.Table
}

// A group holds the repetitions of one study by N.
type group struct {
	details
	path    string // of its first file
	results map[int][]linear.Errors
}

// IsStudy reports whether path can be read and was written by Stage.
func IsStudy(path string) bool {
	data, err := artifacts.Open(path)
	if err != nil {
		return false
	}
	defer data.Close()
	return data.Provenance.Stage == Stage
}

// Summarize reads the files of studies. A group's sizes may lie in several. Groups keep the order of their first files.
func Summarize(paths []string) ([]Summary, error) {
	var groups []group
	for _, path := range paths {
		part, err := read(path)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(groups, func(g group) bool { return g.Group == part.Group }); i < 0 {
			groups = append(groups, part)
		} else if err := groups[i].add(part); err != nil {
			return nil, fmt.Errorf("%s: %w; give each study its own --group in %s", path, err, Stage)
		}
	}
	summaries := make([]Summary, len(groups))
	for i, g := range groups {
		summaries[i] = Summary{Study: g.Study, Group: g.Group}
		for q := range linear.Observables {
			summaries[i].Tables = append(summaries[i].Tables, g.table(q))
		}
	}
	return summaries, nil
}

func read(path string) (g group, err error) {
	data, err := artifacts.Open(path)
	if err != nil {
		return g, err
	}
	defer data.Close()
	if data.Provenance.Stage != Stage || json.Unmarshal(data.Details, &g.details) != nil || data.Rows() == 0 {
		return g, fmt.Errorf("%s: not a study from %s; it was made by %s",
			path, Stage, cmp.Or(data.Provenance.Stage, "another program"))
	}
	if err := data.Expect(errorQuantities()...); err != nil {
		return g, err
	}
	sizes, err := data.Integers(sizeColumn)
	if err != nil {
		return g, err
	}
	batch, err := data.Read(errorColumns[:], nil)
	if err != nil {
		return g, err
	}
	g.path, g.results = path, map[int][]linear.Errors{}
	for row, n := range sizes {
		var errors linear.Errors
		for e := range errors {
			copy(errors[e][:], batch.Sample(e, row))
		}
		g.results[int(n)] = append(g.results[int(n)], errors)
	}
	return g, nil
}

func (g group) sizes() []int { return slices.Sorted(maps.Keys(g.results)) }

func (g group) add(part group) error {
	if part.Study != g.Study {
		return fmt.Errorf("its settings differ from those of %s", g.path)
	}
	for _, n := range part.sizes() {
		if g.results[n] != nil {
			return fmt.Errorf("size %d is given twice", n)
		}
		g.results[n] = part.results[n]
	}
	return nil
}

func (g group) table(q int) analysis.Table {
	t := analysis.Table{
		Group:    g.Group,
		Quantity: quantity.Quantity{Name: linear.Observables[q].Name},
		Measure:  analysis.Relative,
		Sizes:    g.sizes(),
	}
	for e, estimator := range linear.Estimators {
		curve := analysis.Curve{Label: estimator}
		for _, n := range t.Sizes {
			var errors []float64
			for _, result := range g.results[n] {
				errors = append(errors, result[e][q])
			}
			mean, deviation := stat.MeanStdDev(errors, nil)
			curve.Points = append(curve.Points, analysis.Point{
				N: n, Seeds: len(errors),
				Errors:    analysis.Errors{Relative: mean},
				Deviation: analysis.Errors{Relative: stat.StdErr(deviation, float64(len(errors)))},
			})
		}
		t.Curves = append(t.Curves, curve)
	}
	return t
}
