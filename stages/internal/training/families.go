package training

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"fnmflow/fnm/model"
)

// declareFamilies declares a flag for each option of the families, and --kind if there are several. The result gives
// the kind and the options that the command line has.
func declareFamilies(flags *pflag.FlagSet, families []model.Family) func() (string, map[string]string, error) {
	var kinds, summaries, names []string
	for _, family := range families {
		kinds, summaries = append(kinds, family.Kind), append(summaries, family.Kind+", "+family.Summary)
	}
	kind := kinds[0]
	if len(kinds) > 1 {
		flags.StringVar(&kind, "kind", kind, strings.Join(summaries, "; "))
	}
	for _, family := range families {
		for _, o := range family.Options {
			if !slices.Contains(names, o.Name) {
				names = append(names, o.Name)
				declare(flags, o)
			}
		}
	}
	return func() (string, map[string]string, error) {
		if !slices.Contains(kinds, kind) {
			return "", nil, fmt.Errorf("unknown kind %q; the choices are %s", kind, strings.Join(kinds, ", "))
		}
		options := map[string]string{}
		for _, name := range names {
			// --fixed-point=false says nothing, to any kind.
			if flag := flags.Lookup(name); flag.Changed && flag.Value.String() != "false" {
				options[name] = flag.Value.String()
			}
		}
		return kind, options, nil
	}
}

func declare(flags *pflag.FlagSet, o model.Option) {
	switch value := o.Default.(type) {
	case int:
		flags.Int(o.Name, value, o.Help)
	case float64:
		flags.Float64(o.Name, value, o.Help)
	case bool:
		flags.Bool(o.Name, value, o.Help)
	case string:
		flags.String(o.Name, value, o.Help)
	}
}
