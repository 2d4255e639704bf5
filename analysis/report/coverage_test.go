package report

import (
	"strings"
	"testing"

	"fnmflow/analysis"
	"fnmflow/artifacts"
)

func TestCoverageIsAveragedOverSeedsBesideRunsWithoutIt(t *testing.T) {
	dir := t.TempDir()
	sources := Sources{Files: []string{writeRun(t, dir, analysis.Key{Label: "plain", N: 4, Seed: 1}, "")}}
	check(t, Aggregate(t.Context(), dir, sources))
	if strings.Contains(read(t, dir, PageFile), "Error bars") {
		t.Error("the page has error bars that no run has")
	}
	for seed, achieved := range []float64{0.9, 0.8} {
		path := writeRun(t, dir, analysis.Key{Label: "<b>", N: 4, Seed: int64(seed)}, "")
		run, err := analysis.ReadRun(path)
		check(t, err)
		run.Scores[0].Coverage = &analysis.Coverage{Level: 0.9, SamplingError: 0.02, Components: []analysis.Interval{
			{Name: "state", Achieved: 1},
		}}
		run.Scores[1].Coverage = &analysis.Coverage{Level: 0.9, SamplingError: 0.01, Components: []analysis.Interval{
			{Name: "drag", Achieved: achieved, Width: float64(seed)}, {Name: "lift", Achieved: 0.91, Width: 3},
		}}
		check(t, analysis.WriteRun(path, run, nil, artifacts.Provenance{}))
		sources.Files = append(sources.Files, path)
	}
	check(t, Aggregate(t.Context(), dir, sources))
	page := read(t, dir, PageFile)
	for _, want := range []string{
		"<th>&lt;b&gt;</th><td>4</td><td>drag</td><td>90%</td><td>85.0% <small>± 2.0</small></td><td>0.50</td>",
		"<td>state</td><td>90%</td><td>100.0% <small>± 4.0</small></td><td>0</td>",
		"Share of the test rows inside",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if got := strings.Count(page, "covers less than sampling error explains"); got != 1 {
		t.Errorf("%d warnings of a shortfall, want one, for the drag", got)
	}
}
