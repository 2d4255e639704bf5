package trainset

import (
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm/schema"
	"fnmflow/quantity"
)

// Join checks that the files fit each other as data for the given columns. It returns views of them that have their
// labelled values in one order. anySolver lets their runs come from different solvers.
func (f Files) Join(inputs, outputs []string, anySolver bool) (Files, error) {
	f = f.withAllChoices(inputs)
	var agreed schema.Schema
	for i, file := range f.byAuthority() {
		own := schema.Of(file, inputs, outputs)
		own.AnySolver = anySolver
		if i == 0 {
			agreed = own
		}
		var err error
		if agreed, err = agreed.Join(own); err != nil {
			return nil, err
		}
	}
	views, priors := make(Files, len(f)), f.Declarations().Priors
	for i, file := range f {
		var err error
		if views[i], err = agreed.Read(file); err != nil {
			return nil, err
		}
		if file.Priors != nil && !file.Chosen && !slices.Equal(file.Priors, priors) {
			logrus.Infof("%s has other priors, and the model keeps those of %s", file.Path, f.withPriors(priors).Path)
		}
	}
	return views, nil
}

// withAllChoices returns views of the files in which each choice has the values of all.
func (f Files) withAllChoices(inputs []string) Files {
	views := slices.Clone(f)
	for _, other := range f {
		for _, q := range schema.Of(other, inputs, nil).Inputs {
			for i := 0; q.Choices != nil && i < len(views); i++ {
				views[i] = views[i].WithChoicesOf(q)
			}
		}
	}
	return views
}

// byAuthority puts first the files of a built-in solver, whose physics refers to the order of their values.
func (f Files) byAuthority() Files {
	isBuiltIn := func(d *artifacts.Dataset) bool { return d.Problem != "" }
	isOther := func(d *artifacts.Dataset) bool { return !isBuiltIn(d) }
	return slices.Concat(slices.DeleteFunc(slices.Clone(f), isOther), slices.DeleteFunc(slices.Clone(f), isBuiltIn))
}

// Declarations returns the physics, priors and observables of files that are joined. Chosen rows are no sample of
// their priors, so those count only if no other file has any.
func (f Files) Declarations() (all schema.Schema) {
	var drawn, finest schema.Schema
	for _, file := range f.finestFirst() {
		finest = finest.Merge(schema.Of(file, nil, nil))
	}
	for _, file := range f {
		own := schema.Of(file, nil, nil)
		all = all.Merge(own)
		if !file.Chosen {
			drawn = drawn.Merge(own)
		}
	}
	all.Observables, all.Physics.Geometry = finest.Observables, finest.Physics.Geometry
	if drawn.Priors != nil {
		all.Priors = drawn.Priors
	}
	return all
}

// withPriors returns the first file that has those priors.
func (f Files) withPriors(priors []quantity.Prior) *artifacts.Dataset {
	return f[max(0, slices.IndexFunc(f, func(d *artifacts.Dataset) bool { return slices.Equal(d.Priors, priors) }))]
}
