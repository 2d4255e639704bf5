package external

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/zeebo/xxh3"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// A source is a file that the results depend on, as it was when it was hashed.
type source struct {
	path string
	info fs.FileInfo
}

// A trackedStep is a step with all that it depends on besides the sample.
type trackedStep struct {
	step
	// identity is a hash of the commands, the format of the parameters, and the content of the sources. It is 0 if
	// there is no command.
	identity uint64
	// sources are the files that the commands name, the step's own files and the programs.
	sources []source
	// mentioned files are compared run by run, as they are found by guesswork and untracked can then take one back.
	mentioned []mentionedFile
	warning   sync.Once
}

// track finds and hashes the files of a step whose runs are in the folder work.
func (s *Solver) track(st step, work string) (*trackedStep, error) {
	t := &trackedStep{step: st}
	if st.commands == nil {
		return t, nil
	}
	files, err := s.namedFiles(st, work)
	if err != nil {
		return nil, err
	}
	programs, err := st.programs()
	if err != nil {
		return nil, err
	}
	t.mentioned = s.mentionedFiles(st, work, files, programs)
	for _, file := range st.files {
		files = append(files, trackedFile{path: s.original(file)})
	}
	var identity []byte
	for _, c := range st.commands {
		identity = fmt.Appendf(identity, "%q ", c.words)
	}
	identity = fmt.Appendf(identity, "%q %q", s.format, st.files)
	for _, file := range slices.Sorted(maps.Keys(st.templates)) {
		identity = fmt.Appendf(identity, " filled %q", file)
	}
	for _, file := range append(files, programs...) {
		info, err := os.Stat(file.path)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s: is not a plain file, so it cannot be copied for a run", file.path)
		}
		content, err := artifacts.Fingerprint(file.path)
		if err != nil {
			return nil, err
		}
		identity = append(identity, file.name+content...)
		t.sources = append(t.sources, source{file.path, info})
	}
	t.identity = xxh3.Hash(identity)
	return t, nil
}

// isCurrent reports whether the mentioned files still have the hashes that a run recorded.
func (t *trackedStep) isCurrent(hashes map[string]string) bool {
	for _, file := range t.mentioned {
		if hash, ok := hashes[file.key()]; ok && hash != file.hash {
			t.warning.Do(func() {
				logrus.Warnf("%s has changed, so the runs that may have read it are repeated; if they did not, list "+
					"it under untracked in the solver file", file.key())
			})
			return false
		}
	}
	return true
}

// programs returns each command's program unless it is among the files, and those that its arguments name.
func (st step) programs() (files []trackedFile, err error) {
	for _, c := range st.commands {
		if program := c.words[0]; filepath.IsAbs(program) || !strings.Contains(program, "/") {
			found, err := exec.LookPath(program)
			if err != nil {
				return nil, fmt.Errorf("%s: %w; write a program among the files as ./NAME, and each argument as an "+
					"item of its own", c.place, err)
			}
			files = append(files, trackedFile{path: found})
		} else if !slices.Contains(st.files, filepath.Clean(program)) {
			return nil, fmt.Errorf("%s: the program %s is not among the files; list it there, or give its "+
				"absolute path", c.place, program)
		}
		for _, word := range c.words[1:] {
			for _, path := range programsIn(word) {
				files = append(files, trackedFile{path: path})
			}
		}
	}
	return files, nil
}

// Sources returns the paths of the files that the runs depend on.
func (r *Runs) Sources() (paths []string) {
	for _, s := range slices.Concat(r.simulation.sources, r.extraction.sources) {
		paths = append(paths, s.path)
	}
	return paths
}

func (s *Solver) original(file string) string { return filepath.Join(filepath.Dir(s.path), file) }

func checkUnchanged(sources []source) error {
	for _, s := range sources {
		if !durable.IsUnchanged(s.path, s.info) {
			return errChanged(s.path)
		}
	}
	return nil
}

func errChanged(path string) error {
	return fmt.Errorf("%s changed while the solver was running; run again, or if the solver writes it, "+
		"list it under untracked in the solver file", path)
}

func copyFile(to, from string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	return createFile(to, info.Mode().Perm(), original)
}

func createFile(to string, mode fs.FileMode, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	// A process forked now would hold the copy open for writing, and running the copy would fail as "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, content)
	return errors.Join(err, copied.Close())
}
