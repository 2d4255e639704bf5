package cli

// AllowOtherSolver declares the flag of every stage that checks whether its data sets and models fit each other.
func (s *Stage) AllowOtherSolver() *bool {
	const name = "allow-other-solver"
	defer s.Unrecorded(name) // it decides whether there is a result, and not which
	return s.Flags.Bool(name, false,
		"take runs of another solver file, script or base shape as runs of the same solver")
}
