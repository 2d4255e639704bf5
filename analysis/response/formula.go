package response

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/formula"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Observe returns the position in y of what a user asks for: a name as [Surrogate.Find] takes it, or a formula such as
// v@0.2, T@(0.1,0.3) or max(v)/R. A new formula makes y longer, so all calls come before any map or held-out runs.
func (s *Surrogate) Observe(text string) (int, error) {
	if at, err := s.Find(text); err == nil {
		return at, nil
	}
	positions, err := s.ObserveAll(text)
	if err != nil {
		return 0, err
	}
	if len(positions) > 1 {
		return 0, fmt.Errorf("%q has %d values, and one is needed; they are %s",
			text, len(positions), lists.Quote(lists.Pick(nil, s.Names, positions)))
	}
	return positions[0], nil
}

// ObserveAll is Observe for a whole observable, or a formula with any number of values.
func (s *Surrogate) ObserveAll(text string) ([]int, error) {
	positions, unknown := s.FindAll(text)
	if unknown == nil || s.models == nil {
		return positions, unknown
	}
	if err := s.models.Observe(text); err != nil {
		if isName := !strings.ContainsAny(text, "+-*/^(@"); isName && s.Names != nil && !s.isField(text) {
			return nil, unknown
		}
		return nil, err
	}
	for _, q := range s.models.Given[len(s.sources):] {
		s.sources = append(s.sources, surrogate.Index(s.Space.columns, q.Name))
	}
	s.noteReads()
	added := surrogate.Quantities(s.models.Results[len(s.Observables):])
	s.Observables, s.Names = append(s.Observables, added...), append(s.Names, quantity.ColumnNames(added)...)
	return s.FindAll(added[0].Name)
}

// Parse returns a formula of the surrogate's models, which may be a field. It does not change y.
func (s *Surrogate) Parse(text string) (*formula.Formula, error) { return s.models.Parse(text) }

// noteReads takes what formulas read off the list of the Unread.
func (s *Surrogate) noteReads() {
	isRead := func(column string) bool { return slices.Contains(s.models.Statements.Reads, column) }
	s.Unread = slices.DeleteFunc(s.Unread, isRead)
	if len(s.Unread) == 0 {
		s.Unread = nil
	}
}

func (s *Surrogate) isField(name string) bool {
	at := surrogate.Index(s.models.Outputs, strings.TrimSpace(name))
	return at >= 0 && s.models.Outputs[at].IsField()
}

// Statements returns the formulas among the observables, from which a solver's runs give them too.
func (s *Surrogate) Statements() surrogate.Statements {
	if s.models == nil {
		return surrogate.Statements{}
	}
	return s.models.Statements
}

// resultAt returns the result of the models that a value of y belongs to.
func (s *Surrogate) resultAt(at int) surrogate.Result {
	for _, r := range s.models.Results {
		if at -= r.Size(); at < 0 {
			return r
		}
	}
	panic("response: no such value")
}

// requireSkillInOperands judges the formulas among some values of y by a model's scores in what they read. It returns
// the other positions.
func (s *Surrogate) requireSkillInOperands(m *surrogate.Member, positions []int) (others []int, err error) {
	for _, at := range positions {
		f := s.resultAt(at).Formula
		if f == nil {
			others = append(others, at)
			continue
		}
		for _, operand := range f.Operands {
			scores := m.Validation(operand.Name)
			fails := func(channel int) bool { return channel < len(scores) && scores[channel].Fails() }
			if i := slices.IndexFunc(operand.Named, fails); i >= 0 {
				return nil, fmt.Errorf("%s does not clearly beat the training mean in %q, which %q reads. "+
					"Train on more runs, with every input that matters, or judge the formula itself with --held-out",
					m.Path, operand.ChannelName(operand.Named[i]), s.Names[at])
			}
		}
	}
	return others, nil
}
