package response

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
)

// spaceOf returns the models' own priors, as the source changes and completes them.
func spaceOf(models []*surrogate.Member, source Source) (*Space, error) {
	own, err := ownParameters(models[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Models[0], err)
	}
	var inputs []quantity.Quantity
	for _, model := range models {
		if !slices.Equal(model.Priors, models[0].Priors) {
			return nil, fmt.Errorf("%s and %s were trained on different priors; train them on the same data sets",
				models[0].Path, model.Path)
		}
		inputs = append(inputs, model.Inputs...)
	}
	known := slices.Concat(inputs, models[0].Drawn)
	if _, err := conform(own, known); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Models[0], err)
	}
	parameters := slices.Clone(own)
	if source.Priors != "" {
		given, err := declare.ReadPriors(source.Priors)
		if err != nil {
			return nil, err
		}
		if line, err := conform(given, known); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", source.Priors, line, err)
		}
		if parameters, err = replace(own, given, inputs); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Priors, err)
		}
	}
	for _, model := range models {
		for i, q := range model.Inputs {
			if source.TrainingRanges && !q.IsField() && sizeOf(parameters, q.Name) == 0 {
				parameters = append(parameters, overRanges(model, i)...)
			}
		}
	}
	if _, err := quantity.NewCopula(quantity.PriorsOf(parameters), false); err != nil {
		return nil, fmt.Errorf("%s: with those of the model, %w", cmp.Or(source.Priors, source.Models[0]), err)
	}
	s := newSpace(parameters, stated(own, parameters), known)
	s.problem = models[0].Physics.Problem
	if s.Dim() == 0 && len(parameters) > 0 {
		return nil, fmt.Errorf("%s: every parameter is constant", cmp.Or(source.Priors, source.Models[0]))
	}
	return s, nil
}

// ownParameters returns the priors of training. A user's random field gets its axes, since the user's solver reads it.
func ownParameters(model *surrogate.Member) (parameters []quantity.Parameter, err error) {
	known := slices.Concat(model.Drawn, model.Inputs)
	for _, p := range model.Priors {
		if err := p.Validate(); err != nil {
			return nil, err
		}
		parameter := quantity.Parameter{Prior: p}
		if at := surrogate.Index(known, p.Field); at >= 0 && isUsersField(p) {
			parameter.Axes = known[at].Axes
		}
		parameters = append(parameters, parameter)
	}
	return parameters, nil
}

// isUsersField reports whether p is a random field of a priors file. The built-in solvers make their fields themselves.
func isUsersField(p quantity.Prior) bool {
	return p.Kind == quantity.Matern || p.Kind == quantity.LogMatern
}

// stated returns, for each column of the parameters, its prior if that is a random field, and else those of training.
func stated(own, parameters []quantity.Parameter) (all []quantity.Parameter) {
	for i, p := range parameters {
		if p.Field != "" {
			all = append(all, p)
		} else if i == 0 || p.Column != parameters[i-1].Column {
			isOther := func(o quantity.Parameter) bool { return o.Column != p.Column }
			all = append(all, slices.DeleteFunc(slices.Clone(own), isOther)...)
		}
	}
	return all
}

// sizeOf returns the number of values that the parameters give a column.
func sizeOf(parameters []quantity.Parameter, column string) (size int) {
	for _, p := range parameters {
		if p.Column == column {
			size += p.Size()
		}
	}
	return size
}

// replace puts each given column in the place of the one with its name or its field, or else after the others.
func replace(own, given []quantity.Parameter, inputs []quantity.Quantity) ([]quantity.Parameter, error) {
	parameters, known := slices.Clone(own), quantity.Names(inputs)
	for _, p := range own {
		known = append(known, p.Column)
	}
	for len(given) > 0 {
		first, parts := given[0], 1
		for parts < len(given) && given[parts].Column == first.Column {
			parts++
		}
		if err := checkCoefficients(own, first, inputs); err != nil {
			return nil, err
		}
		want := sizeOf(own, first.Column)
		if at := surrogate.Index(inputs, first.Column); at >= 0 {
			want = inputs[at].Size()
		}
		switch size := sizeOf(given, first.Column); {
		case want == 0 && !slices.Contains(known, first.Field):
			return nil, fmt.Errorf("the model has no parameter or input %q; it has %s",
				cmp.Or(first.Field, first.Column), lists.Quote(slices.Compact(slices.Sorted(slices.Values(known)))))
		case size != want && (first.Field == "" || surrogate.Index(inputs, first.Column) >= 0):
			return nil, fmt.Errorf("%q has %d values here, and %d in the model", first.Column, size, want)
		}
		replaced := func(p quantity.Parameter) bool {
			return p.Column == first.Column || p.Field == cmp.Or(first.Field, first.Column)
		}
		at := slices.IndexFunc(parameters, replaced)
		parameters = slices.DeleteFunc(parameters, replaced)
		if at < 0 {
			at = len(parameters)
		}
		parameters = slices.Insert(parameters, at, given[:parts]...)
		given = given[parts:]
	}
	return parameters, nil
}

// overRanges returns a uniform prior for each value of an input, or a constant one if training saw just one value.
// A choice gets each value that training saw.
func overRanges(model *surrogate.Member, input int) (parameters []quantity.Parameter) {
	q := model.Inputs[input]
	least, greatest := model.Range(input)
	for j := range least {
		p := quantity.Prior{Kind: quantity.Uniform, Column: q.Name, Dim: 1, Low: least[j], High: greatest[j]}
		if h, ok := q.OneHotAt(j); ok && h.First < j {
			continue
		} else if ok {
			p = choiceAmong(q.Name, h.Values, greatest[j:])
		} else if p.Low == p.High {
			p = quantity.Prior{Kind: quantity.Constant, Column: q.Name, Dim: 1, Mean: p.Low}
		}
		parameters = append(parameters, quantity.Parameter{Prior: p})
	}
	return parameters
}
