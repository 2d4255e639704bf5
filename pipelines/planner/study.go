package planner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var studyFlags = flags{"modes": count, "alpha": amount, "test-alpha": amount, "noise": amount, "repetitions": count}

// A study repeats the linear theory's simulation at every size for every group. It has no data sets and no models.
type study struct {
	stage  string
	groups []studyGroup
	sizes  []int
	seed   int
}

type studyGroup struct {
	label    string
	settings settings
}

func (r *reader) study(root *yaml.Node) study {
	keys := r.Record(root, []string{"study", "groups", "sizes", "seed"}, "settings", resourcesKey)
	s := study{
		stage: "study-" + r.OneOf(keys["study"], []string{"linear"}),
		sizes: r.sizes(keys["sizes"]),
		seed:  r.Integer(keys["seed"], 0),
	}
	for _, g := range r.groups(keys, slices.Sorted(maps.Keys(studyFlags))) {
		s.groups = append(s.groups, studyGroup{g.label, r.values(g.settings, studyFlags)})
	}
	if runs := len(s.groups) * len(s.sizes); runs > maxRuns {
		r.Fail(keys["sizes"], "groups and sizes make %d runs and the limit is %d; split the experiment", runs, maxRuns)
	}
	return s
}

// steps lists the smallest sizes first: they take longest.
func (s study) steps(dir string) []Step {
	var steps []Step
	var errorFiles []string
	for _, size := range slices.Sorted(slices.Values(s.sizes)) {
		for _, g := range s.groups {
			name := fmt.Sprintf("%s_n%d", g.label, size)
			errors := path.Join(dir, "errors", name+".parquet")
			steps = append(steps, Step{
				Name:  "study_" + name,
				Stage: s.stage,
				Args: append(g.settings.args(studyFlags),
					"--group", g.label, "--sizes", strconv.Itoa(size), "--seed", strconv.Itoa(s.seed), "--out", errors),
				Output: errors,
			})
			errorFiles = append(errorFiles, errors)
		}
	}
	return append(steps, reportStep(dir, nil, errorFiles, "error.png", "rates.png"))
}
