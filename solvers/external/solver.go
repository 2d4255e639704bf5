// Package external runs a user's own simulator: one command for each sample, in a folder of its own, with parameters
// and results in files. docs/guides/your-solver.md describes the solver file and what the command must do.
package external

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
)

// The formats of parameter files, which are also their extensions.
const (
	jsonFormat = "json"
	csvFormat  = "csv"
	npyFormat  = "npy"
)

var fileFormats = []string{jsonFormat, csvFormat, npyFormat}

const (
	defaultResultFile = "results.json"
	maxSeconds        = 1e9 // below the range of a time.Duration
)

// A Solver is what a solver file declares.
type Solver struct {
	// Files are copied into the folder of each run. Their paths are relative to the solver file's folder.
	Files       []string
	Observables []quantity.Observable

	path      string
	command   []string
	format    string // of the parameters
	timeLimit time.Duration
	outputs   []output
	untracked []string // absolute paths or patterns
}

// An output is a quantity and where a run leaves it.
type output struct {
	quantity.Quantity
	file string
	// key and columns pick it from the file. They are empty if the solver file gives none.
	key     string
	columns []string
	// missing lists the numbers that mark a failed run. Any other that looks like one is an error, unless allTrue.
	missing []float64
	allTrue bool
}

// Read reads a solver file.
func Read(path string) (*Solver, error) {
	return strictyaml.ReadFile(path, func(r *strictyaml.Reader, root *yaml.Node) *Solver {
		keys := r.Record(root, []string{"command", "time-limit", "outputs"},
			"files", "untracked", "parameters", "observables")
		s := &Solver{
			path:      path,
			format:    cmp.Or(r.OneOf(keys["parameters"], fileFormats), jsonFormat),
			timeLimit: time.Duration(min(r.Positive(keys["time-limit"]), maxSeconds) * float64(time.Second)),
		}
		for _, word := range r.Items(keys["command"]) {
			anyText := func(*yaml.Node) bool { return true }
			s.command = append(s.command, r.Scalar(word, "a word of the command", anyText))
		}
		for _, item := range r.Items(keys["files"]) {
			s.Files = append(s.Files, filesUnder(r, item)...)
		}
		for _, item := range r.Items(keys["untracked"]) {
			s.untracked = append(s.untracked, absolutePath(r, item))
		}
		slices.Sort(s.Files)
		s.Files = slices.Compact(s.Files)
		for name, node := range declare.Columns(r, keys["outputs"]) {
			o := readOutput(r, name, node)
			if slices.Contains(s.Files, o.file) {
				r.Fail(node, "%s is among the files, so an old copy could pass for a result; remove it there", o.file)
			}
			s.outputs = append(s.outputs, o)
		}
		s.Observables = declare.Observables(r, keys["observables"], s.Outputs())
		return s
	})
}

// Outputs describes what each run gives.
func (s *Solver) Outputs() []quantity.Quantity {
	quantities := make([]quantity.Quantity, len(s.outputs))
	for i, o := range s.outputs {
		quantities[i] = o.Quantity
	}
	return quantities
}

// Columns returns the names of the outputs and the observables.
func (s *Solver) Columns() []string {
	names := quantity.Names(s.Outputs())
	for _, o := range s.Observables {
		names = append(names, o.Column)
	}
	return names
}

func readOutput(r *strictyaml.Reader, name string, n *yaml.Node) output {
	keys := r.Record(n, nil, "file", "key", "columns", "axes", "size", "missing")
	o := output{
		Quantity: quantity.Quantity{Name: name, Axes: declare.Axes(r, keys["axes"])},
		file:     cmp.Or(localPath(r, keys["file"]), defaultResultFile),
		key:      r.Text(keys["key"]),
		columns:  strictyaml.List(r, keys["columns"], r.Text),
	}
	if size := r.Integer(keys["size"], 1); size > 1 || size == 1 && !o.IsField() {
		o.Components = []int{size}
	} else if size == 0 && len(o.columns) > 1 {
		o.Components, o.Labels = []int{len(o.columns)}, o.columns
	}
	o.allTrue = keys["missing"] != nil && keys["missing"].Value == "none"
	if !o.allTrue {
		o.missing = strictyaml.List(r, keys["missing"], r.Number)
	}
	if o.Size() > declare.MaxValues {
		r.Fail(n, "%q has %d values, and the limit is %d", name, o.Size(), declare.MaxValues)
	}
	return o
}

// localPath reads a path that stays within the folder that it is relative to.
func localPath(r *strictyaml.Reader, n *yaml.Node) string {
	path := r.Text(n)
	if path == "" {
		return ""
	}
	path = filepath.Clean(path)
	if !filepath.IsLocal(path) || path == "." {
		r.Fail(n, "%q must be a relative path to something inside its folder", path)
		return ""
	}
	return path
}

// absolutePath reads a path that may be relative to the solver file, or start with ~ or a variable.
func absolutePath(r *strictyaml.Reader, n *yaml.Node) string {
	path := expand(r.Text(n))
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Folder(), path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		r.Fail(n, "%v", err)
	}
	return path
}

// filesUnder returns the file that n names, or all the files in the folder that it names.
func filesUnder(r *strictyaml.Reader, n *yaml.Node) (files []string) {
	root := localPath(r, n)
	if r.Failed() {
		return nil
	}
	err := fs.WalkDir(os.DirFS(r.Folder()), root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		r.Fail(n, "%v", err)
	}
	return files
}
