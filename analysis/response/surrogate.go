// Package response turns trained models of any kind into one thing: the map from a problem's parameters to its
// observables, with its gradient, in physical units. For a model of fields, that map runs from the parameters to the
// input fields, through the model, and from its output fields to the observables.
package response

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/analysis/committee"
	"fnmflow/fnm"
	"fnmflow/fnm/schema"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Map evaluates y(x) for any number of rows, which lie one after another. It serves one goroutine at a time.
// Its results do not depend on the number of threads.
type Map interface {
	// Values fills y, [rows][observables], from x, [rows][parameters]. A row that has no prediction is NaN.
	Values(y, x []float64) error
	// Gradient fills each row of dx with dyᵀ·∂y/∂x, or with NaN. The surrogate's Space must be Smooth.
	Gradient(dx, dy, x []float64) error
	// Excess says how far one x lies from the data.
	Excess(x []float64) fnm.Excess
	// Margins writes the surrogate's Limits margins at one x, which is near the data if none is positive.
	Margins(dst, x []float64)
	// AddMarginGradient adds the gradient of weights·margins to dx. The Space must be Smooth.
	AddMarginGradient(dx, weights, x []float64)
	Close()
}

// A Surrogate describes a parameter-to-observable map. Several goroutines may share it.
type Surrogate struct {
	Space *Space
	// Observables make up y, one after another. Names has a name for each value of y.
	Observables []quantity.Quantity
	Names       []string
	// Unread lists the columns that vary and reach no input of some model, which so cannot show their effect.
	Unread []string
	// Cost estimates the arithmetic operations of one evaluation.
	Cost int
	// Limits counts the margins of a Map.
	Limits int
	// NewMap returns a map that works on that many threads. The caller must Close it.
	NewMap func(threads int) (Map, error)

	chains []*chain
	schema schema.Schema
}

// A Source names what a surrogate is made from.
type Source struct {
	// Models are files. The surrogate is their mean.
	Models []string
	// Priors, unless empty, is a priors file. Its entries replace the models' own priors, or supply missing ones.
	Priors string
	// TrainingRanges makes each vector input that has no prior uniform over the ranges seen in training.
	TrainingRanges bool
	// AllowOtherSolver lets the models and any held-out runs come from different solvers.
	AllowOtherSolver bool
}

// Open loads the models. The surrogate has the observables that all of them give.
func Open(source Source) (*Surrogate, error) {
	models, shared, err := committee.Load(source.Models, source.AllowOtherSolver)
	if err != nil {
		return nil, err
	}
	shared.AnyPoints = false // the observables are those of the models' own domain
	s := &Surrogate{schema: shared}
	if s.Space, err = spaceOf(models, source); err != nil {
		return nil, err
	}
	for i, path := range source.Models {
		c, err := newChain(models[i], s.Space)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		unread, err := c.checkReach(s.Space)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		s.Unread = slices.Compact(slices.Sorted(slices.Values(append(s.Unread, unread...))))
		if i == 0 {
			s.Observables = c.observables()
		}
		s.Observables = slices.DeleteFunc(s.Observables, func(q quantity.Quantity) bool { return !slices.ContainsFunc(c.observables(), q.Equal) })
		if len(s.Observables) == 0 {
			return nil, fmt.Errorf("%s gives no observable that the models before it give", path)
		}
		s.chains, s.Cost = append(s.chains, c), s.Cost+c.cost()
		s.Limits += c.model.Support().Limits()
	}
	s.Names = quantity.ColumnNames(s.Observables)
	s.NewMap = func(threads int) (Map, error) { return s.newEnsemble(threads) }
	return s, nil
}

// FindAll returns the positions in y of an observable's values, or of the one value that Find gives.
func (s *Surrogate) FindAll(name string) (positions []int, err error) {
	whole := match(name, quantity.Names(s.Observables))
	if at, err := s.Find(name); whole < 0 || err == nil && s.Names[at] == name && s.Observables[whole].Name != name {
		return []int{at}, err
	}
	first := len(quantity.ColumnNames(s.Observables[:whole]))
	for j := range s.Observables[whole].Size() {
		positions = append(positions, first+j)
	}
	return positions, nil
}

// Find returns the position in y of a value, given its name or, as in forces[1], its quantity and indices.
func (s *Surrogate) Find(name string) (int, error) {
	unlabelled := slices.Clone(s.Observables)
	for i := range unlabelled {
		unlabelled[i].Labels = nil
	}
	if at := match(name, s.Names, quantity.ColumnNames(unlabelled)); at >= 0 {
		return at, nil
	}
	return 0, fmt.Errorf("the model gives no observable %q; it gives %s", name, lists.Quote(s.Names))
}

// match returns the position of a name in the first list that has it, or -1. Letter case counts only where names differ
// in nothing else.
func match(name string, lists ...[]string) int {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, names := range lists {
			if at := slices.IndexFunc(names, func(n string) bool { return same(n, strings.TrimSpace(name)) }); at >= 0 {
				return at
			}
		}
	}
	return -1
}
