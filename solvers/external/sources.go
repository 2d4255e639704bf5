package external

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"fnmflow/artifacts"
)

// A source is a file that the results depend on, as it was when it was hashed.
type source struct {
	path string
	info fs.FileInfo
}

// identify returns a hash of all that a run depends on besides its sample: the command, the format of the parameters,
// and the content of the Files, the NamedFiles and the program.
func (s *Solver) identify() (hash uint64, sources []source, err error) {
	paths := s.usedFiles()
	if program := s.command[0]; filepath.IsAbs(program) || !strings.Contains(program, "/") {
		found, err := exec.LookPath(program)
		if err != nil {
			return 0, nil, fmt.Errorf("%s: %w; write a program among the files as ./NAME, and each argument as an item of its own", s.path, err)
		}
		paths = append(paths, found)
	} else if !slices.Contains(s.Files, filepath.Clean(program)) {
		return 0, nil, fmt.Errorf("%s: the program %s is not among the files; list it there, or give its absolute path", s.path, program)
	}

	identity := fmt.Sprintf("%q %q %q", s.command, s.format, s.Files)
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return 0, nil, err
		}
		if !info.Mode().IsRegular() {
			return 0, nil, fmt.Errorf("%s: is not a plain file, so it cannot be copied for a run", path)
		}
		content, err := artifacts.Fingerprint(path)
		if err != nil {
			return 0, nil, err
		}
		identity, sources = identity+content, append(sources, source{path, info})
	}
	return xxh3.HashString(identity), sources, nil
}

func (s *Solver) usedFiles() []string {
	paths := s.NamedFiles()
	for _, file := range s.Files {
		paths = append(paths, s.original(file))
	}
	return paths
}

// Sources returns the paths of the files that the runs depend on, the program included if it can be found.
func (s *Solver) Sources() []string {
	if program, err := exec.LookPath(s.command[0]); err == nil {
		return append(s.usedFiles(), program)
	}
	return s.usedFiles()
}

// NamedFiles returns the files whose absolute paths are words of the command, or follow the "=" in one.
func (s *Solver) NamedFiles() (paths []string) {
	for _, word := range s.command {
		if _, value, isOption := strings.Cut(word, "="); isOption && !filepath.IsAbs(word) {
			word = value
		}
		if info, err := os.Stat(word); filepath.IsAbs(word) && err == nil && info.Mode().IsRegular() {
			paths = append(paths, word)
		}
	}
	return paths
}

func (s *Solver) original(file string) string { return filepath.Join(filepath.Dir(s.path), file) }

func checkUnchanged(sources []source) error {
	for _, s := range sources {
		if !artifacts.IsUnchanged(s.path, s.info) {
			return fmt.Errorf("%s changed while the solver was running; run again", s.path)
		}
	}
	return nil
}

func copyFile(to, from string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	// A process forked now would hold the copy open for writing, and running the copy would fail as "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	return errors.Join(err, copied.Close())
}
