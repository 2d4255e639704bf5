package cli

import "errors"

// OptionalInput is Input for a flag that may be left out, and is then "" and no part of the provenance.
func (s *Stage) OptionalInput(name, usage string) *string {
	value := new(string)
	s.Flags.Func(name, usage, func(path string) error {
		if path == "" {
			return errors.New("the path is empty")
		}
		if *value == "" {
			s.paths = append(s.paths, pathFlag{name: name, value: value, role: inputFile})
		}
		*value = path
		return nil
	})
	s.Unrecorded(name)
	return value
}
