package cli

import (
	"errors"
	"path/filepath"
)

type role int

const (
	inputFile role = iota
	outputFile
	outputFolder
)

// A usedPath is a file or folder that the command line names.
type usedPath struct {
	flag, path string
	role       role
	files      []string // of an output folder
}

// addPath declares a flag that names one path.
func (s *Stage) addPath(name, usage string, role role, files ...string) *string {
	value := new(string)
	s.addPathFlag(usedPath{flag: name, role: role, files: files}, usage, func(path string) { *value = path })
	return value
}

func (s *Stage) addPathFlag(use usedPath, usage string, set func(path string)) {
	s.Flags.Func(use.flag, usage, func(path string) error {
		use.path = path
		if path == "" {
			return errors.New("the path is empty")
		}
		set(path)
		s.paths = append(s.paths, use)
		return nil
	})
	s.Unrecorded(use.flag)
}

// Input declares a required flag that names a file to read. Provenance records its hash under the flag's name.
func (s *Stage) Input(name, usage string) *string {
	s.Require(name)
	return s.addPath(name, usage, inputFile)
}

// OptionalInput is Input for a flag that may be left out, and is then "".
func (s *Stage) OptionalInput(name, usage string) *string { return s.addPath(name, usage, inputFile) }

// Inputs is Input for a flag that repeats. Provenance names the files after the first NAME-2, NAME-3 and so on.
func (s *Stage) Inputs(name, usage string) *[]string {
	s.Require(name)
	return s.OptionalInputs(name, usage)
}

// OptionalInputs is Inputs for a flag that may be left out.
func (s *Stage) OptionalInputs(name, usage string) *[]string {
	s.Repeatable(name)
	values := new([]string)
	s.addPathFlag(usedPath{flag: name}, usage, func(path string) { *values = append(*values, path) })
	return values
}

// NamedInput declares, while a flag is being parsed, a file to read that is only part of the flag's value.
// Provenance records its hash under name, and no output may overwrite it.
func (s *Stage) NamedInput(name, path string) {
	s.paths = append(s.paths, usedPath{flag: name, path: path})
}

// Output declares a required flag that names a file to write. Before the work starts, its folder is created and it is
// checked to be writable, and to be no input, no other output, no other job's and no file of another kind. It is a
// Dataset unless Writes says otherwise.
func (s *Stage) Output(name, usage string) *string {
	s.Require(name)
	return s.OptionalOutput(name, usage)
}

// OptionalOutput is Output for a flag that may be left out, and is then "".
func (s *Stage) OptionalOutput(name, usage string) *string { return s.addPath(name, usage, outputFile) }

// OutputFolder declares a required flag that names a folder in which the stage writes the given files, at least one.
// Each is checked as an Output is.
func (s *Stage) OutputFolder(name, usage string, files ...string) *string {
	s.Require(name)
	return s.addPath(name, usage, outputFolder, files...)
}

// operands describes the arguments that are not flags. The zero value allows none.
type operands struct {
	label string
	many  bool
}

// InputArg declares that the stage takes one input file as an argument, Flags.Arg(0), shown in the help as label.
func (s *Stage) InputArg(label string) { s.operands = operands{label: label} }

// InputArgs declares that the stage takes one or more input files as arguments, Flags.Args().
func (s *Stage) InputArgs(label string) { s.operands = operands{label: label, many: true} }

func (o operands) synopsis() string {
	switch {
	case o.label == "":
		return ""
	case o.many:
		return " " + o.label + "..."
	}
	return " " + o.label
}

func (o operands) check(args []string) error {
	switch {
	case o.label == "" && len(args) > 0:
		return Usagef("unexpected argument %q", args[0])
	case o.label != "" && len(args) == 0:
		return Usagef("missing %s", o.label)
	case !o.many && len(args) > 1:
		return Usagef("unexpected argument %q after %s", args[1], o.label)
	}
	return nil
}

// outputs returns the files that the flag tells the stage to write.
func (p usedPath) outputs() []string {
	if p.role == outputFile {
		return []string{p.path}
	}
	paths := make([]string, len(p.files))
	for i, file := range p.files {
		paths[i] = filepath.Join(p.path, file)
	}
	return paths
}
