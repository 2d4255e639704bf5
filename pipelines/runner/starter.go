package runner

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/examples"
	"fnmflow/pipelines"
	"fnmflow/pipelines/planner"
)

//go:embed starter.mk
var starterMakefile []byte

// A Starter is an experiment with all that it needs in a folder of its own: the content of each file, by name.
type Starter map[string][]byte

// Starters returns the built-in experiments and the examples, by name.
func Starters() map[string]Starter {
	all := map[string]Starter{}
	for _, tree := range []embed.FS{pipelines.Files, examples.Files} {
		files, _ := fs.Glob(tree, "*/*") // embedded files cannot fail to be listed or read
		for _, file := range files {
			name := filepath.Dir(file)
			if all[name] == nil {
				all[name] = Starter{"Makefile": starterMakefile}
			}
			all[name][filepath.Base(file)], _ = tree.ReadFile(file)
		}
	}
	return all
}

// Write puts the starter in folder. If the folder has a file of the same name, or one that planning or running would
// replace or that Make would read instead, it writes nothing.
func (s Starter) Write(folder string) error {
	place := planner.InOwnFolder(folder)
	names := slices.Sorted(maps.Keys(s))
	for _, name := range append([]string{"GNUmakefile", "makefile", "dvc.yaml", "runs"}, names...) {
		if _, err := os.Lstat(place.OnDisk(name)); err == nil {
			return fmt.Errorf("%s already exists, so nothing was written; choose an empty or new folder",
				place.OnDisk(name))
		}
	}
	for _, name := range names {
		if err := update(place.OnDisk(name), s[name]); err != nil {
			return err
		}
	}
	if err := ignoreRuns(place); err != nil {
		return err
	}
	// With this link, make finds the stages even if they are not on the PATH.
	return linkBinaries(place)
}

// ignoreRuns adds the folder of results to .gitignore, and keeps the lines that the file may already have.
func ignoreRuns(place planner.Place) error {
	file, pattern := place.OnDisk(".gitignore"), "/"+place.Runs+"/"
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Fields(string(text)), pattern) {
		return nil
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return replace(file, fmt.Appendln(text, pattern))
}
