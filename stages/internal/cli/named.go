package cli

// NamedInput declares, while a flag is being parsed, a file to read that is only part of the flag's value.
// Provenance records its hash under name, and no output may overwrite it.
func (s *Stage) NamedInput(name, path string) {
	s.paths = append(s.paths, pathFlag{name: name, value: &path, role: inputFile})
}
