package declare

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/quantity"
)

const (
	// coefficientsSuffix turns the name of a random field into that of its coefficients.
	coefficientsSuffix = "_z"
	defaultSmoothness  = 1.5
	// defaultVarianceShare sets the number of terms of a field that does not give it.
	defaultVarianceShare = 0.99
	// maxModeValues bounds terms × points over all fields, which is what their tables of modes hold.
	maxModeValues = 1 << 26
)

type parameterReader func(r *strictyaml.Reader, name string, n *yaml.Node) quantity.Parameter

var parameterReaders = map[string]parameterReader{
	quantity.Uniform:    numbers([]string{"low", "high"}),
	quantity.LogUniform: numbers([]string{"low", "high"}),
	quantity.Integer:    numbers([]string{"low", "high"}),
	quantity.Normal:     numbers([]string{"mean", "std"}, "low", "high"),
	quantity.LogNormal:  numbers([]string{"mean", "std"}),
	quantity.Weibull:    orMoments([]string{"shape", "scale"}, weibullOfMoments),
	quantity.Gumbel:     orMoments([]string{"location", "scale"}, gumbelOfMoments),
	quantity.Beta:       numbers([]string{"alpha", "beta"}, "low", "high"),
	quantity.Triangular: numbers([]string{"low", "mode", "high"}),
	quantity.Constant:   numbers([]string{"value"}),
	quantity.Choice:     choice,
	quantity.Matern:     randomField,
	quantity.LogMatern:  randomField,
}

// ReadPriors returns the parameters of a priors file, in its order and with valid priors.
func ReadPriors(path string) ([]quantity.Parameter, error) {
	return strictyaml.ReadFile(path, func(r *strictyaml.Reader, root *yaml.Node) (parameters []quantity.Parameter) {
		taken, modeValues := map[string]bool{}, 0
		var nodes []*yaml.Node // of each parameter
		for name, node := range Columns(r, root) {
			parts, partNodes := columnParts(r, name, node)
			if r.Failed() {
				return nil
			}
			p := parts[0]
			for _, column := range p.Columns() {
				if taken[strings.ToLower(column.Name)] {
					r.Fail(node, "%q names both a parameter and the coefficients of a field; rename one", column.Name)
				}
				taken[strings.ToLower(column.Name)] = true
				if column.IsField() {
					modeValues += p.Dim * column.Points()
				}
			}
			if modeValues > maxModeValues {
				r.Fail(node, "with the %d terms of %q, terms × points is %d and the limit is %d; use fewer of either",
					p.Dim, name, modeValues, maxModeValues)
			}
			parameters = append(parameters, parts...)
			nodes = append(nodes, partNodes...)
		}
		correlate(r, parameters, nodes)
		return parameters
	})
}

// columnParts reads the prior of a column, or a list of priors that fill it in order.
func columnParts(r *strictyaml.Reader, name string, n *yaml.Node) (parts []quantity.Parameter, nodes []*yaml.Node) {
	if cmp.Or(n.Alias, n).Kind != yaml.SequenceNode {
		return []quantity.Parameter{parameter(r, name, n)}, []*yaml.Node{n}
	}
	size := 0
	nodes = r.Items(n)
	for _, item := range nodes {
		p := parameter(r, name, item)
		if p.Axes != nil {
			r.Fail(item, "a field cannot be a part of the list %q; give it a name of its own", name)
		}
		if size += p.Dim; size > quantity.MaxPriorDim {
			r.Fail(item, "the list %q has more than %d values", name, quantity.MaxPriorDim)
		}
		p.Scalar = false
		parts = append(parts, p)
	}
	return parts, nodes
}

func parameter(r *strictyaml.Reader, name string, n *yaml.Node) quantity.Parameter {
	kind := r.Required(n, "kind")
	read := strictyaml.Choose(r, kind, parameterReaders)
	if r.Failed() {
		return quantity.Parameter{}
	}
	p := read(r, name, n)
	p.Line = n.Line
	if err := p.Validate(); err != nil {
		r.Fail(n, "%v", err)
	}
	return p
}

func randomField(r *strictyaml.Reader, name string, n *yaml.Node) quantity.Parameter {
	keys := r.Record(n, []string{"kind", "axes", "length-scale"}, "mean", "std", "smoothness", "terms", "unit")
	p := quantity.Parameter{Axes: Axes(r, keys["axes"]), Unit: r.Text(keys["unit"]), Prior: quantity.Prior{
		Kind:        r.Text(keys["kind"]),
		Column:      name + coefficientsSuffix,
		Field:       name,
		Dim:         r.Integer(keys["terms"], 1),
		Mean:        r.Number(keys["mean"]),
		Std:         cmp.Or(r.Positive(keys["std"]), 1),
		LengthScale: r.Positive(keys["length-scale"]),
		Smoothness:  cmp.Or(r.Positive(keys["smoothness"]), defaultSmoothness),
	}}
	if p.Dim == 0 && !r.Failed() {
		p.Dim = p.TermsFor(defaultVarianceShare, p.Axes)
	}
	return p
}
