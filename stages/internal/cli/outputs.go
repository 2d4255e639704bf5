package cli

import (
	"os"
	"path/filepath"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// A use is a file that no output may replace, and why.
type use struct{ path, as string }

// Protect returns a usage error if an output would overwrite any of the given inputs, which another input names.
func (s *Stage) Protect(namedIn string, inputs ...string) error {
	var uses []use
	for _, path := range inputs {
		uses = append(uses, use{path, "an input named in " + namedIn})
	}
	return s.checkOverwrites(uses)
}

func (s *Stage) inputUses() (uses []use) {
	for _, arg := range s.Flags.Args() {
		uses = append(uses, use{arg, "an input"})
	}
	for _, p := range s.paths {
		if p.role == inputFile {
			uses = append(uses, use{p.path, "the input --" + p.flag})
		}
	}
	for _, u := range uses {
		uses = append(uses, use{artifacts.TimingPath(u.path), "the timing file of " + u.as})
	}
	return uses
}

// checkOverwrites refuses an output that is, or has a side file that is, one of uses or another output.
func (s *Stage) checkOverwrites(uses []use) error {
	for _, p := range s.paths {
		for _, output := range p.outputs() {
			files := artifacts.WithSideFiles(output)
			for _, other := range uses {
				if slices.ContainsFunc(files, func(file string) bool { return samePlace(file, other.path) }) {
					return Usagef("--%s would overwrite %s, which is %s", p.flag, other.path, other.as)
				}
			}
			uses = append(uses, use{output, "the output --" + p.flag})
			for _, side := range files[1:] {
				uses = append(uses, use{side, "a side file of the output --" + p.flag})
			}
		}
	}
	return nil
}

// claimOutputs checks the outputs and keeps other jobs off them until the stage exits.
func (s *Stage) claimOutputs() error {
	var outputs []string
	for _, p := range s.paths {
		outputs = append(outputs, p.outputs()...)
	}
	for _, output := range outputs {
		if err := durable.CheckWritable(artifacts.WithSideFiles(output)...); err != nil {
			return err
		}
	}
	if err := s.checkOverwrites(s.inputUses()); err != nil {
		return err
	}
	for _, p := range s.paths {
		if p.role != outputFile {
			continue
		}
		if err := s.checkKind(p.flag, p.path); err != nil {
			return err
		}
	}
	for _, output := range outputs {
		release, err := durable.Claim(output, artifacts.WithSideFiles(output)...)
		if err != nil {
			return err
		}
		s.exiting.Lock()
		s.releases = append(s.releases, release)
		s.exiting.Unlock()
	}
	return nil
}

// samePlace reports whether two paths lead to one file, which need not exist yet.
func samePlace(a, b string) bool {
	return sameFile(a, b) || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
