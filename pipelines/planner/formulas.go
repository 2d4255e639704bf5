package planner

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/analysis/response"
	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/formula"
	"fnmflow/quantity"
)

// A vocabulary checks what a file asks of a model before any run is spent. It has a scope for each group whose columns
// are known so soon, and leaves to the stages what only a trained model can tell.
type vocabulary []*formula.Scope

// A catalogue describes the columns of a group's data.
type catalogue struct {
	parameters, results []quantity.Quantity
	observables         []quantity.Observable
}

// scope returns what the formulas of a model may name.
func (c catalogue) scope(m model) *formula.Scope {
	known := slices.Clone(c.parameters)
	for _, q := range c.results {
		if q.IsMesh() || slices.Contains(m.inputs, q.Name) || slices.Contains(m.outputs, q.Name) {
			known = append(known, q)
		}
	}
	for _, o := range c.observables {
		if at := surrogate.Index(c.results, o.Column); at >= 0 && slices.Contains(m.outputs, o.Fields[0]) {
			known = append(known, c.results[at])
		}
	}
	return formula.NewScope(known, nil)
}

// formulas reads those of a model, as NAME=FORMULA.
func (r *reader) formulas(node *yaml.Node, m model, groups []dataGroup) (definitions []string, v vocabulary) {
	for _, g := range groups {
		if s, ok := g.source.(simulated); ok && s.catalogue != nil {
			v = append(v, s.catalogue.scope(m))
		}
	}
	for name, text := range r.Named(node, formulaName, "cannot name a formula: use a letter, and no =, < or >") {
		definition := name + "=" + r.Text(text)
		definitions = append(definitions, definition)
		v = slices.DeleteFunc(v, func(scope *formula.Scope) bool {
			_, err := scope.Define(definition)
			r.checkFormula(text, err)
			return err != nil
		})
	}
	return definitions, v
}

func (r *reader) checkFormula(n *yaml.Node, err error) {
	if err != nil && !errors.Is(err, formula.ErrAmbiguous) {
		r.Fail(n, "formula %.80q: %v", n.Value, err)
	}
}

// checkNames checks the value of a use's setting, if that holds an observable or a formula.
func (r *reader) checkNames(setting string, n *yaml.Node, v vocabulary) {
	text := n.Value
	switch setting {
	case "constraint", "exceed":
		bound, err := response.ParseBound(text)
		if event, ok := strings.CutPrefix(bound.Name, "P("); ok && strings.ContainsAny(event, "<>") {
			bound, err = response.ParseBound(strings.TrimSuffix(event, ")"))
		}
		if err != nil {
			r.Fail(n, "%q: %v", text, err)
		}
		text = bound.Name
	case "minimize", "maximize", "observable":
	default:
		return
	}
	for _, scope := range v {
		_, err := scope.Parse(text)
		r.checkFormula(n, err)
	}
}

// sharedFormulas returns those that all the models have, as an ensemble gives what all its members give.
func sharedFormulas(models []model) (shared []string) {
	for i, m := range models {
		if i == 0 {
			shared = slices.Clone(m.formulas)
		}
		isLacking := func(definition string) bool { return !slices.Contains(m.formulas, definition) }
		shared = slices.DeleteFunc(shared, isLacking)
	}
	return shared
}

func formulaArgs(definitions []string) (args []string) {
	for _, definition := range definitions {
		args = append(args, "--formula="+definition)
	}
	return args
}
