package surrogate

import (
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/meshmodel"
	"fnmflow/fnm/prediction"
	"fnmflow/fnm/uncertainty"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// UsualCoverage is that of an export's error bars, unless its user asks for another.
const UsualCoverage = 0.9

// Export records the models on their own grids, with the observables that need nothing but their inputs and outputs.
// It logs those that it leaves out. The coverage is that of [Surrogate.Record].
func (e *Ensemble) Export(coverage float64) (graph.Model, error) {
	for _, m := range e.Members {
		if e.MeshName() != "" {
			break
		}
		if _, err := m.Record(graph.Inputs(m.Model.Inputs)); err != nil {
			return graph.Model{}, fmt.Errorf("%s: %w", m.Path, err)
		}
	}
	s, err := e.Open(OwnLayout())
	if err != nil {
		return graph.Model{}, err
	}
	defer s.Close()
	for _, reason := range s.Omitted {
		logrus.Infof("left out of the export: %s", reason)
	}
	return s.Record(coverage)
}

// Record returns the surrogate as one graph, from what it is Given to the columns of a file of predictions, in their
// order: its Results, their spreads if it has any, outside_range, and the error bars that the models store. Those hold
// the truth with the probability coverage; 0 leaves them out. Its members must run on their own grids.
func (s *Surrogate) Record(coverage float64) (graph.Model, error) {
	m := graph.Model{Name: s.Chains[0].Name(), Inputs: graph.Ports(s.Given, graph.Inputs(s.Given))}
	m.Coverage, m.Priors = coverage, s.Chains[0].Priors
	if s.HasSpread() {
		m.Name = "ensemble"
	}
	if err := s.addGeometries(&m); err != nil {
		return m, err
	}
	// For each result, these have a node from each member.
	members, deviations := make([][]*graph.Node, len(s.Results)), make([][]*graph.Node, len(s.Results))
	var outside []*graph.Node
	for _, c := range s.Chains {
		r, err := c.record(m.Inputs)
		if err != nil {
			return m, fmt.Errorf("%s: %w", c.Path, err)
		}
		for i, at := range c.results {
			members[i], deviations[i] = append(members[i], r.steps[at]), append(deviations[i], r.deviations[at])
		}
		outside = append(outside, r.outside)
		if c.near != nil {
			c.widenRanges(m.Inputs)
		}
	}
	var spreads, bars []graph.Port
	for i, result := range s.Results {
		mean, spread := recordPool(members[i])
		m.Results = append(m.Results, graph.Port{Quantity: result.Quantity, Node: mean})
		if s.HasSpread() {
			spreads = append(spreads, m.Results[i].Described(graph.Spread, spread))
		}
		if coverage > 0 && !result.IsField() && s.HasResiduals(i) && !slices.Contains(deviations[i], nil) {
			bars = append(bars, s.recordBars(i, m.Results[i], recordDeviation(deviations[i], spread), coverage)...)
		}
	}
	m.Results = slices.Concat(m.Results, spreads, []graph.Port{graph.OutsidePort(fold(graph.Max, outside))}, bars)
	dropMesh(&m)
	return m, checkNames(slices.Concat(m.Inputs, m.Results))
}

// recordDeviation pools those of the members, as [Surrogate.PredictWithDeviations] does.
func recordDeviation(members []*graph.Node, spread *graph.Node) *graph.Node {
	if len(members) == 1 {
		return members[0]
	}
	return rootOfSquares(members, 1/float64(len(members))).Max(spread)
}

// recordBars returns the standard deviation of a result and the bounds of a vector, unless one of their names is taken.
func (s *Surrogate) recordBars(result int, value graph.Port, deviation *graph.Node, coverage float64) []graph.Port {
	scales, half := s.Scales(result), deviation.Times(graph.Row(s.Multiples(result, coverage)))
	bars := []graph.Port{
		value.Described(graph.Deviation, deviation),
		value.Described(graph.Lower, uncertainty.RecordAdd(scales, value.Node, half.Scaled(-1))),
		value.Described(graph.Upper, uncertainty.RecordAdd(scales, value.Node, half)),
	}
	if !value.IsVector() {
		bars = bars[:1]
	}
	others := slices.Concat(s.Given, Quantities(s.Results))
	if slices.ContainsFunc(bars, func(p graph.Port) bool { return Index(others, p.Name) >= 0 }) {
		return nil
	}
	return bars
}

func checkNames(ports []graph.Port) error {
	taken := map[string]bool{}
	for _, p := range ports {
		if taken[p.Name] {
			return fmt.Errorf("the export would have two things called %q: the models read it on different grids, "+
				"or a column has the name of a result that an export adds", p.Name)
		}
		taken[p.Name] = true
	}
	return nil
}

// A recording is a chain as nodes.
type recording struct {
	inputs []*graph.Node // in the model's order of labels
	// deviations is nil for a step that has none.
	steps, deviations []*graph.Node
	outside           *graph.Node
	observe           func(quantity.Observable, []quantity.Quantity, []*graph.Node) (*graph.Node, error)
}

func (c *Chain) record(given []graph.Port) (r recording, err error) {
	r.steps, r.deviations = make([]*graph.Node, len(c.steps)), make([]*graph.Node, len(c.steps))
	for at, t := range c.steps {
		if t.given >= 0 {
			r.steps[at] = given[t.given].Node
		}
	}
	for at, own := range slices.Concat(c.Inputs, c.Outputs) {
		if !own.Equal(c.steps[at].Quantity) {
			return r, fmt.Errorf("it has another grid of %s than the other models, and an export has one", own.Name)
		}
	}
	r.inputs = c.inputs.toModel.record(r.steps[:len(c.Inputs)])
	var own prediction.Recording
	switch p := c.predictor.(type) {
	case *fnm.Predictor:
		r.outside, r.observe = c.Support().Record(r.inputs), graph.Observe
		own, err = p.Record(r.inputs)
	case *meshmodel.Predictor:
		own = r.onMesh(p.Model, c.Residuals, given)
	default:
		err = fmt.Errorf("a %s model cannot be exported", c.Name())
	}
	if err != nil {
		return r, err
	}
	if own.Deviation != nil {
		copy(r.deviations[len(c.Inputs):], c.outputs.fromModel.record(own.Deviations))
	}
	for i, y := range c.outputs.fromModel.record(own.Outputs) {
		r.steps[len(c.Inputs)+i] = c.recordConstants(len(c.Inputs)+i, y)
	}
	for at, t := range c.steps {
		if t.Observer == nil {
			continue
		}
		operands := lists.Pick(nil, r.steps, t.fields)
		if t.Formula != nil && t.Formula.NeedsMesh {
			return r, fmt.Errorf("the formula %s needs each run's own mesh, and cannot be exported; "+
				"compute it from the exported fields", t.Name)
		}
		if t.Formula != nil {
			r.steps[at] = t.Formula.Record(operands)
			continue
		}
		if r.steps[at], err = r.observe(t.Declared, t.Operands, operands); err != nil {
			return r, err
		}
		if own.Deviation != nil {
			r.deviations[at] = own.Deviation.Times(graph.Row(c.factors(at)))
		}
	}
	return r, nil
}

// record is apply for nodes.
func (o orders) record(nodes []*graph.Node) []*graph.Node {
	nodes = slices.Clone(nodes)
	for i, order := range o {
		if order != nil {
			nodes[i] = nodes[i].Pick(order...)
		}
	}
	return nodes
}

// recordConstants gives the values y of a step those that never varied.
func (c *Chain) recordConstants(at int, y *graph.Node) *graph.Node {
	size := max(c.steps[at].Size(), y.Channels) // on a mesh, all places are alike
	varies, values := slices.Repeat([]float64{1}, size), make([]float64, size)
	for _, k := range c.constants {
		if k.step == at {
			varies[k.offset], values[k.offset] = 0, k.value
		}
	}
	if !slices.Contains(varies, 0) {
		return y
	}
	return y.Times(graph.Array(varies, y.Channels)).Plus(graph.Array(values, y.Channels))
}

// widenRanges makes those of the given ports hold the member's, and describes its rows there.
func (c *Chain) widenRanges(given []graph.Port) {
	for input := range c.Inputs {
		p := &given[c.Reads[input]]
		least, greatest := c.Range(input)
		for i := range p.Least {
			least[i], greatest[i] = min(least[i], p.Least[i]), max(greatest[i], p.Greatest[i])
		}
		p.Least, p.Greatest = least, greatest
	}
	c.describeRows(given)
}

// recordPool is poolValues.
func recordPool(members []*graph.Node) (mean, spread *graph.Node) {
	if len(members) == 1 {
		return members[0], nil
	}
	n := float64(len(members))
	gapsTo := func(centre *graph.Node) (gaps []*graph.Node) {
		for _, y := range members {
			gaps = append(gaps, y.Minus(centre))
		}
		return gaps
	}
	// Summing gaps keeps a value on which all agree.
	mean = members[0].Plus(fold(graph.Add, gapsTo(members[0])[1:]).Scaled(1 / n))
	return mean, rootOfSquares(gapsTo(mean), 1/(n-1))
}

// rootOfSquares returns √(weight·Σ x²).
func rootOfSquares(terms []*graph.Node, weight float64) *graph.Node {
	var squares []*graph.Node
	for _, x := range terms {
		squares = append(squares, x.Times(x))
	}
	return fold(graph.Add, squares).Scaled(weight).Apply(graph.Sqrt)
}

func fold(f *graph.Function, nodes []*graph.Node) *graph.Node {
	total := nodes[0]
	for _, n := range nodes[1:] {
		total = total.Apply(f, n)
	}
	return total
}
