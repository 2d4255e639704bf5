// Package committee loads the models of an ensemble. It checks that they fit each other, and presents each with its
// labelled values in the same order.
package committee

import (
	"fmt"
	"slices"

	"fnmflow/fnm"
	"fnmflow/fnm/schema"
	"fnmflow/quantity"
)

// Load returns the members, and the schema that they share. It has all that any of them reads or predicts, with the
// labels of the first that has some. anySolver lets their data, and any checked later, come from other solvers.
func Load(paths []string, anySolver bool) (members []*Member, shared schema.Schema, err error) {
	models := make([]*fnm.Model, len(paths))
	for i, path := range paths {
		if models[i], err = fnm.Load(path); err != nil {
			return nil, shared, err
		}
		own := schemaOf(models[i], path)
		if own.AnySolver = anySolver; i == 0 {
			shared = own
		}
		if err := shared.Check(own); err != nil {
			return nil, shared, err
		}
		shared = shared.Merge(own)
	}
	if len(paths) > 1 {
		shared.Source = fmt.Sprint(paths[0], " or another model")
	}
	shared.AnyPoints = !slices.ContainsFunc(models, func(m *fnm.Model) bool { return m.Kind != fnm.Polynomial })
	for i, model := range models {
		members = append(members, newMember(model, paths[i], slices.Concat(shared.Inputs, shared.Outputs)))
	}
	return members, shared, nil
}

func schemaOf(m *fnm.Model, path string) schema.Schema {
	return schema.Schema{
		Source: path, Inputs: m.Inputs, Outputs: m.Outputs,
		Observables: m.Observables, Priors: m.Priors, Physics: m.Physics,
	}
}

// relabelled returns the quantities with the labels of those of the same names, where these have any.
func relabelled(quantities, as []quantity.Quantity) []quantity.Quantity {
	quantities = slices.Clone(quantities)
	for i, q := range quantities {
		if labels := as[slices.Index(quantity.Names(as), q.Name)].Labels; len(labels) > 0 {
			quantities[i].Labels = labels
		}
	}
	return quantities
}
