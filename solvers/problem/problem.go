// Package problem is the contract of a built-in problem, and the list of them. The sampler, the solver stages, the
// planner and the analyses learn all that they know of a problem here.
package problem

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// All lists the built-in problems.
var All = []Problem{
	Advdiff,
	Airfoil,
	Cell,
	Integral,
}

// A Problem is an equation, a prior on its parameters, and a solver.
type Problem struct {
	// Name is what data sets and experiment files call it.
	Name string
	// Stage is the program that solves it. Summary and Example are for that program's help.
	Stage, Summary, Example string
	// Columns are those of its data sets.
	Columns []string

	// Prior returns the distribution of the parameters. If that is a series, it is cut off after so many terms.
	Prior func(terms int) quantity.Prior
	// DefaultTerms is 0 unless the prior is a series. MaxTerms is the solver's own limit, if it has one.
	DefaultTerms, MaxTerms int

	// NewSolver returns a solver with the default settings.
	NewSolver func() Solver

	// InputField returns how the parameters make the named field of a model, or nil if they do not. The field lies on
	// the given axes, unless the problem decides its own. Problems whose priors expand into their fields leave it out.
	InputField func(name string, axes []quantity.Axis, physics quantity.Physics) (*InputField, error)
	// AbsoluteVectorErrors has reports show the absolute error of vectors, in place of the relative one.
	AbsoluteVectorErrors bool
}

// A Solver holds the settings of a problem's stage.
type Solver interface {
	// Options point to the settings. They serve as the stage's flags and as the keys of an experiment file.
	Options() []Option
	// Validate reports the first setting that is out of range. It reads no file.
	Validate() error
	// Job returns what to compute from each row of a parameter file.
	Job(params *artifacts.Dataset) (Job, error)
}

// An Option is one setting of a Solver.
type Option struct {
	Name, Usage string
	// Value is an *int, a *float64, a *string or a *File, and holds the default at first.
	Value any
}

// A File is the path of a file to read, or empty.
type File string

// An InputField is a field that follows from one column of parameters.
type InputField struct {
	quantity.Quantity
	Parameters string // the column
	// Fill fails if the parameters describe nothing. Several goroutines may call it at once.
	Fill func(field, parameters []float64) error
	// Smooth says that the field is a differentiable function of the parameters.
	Smooth bool
}

// TermsOption names the setting that gives the number of terms in a prior.
const TermsOption = "kl-dim"

// Named returns the problem of that name, or the zero Problem and false.
func Named(name string) (Problem, bool) {
	at := slices.IndexFunc(All, func(p Problem) bool { return p.Name == name })
	if at < 0 {
		return Problem{}, false
	}
	return All[at], true
}

// Names returns those of all problems.
func Names() []string {
	var names []string
	for _, p := range All {
		names = append(names, p.Name)
	}
	return names
}

// CheckTerms returns an error unless the prior may have that many terms.
func (p Problem) CheckTerms(terms int) error {
	if p.MaxTerms > 0 && terms > p.MaxTerms {
		return fmt.Errorf("the prior of %s has %d terms; the limit is %d", p.Name, terms, p.MaxTerms)
	}
	return p.Prior(terms).Validate()
}
