// Package response turns trained models of any kind into one thing: the map from a problem's parameters to its
// observables, with its gradient, in physical units. For a model of fields, that map runs from the parameters to the
// input fields, through the model, and from its output fields to the observables.
package response

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Map evaluates y(x) for any number of rows, which lie one after another. It serves one goroutine at a time.
// Its results do not depend on the number of threads.
type Map interface {
	// Values fills y, [rows][observables], from x, [rows][parameters]. A row that has no prediction is NaN.
	Values(y, x []float64) error
	// Deviations is Values, and also fills deviations with the standard deviation of each value's error, or NaN.
	Deviations(y, deviations, x []float64) error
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
	// Unread lists the columns that vary and reach no formula and no input of some model, so that they show no effect.
	Unread []string
	// Cost estimates the arithmetic operations of one evaluation.
	Cost int
	// Limits counts the margins of a Map.
	Limits int
	// Bands returns, for each value of y, the band that holds the truth with a probability. It is nil for an exact map.
	Bands func(coverage float64) []Band
	// HasVariance tells that the models say where they are less sure: by a variance of their own, or by their spread.
	HasVariance bool
	// NewMap returns a map that works on that many threads. The caller must Close it.
	NewMap func(threads int) (Map, error)

	ensemble *surrogate.Ensemble
	models   *surrogate.Surrogate // closed: it only describes the results
	source   Source
	kept     []string // the Fields of the source
	// fields are those that the models need. sources has, for each quantity that the models are given, its position
	// among the space's columns and then those fields.
	fields  []inputField
	sources []int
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
	// Formulas are further observables, as NAME=FORMULA.
	Formulas []string
	// Fields names predicted fields that are to be among the observables, point by point.
	Fields []string
}

// Open loads the models. The surrogate has the observables that all of them give.
func Open(source Source) (*Surrogate, error) {
	ensemble, err := surrogate.Load(source.Models, source.AllowOtherSolver)
	if err != nil {
		return nil, err
	}
	ensemble.AnyPoints = false // the observables are those of the models' own domain
	ensemble.Formulas = source.Formulas
	return open(ensemble, source)
}

func open(ensemble *surrogate.Ensemble, source Source) (s *Surrogate, err error) {
	s = &Surrogate{ensemble: ensemble, source: source, kept: source.Fields}
	if err := s.checkKept(); err != nil {
		return nil, err
	}
	if s.Space, err = spaceOf(ensemble.Members, source); err != nil {
		return nil, err
	}
	models, err := ensemble.Open(s.layout(1))
	if err != nil {
		return nil, err
	}
	defer models.Close()
	for _, c := range models.Chains {
		if err := s.connect(c, models.Given); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		}
	}
	s.models, s.Observables = models, surrogate.Quantities(models.Results)
	s.Names = quantity.ColumnNames(s.Observables)
	s.noteReads()
	s.Limits, s.Bands = models.Limits(), bandsOf(models)
	s.HasVariance = models.HasVariance()
	s.NewMap = func(threads int) (Map, error) { return s.newModelMap(threads) }
	return s, nil
}

// openModels starts the models with all the formulas so far.
func (s *Surrogate) openModels(threads int) (*surrogate.Surrogate, error) {
	if err := s.CheckObservables(); err != nil {
		return nil, err
	}
	models, err := s.ensemble.Open(s.layout(threads))
	if err != nil {
		return nil, err
	}
	for _, text := range s.models.Statements.Texts {
		if err := models.Observe(text); err != nil {
			models.Close()
			return nil, err
		}
	}
	return models, nil
}

// CheckObservables returns an error if there are none, as a model of fields may have none until a formula is stated.
func (s *Surrogate) CheckObservables() error {
	if s.models == nil {
		return nil
	}
	return s.models.CheckResults()
}

// layout puts each model on its own grids.
func (s *Surrogate) layout(threads int) surrogate.Layout {
	return surrogate.Layout{
		Observables: func(m *surrogate.Member) []quantity.Observable { return m.Observables },
		Field: func(m *surrogate.Member, name string, axes []quantity.Axis) (quantity.Quantity, error) {
			if at := surrogate.Index(s.Space.columns, name); at >= 0 {
				return s.Space.columns[at], nil
			}
			p, err := inputFieldOf(name, axes, m.Model, s.Space)
			return p.field, err
		},
		Parameters: s.Space.columns, Vectors: true, Kept: s.kept, Threads: threads,
	}
}

// connect finds the source of all that a chain is the first to read, and checks that it responds to the priors.
func (s *Surrogate) connect(c *surrogate.Chain, given []quantity.Quantity) error {
	const costPerValue = 200 // to make it or to read it
	columns, values := s.Space.columns, c.Size()
	for _, at := range c.Reads {
		for at >= len(s.sources) {
			if err := s.addSource(given[len(s.sources)], c.Model); err != nil {
				return err
			}
		}
		if s.sources[at] < len(columns) {
			values -= given[at].Size()
		}
	}
	for _, q := range columns {
		values += q.Size()
	}
	s.Cost += c.FLOPs() + costPerValue*values
	unread, err := s.checkReach(c)
	s.Unread = slices.Compact(slices.Sorted(slices.Values(append(s.Unread, unread...))))
	return err
}

// addSource adds the column that is q, or a field that is made from one.
func (s *Surrogate) addSource(q quantity.Quantity, model *fnm.Model) error {
	var made quantity.Quantity
	at := surrogate.Index(s.Space.columns, q.Name)
	if at >= 0 {
		made = s.Space.columns[at]
	} else {
		p, err := inputFieldOf(q.Name, q.Axes, model, s.Space)
		if err != nil {
			return err
		}
		made, at = p.field, len(s.Space.columns)+len(s.fields)
		s.fields = append(s.fields, p)
	}
	if made.Size() != q.Size() {
		return fmt.Errorf("the prior gives %v, and the model reads %v", made, q)
	}
	s.sources = append(s.sources, at)
	return nil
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

var unitSuffix = regexp.MustCompile(` (\[[^][]*\]|\([^()]*\))$`)

// Find returns the position in y of a value, given its name or, as in forces[1], its quantity and indices. A name may
// leave out its unit, as in "mass [kg]", unless that is all that tells it from another.
func (s *Surrogate) Find(name string) (int, error) {
	unlabelled := slices.Clone(s.Observables)
	for i := range unlabelled {
		unlabelled[i].Labels = nil
	}
	if at := match(name, s.Names, quantity.ColumnNames(unlabelled)); at >= 0 {
		return at, nil
	}
	var bare []string
	for _, full := range s.Names {
		bare = append(bare, unitSuffix.ReplaceAllString(full, ""))
	}
	if at := match(name, bare); at >= 0 && match(name, bare[at+1:]) < 0 {
		return at, nil
	}
	if err := s.CheckObservables(); err != nil {
		return 0, err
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
