package surrogate

import (
	"fmt"

	"fnmflow/fnm"
	"fnmflow/fnm/meshmodel"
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
