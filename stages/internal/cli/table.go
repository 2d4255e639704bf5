package cli

import "fnmflow/artifacts/importer/table"

// TableOptions declares the flags that settle how a table of text is read.
func (s *Stage) TableOptions() *table.Options {
	options := &table.Options{}
	for _, setting := range table.Settings {
		set := func(value string) error { return setting.Set(options, value) }
		s.Flags.Func(setting.Name, "`"+setting.Value+"` "+setting.Usage, set)
		s.Unrecorded(setting.Name)
	}
	return options
}
