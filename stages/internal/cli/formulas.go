package cli

// Formulas declares --formula, for a stage that uses a model.
func (s *Stage) Formulas() *[]string {
	return s.Flags.StringArray("formula", nil,
		"further observable, as '`NAME=FORMULA`' of outputs and parameters, such as 'peak=max(v)'; "+
			"repeat it for several")
}
