package external

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
)

// maxEntries bounds the search of the folders that a command names.
const maxEntries = 200_000

// runName matches the folder of a run, and the link to it.
var runName = regexp.MustCompile(`^([0-9a-f]{16}|id--?\d+)$`)

// A trackedFile is one whose content the results depend on.
type trackedFile struct {
	path string
	// name is its place within a folder that the command names, and otherwise "".
	name string
}

// A tracker lists the files at and below the paths that it is given.
type tracker struct {
	untracked []string
	files     []trackedFile
	entries   int
}

// unrelated returns the files that a step does not depend on, although a folder that it names may hold them: the
// stage's log, the solver file, and for the simulation the files of the extraction.
func (s *Solver) unrelated(st step) (files []fs.FileInfo) {
	paths := []string{"/dev/stdout", "/dev/stderr", s.path}
	for _, file := range s.extraction.files {
		if !slices.Contains(st.files, file) {
			paths = append(paths, s.original(file))
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			files = append(files, info)
		}
	}
	return files
}

// namedFiles returns the files that a step's commands name, and those in the folders that they name.
func (s *Solver) namedFiles(st step, work string) ([]trackedFile, error) {
	own := s.unrelated(st)
	t, done := tracker{untracked: s.untracked}, map[string]bool{}
	for _, word := range st.words() {
		for _, path := range pathsIn(word, work) {
			if done[path] || isShared(path) {
				continue
			}
			done[path] = true
			t.add(path, "", own)
			if t.entries > maxEntries {
				return nil, fmt.Errorf("%s: the command names %s, which has over %d files to watch; list it, or its "+
					"larger parts, under untracked", s.path, path, maxEntries)
			}
		}
	}
	return t.files, nil
}

// NamedFiles returns the files that the commands name by absolute path, those in the folders that they name so, and
// those that any of the solver's files mention.
func (s *Solver) NamedFiles() (paths []string, err error) {
	for _, st := range s.steps() {
		if st.commands == nil {
			continue
		}
		files, err := s.namedFiles(st, "")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			paths = append(paths, file.path)
		}
		for _, file := range s.mentionedFiles(st, "", files, nil) {
			paths = append(paths, file.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// warnOfNewFiles tells of a file that has appeared in a named folder since Open, as it costs the next job every run.
func (r *Runs) warnOfNewFiles() {
	known := map[string]bool{}
	for _, s := range r.simulation.sources {
		known[s.path] = true
	}
	files, _ := r.solver.namedFiles(r.solver.simulation, r.folder) // the next job meets the same error
	if at := slices.IndexFunc(files, func(file trackedFile) bool { return !known[file.path] }); at >= 0 {
		logrus.Warnf("%s is new, so the next job will repeat every run; if the solver writes there, list the place "+
			"under untracked in %s", files[at].path, r.solver.path)
	}
}

// add passes over the entries of a folder that are in skipped. The folder joins them, so no link leads back to it.
func (t *tracker) add(path, name string, skipped []fs.FileInfo) {
	const readable = 4
	t.entries++
	info, err := os.Stat(path)
	if err != nil || t.entries > maxEntries || t.isUntracked(path) {
		return
	}
	// What cannot be read here cannot be read by the solver either.
	if !info.IsDir() && !info.Mode().IsRegular() || syscall.Access(path, readable) != nil {
		return
	}
	isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	if name != "" && (slices.ContainsFunc(skipped, isSame) || isByproduct(path)) {
		return
	}
	if !info.IsDir() {
		t.files = append(t.files, trackedFile{path, name})
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		t.add(strings.TrimSuffix(path, "/")+"/"+entry.Name(), filepath.Join(name, entry.Name()), append(skipped, info))
	}
}

func (t *tracker) isUntracked(path string) bool {
	path, _ = filepath.Abs(path) // fails only without a working directory
	for ; len(path) > 1; path = filepath.Dir(path) {
		for _, pattern := range t.untracked {
			if matches, _ := filepath.Match(pattern, path); matches || pattern == path {
				return true
			}
		}
	}
	return false
}

func exists(folder, name string) bool {
	_, err := os.Stat(folder + "/" + name)
	return err == nil
}

// isShared reports whether a path belongs to the whole machine, and changes for reasons that are not the solver's.
func isShared(path string) bool {
	path = filepath.Clean(path)
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return slices.Contains([]string{"/", "/tmp", "/var/tmp", filepath.Clean(os.TempDir())}, path) ||
		top == "proc" || top == "sys" || top == "dev" && !strings.HasPrefix(path, "/dev/shm/")
}

// isByproduct reports whether an entry of a folder was left there by fnmflow, Python or version control.
func isByproduct(path string) bool {
	name := filepath.Base(path)
	return slices.Contains([]string{".git", ".dvc", "__pycache__", "dvc.yaml", "dvc.lock"}, name) ||
		runName.MatchString(name) && (exists(path, logFile) || strings.HasSuffix(filepath.Dir(path), ".runs")) ||
		name == "runs" && exists(path, "rules.mk") || artifacts.IsOwn(path)
}
