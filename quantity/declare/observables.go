package declare

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/quantity"
)

// Observables reads functions of the given fields, such as {total: "integral:u", probe: "point:u@0.5,1"}.
func Observables(r *strictyaml.Reader, n *yaml.Node, fields []quantity.Quantity) (observables []quantity.Observable) {
	for name, node := range Columns(r, n) {
		o, err := quantity.ParseObservable(name + "=" + r.Text(node))
		if err != nil {
			r.Fail(node, "found %.40q, want integral:FIELD, moments:FIELD, maximum:FIELD or point:FIELD@X,Y",
				node.Value)
		} else if err := checkObservable(o, fields); err != nil {
			r.Fail(node, "%v", err)
		}
		if slices.Contains(quantity.Names(fields), name) {
			r.Fail(node, "%q is an output already; choose another name", name)
		}
		observables = append(observables, o)
	}
	return observables
}

func checkObservable(o quantity.Observable, fields []quantity.Quantity) (err error) {
	if at := slices.Index(quantity.Names(fields), o.Fields[0]); at >= 0 && fields[at].IsOnMesh() {
		_, err = o.OutputOnMesh(fields[at])
	} else {
		_, err = o.Prepare(fields)
	}
	return err
}
