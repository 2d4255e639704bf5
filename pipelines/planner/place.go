package planner

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Place says where an experiment's steps run and where its files lie.
type Place struct {
	// Root is the folder that the steps run in. It is in no command, so its name may be anything.
	Root string
	// The folders of the experiment file, of what the steps write and of the binaries, relative to Root.
	Folder, Runs, Bin string
}

func inCheckout(name string) Place {
	return Place{Root: ".", Folder: path.Join("pipelines", name), Runs: path.Join("runs", name), Bin: "bin"}
}

// InOwnFolder returns the place of an experiment outside the checkout.
func InOwnFolder(folder string) Place {
	return Place{Root: folder, Folder: ".", Runs: "runs", Bin: "runs/.bin"}
}

// HasOwnFolder reports whether the experiment lies outside the checkout.
func (p Place) HasOwnFolder() bool { return p.Folder == "." }

// ExperimentFile returns the path of experiment.yaml, relative to Root.
func (p Place) ExperimentFile() string { return path.Join(p.Folder, "experiment.yaml") }

// userFile takes a path in the experiment file to one that steps can use.
func (p Place) userFile(file string) string { return under(p.Folder, file) }

// OnDisk takes a path that steps can use to one that this process can.
func (p Place) OnDisk(file string) string { return under(p.Root, file) }

// under does not clean the path, as ".." after a link is not the link's folder.
func under(folder, file string) string {
	if folder == "." || filepath.IsAbs(file) {
		return file
	}
	return strings.TrimSuffix(folder, "/") + "/" + file
}

// Names lists the experiments under pipelines/.
func Names() ([]string, error) {
	pattern := inCheckout("*").ExperimentFile()
	files, err := filepath.Glob(pattern)
	if len(files) == 0 {
		return nil, cmp.Or(err, fmt.Errorf(
			"found no %s; run this in the project's root, or give a folder, such as ./NAME", pattern))
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = filepath.Base(filepath.Dir(file))
	}
	return names, nil
}

// Locate takes a name with a slash, or ".", as a folder, and any other as that of an experiment under pipelines/.
func Locate(name string) (Place, error) {
	if strings.Contains(name, "/") || name == "." {
		return InOwnFolder(name), nil
	}
	names, err := Names()
	if err != nil {
		return Place{}, err
	}
	if !slices.Contains(names, name) {
		return Place{}, fmt.Errorf(
			"no experiment %q under pipelines/, which has %s; a folder elsewhere needs a slash, as in ./NAME",
			name, strings.Join(names, ", "))
	}
	if !labelPattern.MatchString(name) {
		return Place{}, fmt.Errorf("%q cannot name an experiment: %s", name, labelRule)
	}
	return inCheckout(name), nil
}
