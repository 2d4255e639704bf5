package planner

import (
	"path"

	"fnmflow/quantity"
	"fnmflow/quantity/declare"
	"fnmflow/solvers/external"
)

const externalStage = "solve-external"

var externalKeys = []string{"design", "priors", "solver"}

// withSpareRows returns how many rows to solve so that n are left when a twentieth of the runs fail.
func withSpareRows(n int) int { return n + n/10 + 10 }

// external reads a group that is drawn from a priors file and solved by the user's own command.
func (r *reader) external(g group) source {
	r.usesSimulator = true
	priorsNode, solverNode := r.required(g, "priors"), r.required(g, "solver")
	priorsFile, solverFile := r.userFile(r.Text(priorsNode)), r.userFile(r.Text(solverNode))
	s := simulated{
		sampler: Step{Args: []string{"--priors", priorsFile}, Sources: []string{priorsFile}},
		solver:  Step{Stage: externalStage, Args: []string{"--solver", solverFile}, Sources: []string{solverFile}},
	}
	if design := r.OneOf(g.settings["design"], quantity.Designs); design != "" && design != quantity.Random {
		s.design = []string{"--design", design}
	}
	if r.Failed() {
		return s
	}

	parameters, err := declare.ReadPriors(r.OnDisk(priorsFile))
	if err != nil {
		r.Fail(priorsNode, "%v", err)
		return s
	}
	for _, p := range parameters {
		s.names = append(s.names, quantity.Names(p.Columns())...)
	}
	solver, err := external.Read(r.OnDisk(solverFile))
	if err != nil {
		r.Fail(solverNode, "%v", err)
		return s
	}
	s.names = append(s.names, solver.Columns()...)
	s.catalogue = &catalogue{quantity.NewJoint(parameters...).Columns, solver.Outputs(), solver.Observables}
	for _, o := range solver.Observables {
		if observer, err := o.Prepare(solver.Outputs()); err == nil {
			s.catalogue.results = append(s.catalogue.results, observer.Output)
		}
	}
	for _, file := range solver.Files {
		folder, _ := path.Split(solverFile)
		s.solver.Sources = append(s.solver.Sources, folder+file)
	}
	named, err := solver.NamedFiles()
	if err != nil {
		r.Fail(solverNode, "%v", err)
	}
	s.solver.Sources = append(s.solver.Sources, named...)
	return s
}
