package planner

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"fnmflow/fnm"
	fnmmodel "fnmflow/fnm/model"
)

// A trainer is the stage that trains one kind of model, the arguments that select that kind, and its settings.
type trainer struct {
	stage string
	args  []string
	flags flags
}

// trainers returns a kind for each family, and one for each of its switches, such as fixed-point.
func trainers() map[string]trainer {
	all := map[string]trainer{}
	for _, family := range fnm.Families {
		t := trainer{stage: family.Stage, flags: flags{}}
		if len(fnm.FamiliesOf(family.Stage)) > 1 {
			t.args = []string{"--kind", family.Kind}
		}
		all[family.Kind] = t
		for _, o := range family.Options {
			if o.Default == false {
				all[o.Name] = trainer{t.stage, slices.Concat(t.args, []string{"--" + o.Name}), t.flags}
			} else {
				t.flags[o.Name] = optionType(o)
			}
		}
	}
	return all
}

// takesSharedSettings reports whether an experiment's own `training` applies: it is for the models that train in steps.
func (t trainer) takesSharedSettings() bool { return t.flags["steps"] != nil }

// sharedFlags returns the settings that it may hold: those of the default kind.
func sharedFlags() flags { return trainers()[fnm.Families[0].Kind].flags }

func optionType(o fnmmodel.Option) flagType {
	return func(r *reader, n *yaml.Node) string {
		var text string
		switch o.Default.(type) {
		case int:
			text = count(r, n)
		case float64:
			text = fmt.Sprint(r.Number(n))
		default:
			text = r.Text(n)
		}
		if _, err := o.Parse(text); err != nil {
			r.Fail(n, "%v", err)
		}
		return text
	}
}
