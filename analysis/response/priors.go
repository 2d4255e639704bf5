package response

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts/importer/table"
	"fnmflow/fnm"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
)

// spaceOf returns the model's own priors, as the source changes and completes them.
func spaceOf(model *fnm.Model, source Source) (*Space, error) {
	parameters, err := ownParameters(model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Models[0], err)
	}
	if source.Priors != "" {
		given, err := declare.ReadPriors(source.Priors)
		if err != nil {
			return nil, err
		}
		if parameters, err = replace(parameters, given, model); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Priors, err)
		}
	}
	for i, q := range model.Inputs {
		if source.TrainingRanges && !q.IsField() && sizeOf(parameters, q.Name) == 0 {
			parameters = append(parameters, overRanges(model, i)...)
		}
	}
	s := newSpace(parameters, model.Inputs)
	s.problem = model.Physics.Problem
	s.own = slices.DeleteFunc(slices.Clone(model.Priors), func(p quantity.Prior) bool { return sizeOf(parameters, p.Column) == 0 })
	s.addOwnFields(model)
	if s.Dim() == 0 && len(parameters) > 0 {
		return nil, fmt.Errorf("%s: every parameter is constant", cmp.Or(source.Priors, source.Models[0]))
	}
	return s, nil
}

func ownParameters(model *fnm.Model) (parameters []quantity.Parameter, err error) {
	for _, p := range model.Priors {
		if err := p.Validate(); err != nil {
			return nil, err
		}
		isList := p.Dim > 1 || p.Field != "" || model.Physics.Problem != ""
		parameters = append(parameters, quantity.Parameter{Prior: p, Scalar: !isList})
	}
	return parameters, nil
}

// addOwnFields lets parameter files hold the random fields of a user's priors, since the user's solver reads those.
func (s *Space) addOwnFields(model *fnm.Model) {
	for _, p := range s.own {
		has := slices.ContainsFunc(s.fields, func(f painter) bool { return f.field.Name == p.Field })
		if has || p.Kind != quantity.Matern && p.Kind != quantity.LogMatern {
			continue
		}
		if at := indexOf(model.Inputs, p.Field); at >= 0 {
			s.fields = append(s.fields, expansionPainter(p, model.Inputs[at], indexOf(s.columns, p.Column)))
		} else {
			logrus.Infof("the model does not know the grid of %s, so files of parameters will lack that field unless --priors gives it", p.Field)
		}
	}
}

// sizeOf returns the number of values that the parameters give a column.
func sizeOf(parameters []quantity.Parameter, column string) (size int) {
	for _, p := range parameters {
		if p.Column == column {
			size += p.Dim
		}
	}
	return size
}

// replace puts each given column in the place of the one with its name or its field, or else after the others.
func replace(own, given []quantity.Parameter, model *fnm.Model) ([]quantity.Parameter, error) {
	parameters, known := slices.Clone(own), quantity.Names(model.Inputs)
	for _, p := range own {
		known = append(known, p.Column)
	}
	for len(given) > 0 {
		first, parts := given[0], 1
		for parts < len(given) && given[parts].Column == first.Column {
			parts++
		}
		want := sizeOf(own, first.Column)
		if at := indexOf(model.Inputs, first.Column); at >= 0 {
			want = model.Inputs[at].Size()
		}
		switch size := sizeOf(given, first.Column); {
		case want == 0 && !slices.Contains(known, first.Field):
			return nil, fmt.Errorf("the model has no parameter or input %q; it has %s",
				cmp.Or(first.Field, first.Column), table.List(slices.Compact(slices.Sorted(slices.Values(known)))))
		case size != want && (first.Field == "" || slices.Contains(quantity.Names(model.Inputs), first.Column)):
			return nil, fmt.Errorf("%q has %d values here, and %d in the model", first.Column, size, want)
		}
		replaced := func(p quantity.Parameter) bool {
			return p.Column == first.Column || p.Field != "" && p.Field == first.Field
		}
		at := slices.IndexFunc(parameters, replaced)
		if parameters = slices.DeleteFunc(parameters, replaced); at < 0 {
			at = len(parameters)
		}
		parameters, given = slices.Insert(parameters, at, given[:parts]...), given[parts:]
	}
	return parameters, nil
}

// overRanges returns a uniform prior for each value of an input, or a constant one if training saw just one value.
func overRanges(model *fnm.Model, input int) (parameters []quantity.Parameter) {
	q := model.Inputs[input]
	least, greatest := model.Range(input)
	for j := range least {
		p := quantity.Prior{Kind: quantity.Uniform, Column: q.Name, Dim: 1, Low: least[j], High: greatest[j]}
		if p.Low == p.High {
			p = quantity.Prior{Kind: quantity.Constant, Column: q.Name, Dim: 1, Mean: p.Low}
		}
		parameters = append(parameters, quantity.Parameter{Prior: p})
	}
	return parameters
}

func sameProblem(a, b *fnm.Model) bool {
	return slices.Equal(a.Priors, b.Priors) && reflect.DeepEqual(a.Physics, b.Physics) && reflect.DeepEqual(a.Observables, b.Observables)
}
