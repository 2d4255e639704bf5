package cli

// ErrorBarFlags are the values of --held-out and --coverage.
type ErrorBarFlags struct {
	HeldOut  *string
	Coverage *float64
	stage    *Stage
}

// ErrorBars declares the flags that ask for conformal error bars. Check them before the stage takes its provenance.
func (s *Stage) ErrorBars() ErrorBarFlags {
	heldOut := s.OptionalInput("held-out", "labelled data set `file` that no model saw, whose errors give error bars")
	f := s.StoredErrorBars()
	f.HeldOut = heldOut
	return f
}

// StoredErrorBars declares --coverage alone, for a stage whose error bars come from the model's file.
func (s *Stage) StoredErrorBars() ErrorBarFlags {
	const usage = "`probability` that an interval holds the truth, or a band the whole field"
	return ErrorBarFlags{HeldOut: new(string), Coverage: s.Flags.Float64("coverage", 0.9, usage), stage: s}
}

// Check returns a usage error for a coverage that is out of range.
func (f ErrorBarFlags) Check() error {
	switch {
	case !(0 < *f.Coverage && *f.Coverage < 1):
		return Usagef("--coverage %v must lie strictly between 0 and 1, as 0.9 does for 90%%", *f.Coverage)
	case *f.HeldOut == "" && !f.stage.Flags.Changed("coverage"):
		f.stage.Unrecorded("coverage")
	}
	return nil
}
