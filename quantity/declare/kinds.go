package declare

import (
	"cmp"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/lists"
	"fnmflow/internal/strictyaml"
	"fnmflow/quantity"
)

// numbers reads a prior of numbers, whose kind has the required and the optional keys.
func numbers(required []string, optional ...string) parameterReader {
	return func(r *strictyaml.Reader, name string, n *yaml.Node) quantity.Parameter {
		keys := r.Record(n, slices.Concat([]string{"kind"}, required),
			slices.Concat(optional, []string{"size", "unit", "correlated"})...)
		p := quantity.Parameter{Scalar: keys["size"] == nil, Unit: r.Text(keys["unit"]), Prior: quantity.Prior{
			Kind:     r.Text(keys["kind"]),
			Column:   name,
			Dim:      cmp.Or(r.Integer(keys["size"], 1), 1),
			Low:      r.Number(keys["low"]),
			High:     r.Number(keys["high"]),
			Mean:     r.Number(cmp.Or(keys["mean"], keys["value"])),
			Std:      r.Positive(keys["std"]),
			Mode:     r.Number(keys["mode"]),
			Alpha:    r.Positive(keys["alpha"]),
			Beta:     r.Positive(keys["beta"]),
			Shape:    r.Positive(keys["shape"]),
			Scale:    r.Positive(keys["scale"]),
			Location: r.Number(keys["location"]),
		}}
		fillBounds(&p.Prior, keys["low"] != nil, keys["high"] != nil)
		return p
	}
}

// fillBounds sets those that a file may leave out.
func fillBounds(p *quantity.Prior, hasLow, hasHigh bool) {
	if p.Kind == quantity.Beta && !hasHigh {
		p.High = 1
	}
	if p.Kind != quantity.Normal || !hasLow && !hasHigh {
		return
	}
	p.Kind = quantity.TruncatedNormal
	if !hasLow {
		p.Low = -quantity.Unbounded
	}
	if !hasHigh {
		p.High = quantity.Unbounded
	}
}

// orMoments reads a prior by its own keys, or else by mean and std, which convert turns into those.
func orMoments(own []string, convert func(p *quantity.Prior)) parameterReader {
	return func(r *strictyaml.Reader, name string, n *yaml.Node) quantity.Parameter {
		if r.Lookup(n, "mean") == nil && r.Lookup(n, "std") == nil {
			return numbers(own, "mean", "std")(r, name, n)
		}
		p := numbers([]string{"mean", "std"})(r, name, n)
		if p.Kind == quantity.Weibull {
			r.Positive(r.Lookup(n, "mean"))
		}
		convert(&p.Prior)
		p.Mean, p.Std = 0, 0
		return p
	}
}

// gumbelOfMoments solves mean = location + γ·scale and std = π·scale/√6.
func gumbelOfMoments(p *quantity.Prior) {
	const eulerGamma = 0.5772156649015329
	p.Scale = p.Std * math.Sqrt(6) / math.Pi
	p.Location = p.Mean - eulerGamma*p.Scale
}

// weibullOfMoments solves 1 + (std/mean)² = Γ(1 + 2t)/Γ(1 + t)² for t = 1/shape by bisection.
func weibullOfMoments(p *quantity.Prior) {
	variation, low, high := p.Std/p.Mean, 0.0, 64.0
	for range 100 {
		t := (low + high) / 2
		if math.Gamma(1+2*t)/math.Pow(math.Gamma(1+t), 2) < 1+variation*variation {
			low = t
		} else {
			high = t
		}
	}
	p.Shape, p.Scale = 1/high, p.Mean/math.Gamma(1+high)
}

func choice(r *strictyaml.Reader, name string, n *yaml.Node) quantity.Parameter {
	keys := r.Record(n, []string{"kind", "values"}, "weights")
	items, weights := r.Items(keys["values"]), r.Items(keys["weights"])
	if weights != nil && len(weights) != len(items) {
		r.Fail(keys["weights"], "%q has %d values and %d weights", name, len(items), len(weights))
	}
	values := make([]quantity.NamedNumber, len(items))
	for i, item := range items {
		values[i] = quantity.NamedNumber{Name: r.Text(item), Value: 1}
		if i < len(weights) {
			values[i].Value = r.NotNegative(weights[i])
		}
	}
	prior := quantity.Prior{Kind: quantity.Choice, Column: name, Dim: 1, Values: quantity.ListOf(values...)}
	return quantity.Parameter{Prior: prior}
}

// correlate reads the rank correlations of each parameter with earlier ones, from the node that declares it.
func correlate(r *strictyaml.Reader, parameters []quantity.Parameter, nodes []*yaml.Node) {
	priors := quantity.PriorsOf(parameters)
	names, count := quantity.CorrelationNames(priors), 0
	for i, n := range nodes {
		stated := r.Lookup(n, "correlated")
		if stated == nil {
			continue
		}
		count++
		if count > quantity.MaxCorrelated {
			r.Fail(stated, "more than %d parameters are correlated", quantity.MaxCorrelated)
		}
		var correlations []quantity.NamedNumber
		for other, node := range r.Entries(stated, func(*yaml.Node) {}) {
			at, rank := slices.Index(names[:i], other), r.Number(node)
			switch {
			case at < 0:
				r.Fail(node, "%q is no parameter above %q; those are [%s]", other, names[i], lists.Quote(names[:i]))
			case !priors[i].MayCorrelate() || !priors[at].MayCorrelate():
				r.Fail(node, "%q and %q cannot be correlated; each must be one continuous number", names[i], other)
			case math.Abs(rank) >= 1:
				r.Fail(node, "the correlation of %q and %q is %g; it must lie between -1 and 1", names[i], other, rank)
			}
			correlations = append(correlations, quantity.NamedNumber{Name: other, Value: rank})
		}
		priors[i].Correlated = quantity.ListOf(correlations...)
		parameters[i].Prior = priors[i]
		if _, err := quantity.NewCopula(priors, true); err != nil {
			r.Fail(stated, "with those of %q, %v", names[i], err)
		}
	}
}
