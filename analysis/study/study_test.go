package study

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm/linear"
	"fnmflow/internal/expect"
)

var small = linear.Study{Inputs: linear.Inputs{Alpha: 1, TestAlpha: 0.5}, Modes: 20, Noise: 0.01}

func write(t *testing.T, s linear.Study, group string, threads int, sizes ...int) string {
	t.Helper()
	path, settings := filepath.Join(t.TempDir(), "study.parquet"), Settings{s, group, sizes, 2, 7}
	if err := settings.Run(t.Context(), path, artifacts.Provenance{Stage: Stage}, threads, func(int) {}); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSummaryHoldsMeansAndStandardErrors(t *testing.T) {
	got, err := Summarize([]string{write(t, small, "b", 2, 30, 10), write(t, small, "a", 1, 10)})
	if err != nil || len(got) != 2 || got[0].Group != "b" || got[0].Study != small ||
		!slices.Equal(got[0].Tables[0].Sizes, []int{10, 30}) {
		t.Fatalf("got %v, %v", got, err)
	}
	first, _ := small.Trial(30).Repeat(7, 0)
	second, _ := small.Trial(30).Repeat(7, 1)
	for q, table := range got[0].Tables {
		for e, curve := range table.Curves {
			a, b, p := first[e][q], second[e][q], curve.Points[1]
			if p.Seeds != 2 || p.Relative != (a+b)/2 || !expect.Near(p.Deviation.Relative, math.Abs(a-b)/2, 1e-15) {
				t.Errorf("%s, %s: got %+v from errors %g and %g", curve.Label, table.Quantity.Name, p, a, b)
			}
		}
	}
}

func TestSizesMayLieInSeveralFiles(t *testing.T) {
	whole, _ := Summarize([]string{write(t, small, "", 1, 10, 30)})
	ten := write(t, small, "", 1, 10)
	parts, err := Summarize([]string{write(t, small, "", 3, 30), ten})
	if err != nil || !reflect.DeepEqual(parts, whole) {
		t.Errorf("two files gave %v, %v; one gave %v", parts, err, whole)
	}
	noisier := small
	noisier.Noise *= 2
	for want, other := range map[string]string{
		"size 10 is given twice": ten,
		"its settings differ":    write(t, noisier, "", 1, 30),
	} {
		if _, err := Summarize([]string{ten, other}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestAStoppedRunLeavesNoFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	path := filepath.Join(t.TempDir(), "study.parquet")
	settings := Settings{small, "", []int{10}, 100, 1}
	err := settings.Run(ctx, path, artifacts.Provenance{Stage: Stage}, 2, func(int) { cancel() })
	if !errors.Is(err, context.Canceled) || IsStudy(path) {
		t.Errorf("got error %v and a study: %t", err, IsStudy(path))
	}
}
