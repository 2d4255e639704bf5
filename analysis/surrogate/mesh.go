package surrogate

import (
	"fmt"
	"slices"

	"fnmflow/fnm"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/meshmodel"
	"fnmflow/fnm/prediction"
	"fnmflow/fnm/uncertainty"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// LoadWithMeshes is [Load] for a caller that can give the models a mesh.
func LoadWithMeshes(paths []string, anySolver bool) (*Ensemble, error) {
	e, err := load(meshmodel.Load, paths, anySolver)
	if err != nil {
		return nil, err
	}
	for _, m := range e.Members[1:] {
		if m.Inputs[0].On != e.Inputs[0].On {
			return nil, fmt.Errorf("%s and %s do not both take the same mesh, as the models of an ensemble must",
				paths[0], m.Path)
		}
	}
	return e, nil
}

// MeshName returns that of the mesh which the models take, or "".
func (e *Ensemble) MeshName() string { return e.Inputs[0].On.Mesh }

// LoadOnMesh is Load for one row, whose valid mesh is m. That may have cells even if the members read only its points.
func (s *Surrogate) LoadOnMesh(m *mesh.Mesh, given [][]float64) {
	s.Mesh = m
	for _, c := range s.Chains {
		if c.scope != nil {
			c.scope.MoveTo(m)
		}
		for i, t := range c.steps {
			c.steps[i].size = t.SizeOn(m)
			if observer, ok := t.Observer.(*quantity.Observer); ok {
				observer.Mesh = m
			}
		}
	}
	s.Load(given)
}

// excess compares a row of the member's inputs with its training rows.
func (c *Chain) excess(inputs [][]float64) fnm.Excess {
	p, ok := c.predictor.(*meshmodel.Predictor)
	if !ok {
		return c.near.Excess(inputs)
	}
	s, _ := p.SampleOf(inputs) // its mesh is valid
	return p.Excess(s)
}

func portIndex(ports []graph.Port, name string) int {
	return slices.IndexFunc(ports, func(p graph.Port) bool { return p.Name == name })
}

// addGeometries gives an export the input that each member on meshes reads in place of the mesh.
func (s *Surrogate) addGeometries(m *graph.Model) error {
	for _, c := range s.Chains {
		network := meshmodel.Of(c.Model)
		if network == nil {
			return nil
		}
		if !network.SameSites(meshmodel.Of(s.Chains[0].Model)) {
			return fmt.Errorf("only one of %s and %s predicts a field on cells, and an export needs all or none to",
				s.Chains[0].Path, c.Path)
		}
		if geometry := []quantity.Quantity{network.Geometry()}; portIndex(m.Inputs, geometry[0].Name) < 0 {
			m.Inputs = append(m.Inputs, graph.Ports(geometry, graph.Inputs(geometry))...)
		}
	}
	return nil
}

// dropMesh takes the mesh itself from the inputs of an export, and confines each result to its own sites.
func dropMesh(m *graph.Model) {
	m.Inputs = slices.DeleteFunc(m.Inputs, func(x graph.Port) bool { return x.IsMesh() || x.IsConnectivity() })
	for i, y := range m.Results {
		if y.IsOnMesh() {
			m.Results[i].Mask = meshmodel.RecordMask(m.Inputs[len(m.Inputs)-1].Node, y.Quantity)
		}
	}
}

// onMesh records a network on meshes, which finds its geometry among the given ports.
func (r *recording) onMesh(
	m *meshmodel.Model, residuals uncertainty.Residuals, given []graph.Port,
) prediction.Recording {
	geometry, inputs := given[portIndex(given, m.Geometry().Name)].Node, r.inputs[len(m.Mesh):]
	r.outside = m.RecordExcess(geometry, inputs)
	r.observe = func(o quantity.Observable, _ []quantity.Quantity, fields []*graph.Node) (*graph.Node, error) {
		return m.RecordObservable(o, geometry, fields[0]), nil
	}
	return m.RecordAtSites(geometry, inputs, residuals)
}

// AtSites returns the inputs of the ensemble's export that lie on the mesh, and a sample of each. The row has a sample
// of each of the columns, among which are the mesh and the fields that the members read.
func (e *Ensemble) AtSites(columns []quantity.Quantity, row [][]float64) (
	inputs []quantity.Quantity, samples [][]float64, err error,
) {
	on, err := quantity.MeshIn(columns, row)
	if err == nil {
		err = on.Validate()
	}
	if err != nil {
		return nil, nil, err
	}
	add := func(q quantity.Quantity, values []float64) {
		if q.IsOnMesh() && Index(inputs, q.Name) < 0 {
			inputs, samples = append(inputs, q), append(samples, values)
		}
	}
	for _, member := range e.Members {
		m := meshmodel.Of(member.Model)
		s := meshmodel.Sample{Mesh: on, Inputs: make([][]float64, len(m.Inputs))}
		for i, q := range m.Inputs {
			if q.IsOnMesh() {
				s.Inputs[i] = row[Index(columns, q.Name)]
			}
		}
		geometry, fields, err := m.AtSites(s)
		if err != nil {
			return nil, nil, err
		}
		add(m.Geometry(), geometry)
		for i, q := range m.Inputs {
			add(q, fields[i])
		}
	}
	return inputs, samples, nil
}
