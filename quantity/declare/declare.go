// Package declare reads the YAML in which users declare quantities: priors, axes and observables.
// docs/reference/priors.md has the keys.
package declare

import (
	"iter"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/quantity"
)

// MaxValues is the largest number of values in one sample of a declared quantity.
const MaxValues = 1 << 24

// MaxAxes is the most that a grid has.
const MaxAxes = 3

// A name also serves as a file's name and as a placeholder in a command.
var namePattern = regexp.MustCompile(`^[\pL_][\pL\pM\pN_-]{0,63}$`)

// nameRule says what IsName accepts.
const nameRule = "use up to 64 letters, digits, underscores and hyphens, and start with a letter"

// IsName reports whether text can name a quantity or an axis.
func IsName(text string) bool { return namePattern.MatchString(text) }

// Columns yields the entries of a mapping whose keys name columns.
func Columns(r *strictyaml.Reader, n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for name, value := range named(r, n) {
			if strings.EqualFold(name, "id") || strings.EqualFold(name, "status") {
				r.Fail(value, "%q is a column of every data set; choose another name", name)
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

func named(r *strictyaml.Reader, n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return r.Named(n, namePattern, "cannot be a name: "+nameRule)
}

// Axes reads a grid, such as {x: {points: 65, from: 0, to: 2}, y: {coordinates: [0, 0.1, 1], period: 2}}.
func Axes(r *strictyaml.Reader, n *yaml.Node) []quantity.Axis { return AxesUpTo(r, n, MaxAxes) }

// AxesUpTo is Axes with another limit.
func AxesUpTo(r *strictyaml.Reader, n *yaml.Node, most int) (axes []quantity.Axis) {
	points := 1
	for name, node := range named(r, n) {
		if len(axes) == most {
			r.Fail(node, "a field has up to %d axes", most)
		}
		a := axis(r, name, node, MaxValues/points)
		if r.Failed() {
			return nil
		}
		axes = append(axes, a)
		points *= a.Len()
	}
	return axes
}

// axis reads an axis of at most room points.
func axis(r *strictyaml.Reader, name string, n *yaml.Node, room int) quantity.Axis {
	keys := r.Record(n, nil, "points", "from", "to", "period", "coordinates")
	a := quantity.Axis{Name: name, Period: r.Positive(keys["period"])}
	for _, item := range r.Items(keys["coordinates"]) {
		a.Coordinates = append(a.Coordinates, r.Number(item))
	}
	points, from, to := r.Integer(keys["points"], 2), r.Number(keys["from"]), 1.0
	if keys["to"] != nil {
		to = r.Number(keys["to"])
	}
	switch {
	case a.Len() > 0 && (keys["points"] != nil || keys["from"] != nil || keys["to"] != nil):
		r.Fail(n, "axis %q has coordinates, which take the place of points, from and to", name)
	case a.IsPeriodic() && keys["to"] != nil:
		r.Fail(n, "axis %q has a period, which takes the place of to", name)
	case max(points, a.Len()) < 2:
		r.Fail(n, "axis %q needs points, or a list of at least 2 coordinates", name)
	case max(points, a.Len()) > room:
		r.Fail(n, "with axis %q the grid has more than the limit of %d points", name, MaxValues)
	case a.Len() > 0:
	case a.IsPeriodic():
		a.Coordinates = quantity.UniformAxis(name, points+1, from, from+a.Period).Coordinates[:points]
	default:
		a = quantity.UniformAxis(name, points, from, to)
	}
	for i := 1; i < a.Len(); i++ {
		x, previous := a.Coordinates[i], a.Coordinates[i-1]
		if !(x > previous) {
			r.Fail(n, "axis %q has %g after %g; its coordinates must increase", name, x, previous)
			break
		}
		if a.IsPeriodic() && x >= a.Start()+a.Period {
			r.Fail(n, "axis %q reaches %g, a whole period past its start; leave out the repeated point", name, x)
			break
		}
	}
	return a
}
