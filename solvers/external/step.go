package external

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/solvers/external/deck"
)

const maxTemplateBytes = 256 << 20

// A step is the simulation, or the extraction of results from what that leaves.
type step struct {
	commands []command
	// files are copied into the folder of a run, and those that have a template are filled on the way.
	files     []string
	templates map[string]template
	log       string
}

type command struct {
	words []string
	// place is the solver file and the line, for messages.
	place string
}

type template struct {
	*deck.Template
	path string
	mode os.FileMode
}

var stepKeys = []string{"command", "commands", "files", "templates"}

// readStep reads the stepKeys of the mapping n.
func (s *Solver) readStep(r *strictyaml.Reader, n *yaml.Node, keys map[string]*yaml.Node, log string) step {
	st := step{log: log, templates: map[string]template{}}
	lines := r.Items(keys["commands"])
	switch {
	case keys["command"] == nil && keys["commands"] == nil:
		r.Required(n, "command")
	case keys["command"] != nil && keys["commands"] != nil:
		r.Fail(keys["commands"], "commands takes the place of command; give only one of them")
	case keys["command"] != nil:
		lines = []*yaml.Node{keys["command"]}
	}
	for _, line := range lines {
		c := command{place: fmt.Sprint(s.path, ":", line.Line)}
		for _, word := range r.Items(line) {
			anyText := func(*yaml.Node) bool { return true }
			c.words = append(c.words, r.Scalar(word, "a word of the command", anyText))
		}
		st.commands = append(st.commands, c)
	}
	for _, item := range r.Items(keys["files"]) {
		st.files = append(st.files, filesUnder(r, item)...)
	}
	for _, item := range r.Items(keys["templates"]) {
		file := localPath(r, item)
		t, err := readTemplate(s.original(file))
		if err != nil {
			r.Fail(item, "%v", err)
		}
		st.files, st.templates[file] = append(st.files, file), t
	}
	slices.Sort(st.files)
	st.files = slices.Compact(st.files)
	return st
}

func readTemplate(path string) (t template, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return t, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxTemplateBytes {
		return t, fmt.Errorf("%s: a template must be a plain file of up to %d MiB", path, maxTemplateBytes>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return t, err
	}
	parsed, err := deck.Parse(text)
	if err != nil {
		return t, fmt.Errorf("%s:%w", path, err)
	}
	if parsed.Placeholders == nil {
		return t, fmt.Errorf("%s: has no {{NAME}}, or is saved as UTF-16; list a file that needs no filling under "+
			"files", path)
	}
	return template{parsed, path, info.Mode().Perm()}, nil
}

func (s *Solver) steps() []step { return []step{s.simulation, s.extraction} }

// words returns those of all commands.
func (st step) words() (words []string) {
	for _, c := range st.commands {
		words = append(words, c.words...)
	}
	return words
}

// place puts the step's files in the folder of a run.
func (s *Solver) place(st step, folder string, parameters []parameter) error {
	for _, file := range st.files {
		path := filepath.Join(folder, file)
		_ = os.Remove(path) // both steps may list it; creating it words any error
		t, isTemplate := st.templates[file]
		if !isTemplate {
			if err := copyFile(path, s.original(file)); err != nil {
				return err
			}
			continue
		}
		filled, err := t.fill(parameters)
		if err != nil {
			return err
		}
		if err := createFile(path, t.mode, bytes.NewReader(filled)); err != nil {
			return err
		}
	}
	return nil
}
