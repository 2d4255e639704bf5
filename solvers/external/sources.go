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
	"fnmflow/internal/durable"
)

// A source is a file that the results depend on, as it was when it was hashed.
type source struct {
	path string
	info fs.FileInfo
}

// identify returns a hash of all that a run in the folder work depends on besides its sample: the command, the format
// of the parameters, and the content of the files that the command names, of the Files and of the programs.
func (s *Solver) identify(work string) (hash uint64, sources []source, err error) {
	files, err := s.namedFiles(work)
	if err != nil {
		return 0, nil, err
	}
	for _, file := range s.Files {
		files = append(files, trackedFile{path: s.original(file)})
	}
	programs, err := s.programs()
	if err != nil {
		return 0, nil, err
	}
	identity := fmt.Appendf(nil, "%q %q %q", s.command, s.format, s.Files)
	for _, file := range append(files, programs...) {
		info, err := os.Stat(file.path)
		if err != nil {
			return 0, nil, err
		}
		if !info.Mode().IsRegular() {
			return 0, nil, fmt.Errorf("%s: is not a plain file, so it cannot be copied for a run", file.path)
		}
		content, err := artifacts.Fingerprint(file.path)
		if err != nil {
			return 0, nil, err
		}
		identity = append(identity, file.name+content...)
		sources = append(sources, source{file.path, info})
	}
	return xxh3.Hash(identity), sources, nil
}

// programs returns the program unless it is among the Files, and those that its arguments name.
func (s *Solver) programs() (files []trackedFile, err error) {
	if program := s.command[0]; filepath.IsAbs(program) || !strings.Contains(program, "/") {
		found, err := exec.LookPath(program)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; write a program among the files as ./NAME, and each argument as an "+
				"item of its own", s.path, err)
		}
		files = append(files, trackedFile{path: found})
	} else if !slices.Contains(s.Files, filepath.Clean(program)) {
		return nil, fmt.Errorf("%s: the program %s is not among the files; list it there, or give its "+
			"absolute path", s.path, program)
	}
	for _, word := range s.command[1:] {
		for _, path := range programsIn(word) {
			files = append(files, trackedFile{path: path})
		}
	}
	return files, nil
}

// Sources returns the paths of the files that the runs depend on.
func (r *Runs) Sources() (paths []string) {
	for _, s := range r.sources {
		paths = append(paths, s.path)
	}
	return paths
}

func (s *Solver) original(file string) string { return filepath.Join(filepath.Dir(s.path), file) }

func checkUnchanged(sources []source) error {
	for _, s := range sources {
		if !durable.IsUnchanged(s.path, s.info) {
			return fmt.Errorf("%s changed while the solver was running; run again, or if the solver writes it, "+
				"list it under untracked in the solver file", s.path)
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
