package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fnmflow/solvers/problem"
)

// builtInKeys returns the settings of a built-in problem.
func builtInKeys(p problem.Problem) (keys []string) {
	if p.DefaultTerms > 0 {
		keys = append(keys, problem.TermsOption)
	}
	for _, option := range p.NewSolver().Options() {
		keys = append(keys, option.Name)
	}
	slices.Sort(keys)
	return keys
}

// builtIn reads a group of a built-in problem, and refuses the settings that its stages would.
func (r *reader) builtIn(p problem.Problem, g group) source {
	s := simulated{names: p.Columns, sampler: Step{Args: []string{"--problem", p.Name}}, solver: Step{Stage: p.Stage}}
	if node := g.settings[problem.TermsOption]; node != nil {
		terms := r.Integer(node, 1)
		if err := p.CheckTerms(terms); err != nil {
			r.Fail(node, "%v", err)
		}
		s.sampler.Args = append(s.sampler.Args, "--"+problem.TermsOption, strconv.Itoa(terms))
	}

	solver := p.NewSolver()
	byName := func(a, b problem.Option) int { return strings.Compare(a.Name, b.Name) }
	for _, option := range slices.SortedFunc(slices.Values(solver.Options()), byName) {
		node := g.settings[option.Name]
		if node == nil {
			continue
		}
		var given any
		switch value := option.Value.(type) {
		case *int:
			*value = r.Integer(node, 1)
			given = *value
		case *float64:
			*value = r.Number(node)
			given = *value
		case *string:
			*value = r.Text(node)
			given = *value
		case *problem.File:
			file := r.existingFile(node)
			s.solver.Sources = append(s.solver.Sources, file)
			given = file
		}
		s.solver.Args = append(s.solver.Args, "--"+option.Name, fmt.Sprint(given))
	}
	if err := solver.Validate(); err != nil {
		r.Fail(g.node, "the group %q: %v", g.label, err)
	}
	return s
}
