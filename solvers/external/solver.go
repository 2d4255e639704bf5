// Package external runs a user's own simulator: its commands for each sample, in a folder of its own, with parameters
// and results in files. docs/reference/solver-file.md describes the solver file.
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

const maxSeconds = 1e9 // below the range of a time.Duration

// A Solver is what a solver file declares.
type Solver struct {
	// Files lists the files and templates of both steps, relative to the solver file's folder.
	Files       []string
	Observables []quantity.Observable

	path string
	// extraction has no commands if the solver file has none.
	simulation, extraction step
	format                 string // of the parameters
	timeLimit              time.Duration
	outputs                []output
	untracked              []string // absolute paths or patterns
}

// Read reads a solver file.
func Read(path string) (*Solver, error) {
	return strictyaml.ReadFile(path, func(r *strictyaml.Reader, root *yaml.Node) *Solver {
		keys := r.Record(root, []string{"time-limit", "outputs"},
			slices.Concat(stepKeys, []string{"extract", "untracked", "parameters", "observables"})...)
		s := &Solver{
			path:      path,
			format:    cmp.Or(r.OneOf(keys["parameters"], fileFormats), jsonFormat),
			timeLimit: time.Duration(min(r.Positive(keys["time-limit"]), maxSeconds) * float64(time.Second)),
		}
		s.simulation = s.readStep(r, root, keys, logFile)
		if n := keys["extract"]; n != nil {
			s.extraction = s.readStep(r, n, r.Record(n, nil, stepKeys...), extractionLogFile)
		}
		for _, item := range r.Items(keys["untracked"]) {
			s.untracked = append(s.untracked, absolutePath(r, item))
		}
		s.Files = slices.Concat(s.simulation.files, s.extraction.files)
		slices.Sort(s.Files)
		s.Files = slices.Compact(s.Files)
		for name, node := range declare.Columns(r, keys["outputs"]) {
			s.addOutput(r, name, node)
		}
		s.Observables = declare.Observables(r, keys["observables"], s.Outputs())
		return s
	})
}

// Outputs describes what each run gives.
func (s *Solver) Outputs() []quantity.Quantity {
	quantities := make([]quantity.Quantity, len(s.outputs))
	for i, o := range s.outputs {
		quantities[i], _ = o.stored() // addOutput has checked it
	}
	return quantities
}

// Columns returns the names of the outputs and the observables. A mesh has one.
func (s *Solver) Columns() []string {
	names := quantity.Names(slices.DeleteFunc(s.Outputs(), quantity.Quantity.IsConnectivity))
	for _, o := range s.Observables {
		names = append(names, o.Column)
	}
	return names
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
