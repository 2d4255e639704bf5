package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// Unrecorded keeps the named flags out of the provenance, as they do not change the result.
func (s *Stage) Unrecorded(names ...string) {
	for _, name := range names {
		s.unrecorded[name] = true
	}
}

// RecordInput adds to the provenance the hash of an input that no flag names.
func (s *Stage) RecordInput(name, hash string) { s.inputHashes[name] = hash }

// Provenance returns the stage's name, the current value of every flag but paths and Unrecorded ones, and the hash of
// each input file. The values of a repeated flag are joined by commas. File arguments are named by their position,
// from "1"; whether one may be missing is for the stage to say. Call it before any long work, as an input that has
// changed before the first call is an error.
func (s *Stage) Provenance() (artifacts.Provenance, error) {
	p := artifacts.Provenance{Stage: s.name, Settings: map[string]string{}, Inputs: maps.Clone(s.inputHashes)}
	s.Flags.VisitAll(func(flag *pflag.Flag) {
		if s.unrecorded[flag.Name] {
			return
		}
		p.Settings[flag.Name] = flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			p.Settings[flag.Name] = strings.Join(list.GetSlice(), ",")
		}
	})
	repeats := map[string]int{}
	for _, used := range s.paths {
		if used.role != inputFile {
			continue
		}
		hash, err := s.fingerprint(used.path)
		if err != nil {
			return p, err
		}
		name := used.flag
		if repeats[name]++; repeats[name] > 1 {
			name = fmt.Sprint(name, "-", repeats[name])
		}
		p.Inputs[name] = hash
	}
	for i, path := range s.Flags.Args() {
		hash, err := s.fingerprint(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return p, err
		}
		p.Inputs[fmt.Sprint(i+1)] = hash
	}
	return p, nil
}

// noteInputs notes how the input files are before the work opens any.
func (s *Stage) noteInputs() {
	s.atStart = map[string]fs.FileInfo{}
	for _, input := range s.inputUses() {
		if info, err := os.Stat(input.path); err == nil && info.Mode().IsRegular() {
			s.atStart[input.path] = info
		}
	}
}

// fingerprint hashes each input once, however often the provenance is asked for. It refuses one that has changed since
// the start, as the stage may have read the other.
func (s *Stage) fingerprint(path string) (string, error) {
	if hash, done := s.fingerprints[path]; done {
		return hash, nil
	}
	hash, err := artifacts.Fingerprint(path)
	if before, noted := s.atStart[path]; noted && !durable.IsUnchanged(path, before) {
		return "", fmt.Errorf("%s: changed while it was being read; run again", path)
	}
	if err == nil {
		s.fingerprints[path] = hash
	}
	return hash, err
}

// Elapsed returns the wall time and the CPU time of the process so far, in seconds.
func (s *Stage) Elapsed() (wall, cpu float64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on wrong arguments
	return time.Since(s.started).Seconds(), time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// WriteTiming writes the side file of the artifact at path. The stage gives WorkSeconds, Rows and perhaps StepSeconds.
// The threads are filled in, and the Elapsed times are added to those of any earlier runs.
func (s *Stage) WriteTiming(path string, timing artifacts.Timing) error {
	wall, cpu := s.Elapsed()
	timing.WallSeconds += wall
	timing.CPUSeconds += cpu
	timing.Threads = s.threads
	return artifacts.WriteTiming(path, timing)
}
