// Package planner expands an experiment file into steps: commands, with the files that they read and write.
// It writes nothing. Package runner hands the steps to Make, DVC and Slurm.
package planner

import (
	"fmt"
	"path"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/pipelines/shell"
)

// maxCommandBytes is a little under the 128 KiB that Linux lets a shell take as one command.
const maxCommandBytes = 120 << 10

// A Plan is the steps of one experiment.
type Plan struct {
	Place
	// Steps come after those that they depend on. The last writes the report.
	Steps []Step
	// Makers holds the steps by the files that they write.
	Makers map[string]Step
}

// A Step is one run of a stage. Its paths are relative to the Root of its Place.
type Step struct {
	Name, Stage string
	Args        []string
	Sources     []string // the user's files that it reads. Unlike the paths below, they may hold any character
	Inputs      []string // what earlier steps wrote
	Output      string   // the target of the Make rule
	Byproducts  []string // files written beside Output, and before it
	Metrics     string   // a JSON file for `dvc metrics`, or ""
	Resources   Resources

	bin      string   // the folder of the stage's binary
	reported []string // what the report reads because of this step, besides errors files
}

// Binary returns the path of the stage's program.
func (s Step) Binary() string { return path.Join(s.bin, s.Stage) }

// Outputs returns the Output and the Byproducts.
func (s Step) Outputs() []string { return append([]string{s.Output}, s.Byproducts...) }

// Command returns a line for a POSIX shell.
func (s Step) Command() string { return s.Binary() + " " + shell.Join(s.Args) }

// Load expands pipelines/name/experiment.yaml, or name/experiment.yaml if name has a slash or is ".".
func Load(name string) (Plan, error) {
	place, err := Locate(name)
	if err != nil {
		return Plan{}, err
	}
	file := place.OnDisk(place.ExperimentFile())
	var asked resources
	experiment, err := strictyaml.ReadFile(file, func(nodes *strictyaml.Reader, root *yaml.Node) expander {
		r := &reader{Reader: nodes, Place: place}
		experiment := r.expander(root)
		asked = r.resources(r.Lookup(root, resourcesKey))
		return experiment
	})
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Place: place, Makers: map[string]Step{}}
	for _, s := range experiment.steps(place.Runs) {
		s.bin, s.Resources = place.Bin, asked.of(s)
		if size := len(s.Command()); size > maxCommandBytes {
			return Plan{}, fmt.Errorf(
				"%s: the command of %s takes %d KiB and the limit is %d; shorten the labels or split the experiment",
				file, s.Name, size>>10, maxCommandBytes>>10)
		}
		p.Steps = append(p.Steps, s)
		for _, output := range s.Outputs() {
			p.Makers[output] = s
		}
	}
	return p, nil
}

// Upstream returns the step that writes each of the inputs of s.
func (p Plan) Upstream(s Step) (makers []Step) {
	for _, input := range s.Inputs {
		if maker, ok := p.Makers[input]; ok {
			makers = append(makers, maker)
		}
	}
	return makers
}
