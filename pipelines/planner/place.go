package planner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"fnmflow/internal/durable"
)

// A place says where an experiment's steps run and where its files lie.
type place struct {
	// root is the folder that the steps run in. It is in no command, so its name may be anything.
	root string
	// The folders of the experiment file, of what the steps write and of the binaries, relative to root.
	folder, runs, bin string
}

func inCheckout(name string) place {
	return place{root: ".", folder: path.Join("pipelines", name), runs: path.Join("runs", name), bin: "bin"}
}

func inOwnFolder(folder string) place {
	return place{root: folder, folder: ".", runs: "runs", bin: "runs/.bin"}
}

func (p place) hasOwnFolder() bool { return p.folder == "." }

func (p place) experimentFile() string { return path.Join(p.folder, "experiment.yaml") }
func (p place) dvcFile() string        { return path.Join(p.folder, "dvc.yaml") }
func (p place) rulesFile() string      { return path.Join(p.runs, "rules.mk") }
func (p place) stepScriptFile() string { return path.Join(p.runs, "step.sh") }
func (p place) logs() string           { return path.Join(p.runs, "logs") }

// await returns once no other process is doing the same task for the experiment.
func (p place) await(ctx context.Context, task string) (*durable.Lock, error) {
	runs := p.onDisk(p.runs)
	if err := os.MkdirAll(runs, 0o777); err != nil {
		return nil, err
	}
	lock, err := durable.AwaitLock(ctx, durable.LockPath(under(runs, task)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", runs, err)
	}
	return lock, nil
}

// userFile takes a path in the experiment file to one that steps can use.
func (p place) userFile(file string) string { return under(p.folder, file) }

// onDisk takes a path that steps can use to one that this process can.
func (p place) onDisk(file string) string { return under(p.root, file) }

// under does not clean the path, as ".." after a link is not the link's folder.
func under(folder, file string) string {
	if folder == "." || filepath.IsAbs(file) {
		return file
	}
	return strings.TrimSuffix(folder, "/") + "/" + file
}

// Names lists the experiments under pipelines/.
func Names() ([]string, error) {
	pattern := inCheckout("*").experimentFile()
	files, err := filepath.Glob(pattern)
	if len(files) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("found no %s; run this in the project's root, or give a folder, such as ./NAME", pattern))
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = filepath.Base(filepath.Dir(file))
	}
	return names, nil
}

// locate takes a name with a slash, or ".", as a folder, and any other as that of an experiment under pipelines/.
func locate(name string) (place, error) {
	if strings.Contains(name, "/") || name == "." {
		return inOwnFolder(name), nil
	}
	names, err := Names()
	if err != nil {
		return place{}, err
	}
	if !slices.Contains(names, name) {
		return place{}, fmt.Errorf("no experiment %q under pipelines/, which has %s; a folder elsewhere needs a slash, as in ./NAME",
			name, strings.Join(names, ", "))
	}
	if !labelPattern.MatchString(name) {
		return place{}, fmt.Errorf("%q cannot name an experiment: %s", name, labelRule)
	}
	return inCheckout(name), nil
}

// linkBinaries makes the bin of an experiment in its own folder lead to the folder of this program.
func (p place) linkBinaries() error {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return err
	}
	return link(p.onDisk(p.bin), filepath.Dir(program))
}

func link(name, target string) error {
	target, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	if old, _ := os.Readlink(name); old == target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return renameio.Symlink(target, name)
}
