package graph

import "fnmflow/quantity"

// A Model is what every export prints: a graph with named inputs and results.
type Model struct {
	// Name is that of the kind of model, as in "GP".
	Name string
	// Results start with those whose Role is Value, of which the outputs come first. One has the Role Outside.
	Inputs, Results []Port
	// Coverage is the probability that the truth lies between the results Lower and Upper.
	Coverage float64
	// Priors are those that the training data declared.
	Priors []quantity.Prior
}

// A Port is an input or a result of a [Model].
type Port struct {
	quantity.Quantity
	Node *Node `json:"-"`
	// Mask is above 0 at those of the Node's points that belong to a result on a mesh.
	Mask *Node `json:"-"`
	// Role says what a result is. Of names the Value that it describes, if it describes one.
	Role Role   `json:"role,omitempty"`
	Of   string `json:"of,omitempty"`
	// Least and Greatest hold what training saw of each value of an input.
	Least, Greatest []float64 `json:"-"`
	// Typical holds those of a central training row, or the middle of their ranges if the model keeps no rows.
	Typical []float64 `json:"-"`
	// Whole marks the values that were an integer in every row that it keeps.
	Whole []bool `json:"-"`
}

// A Role is the meaning of a result. One that describes a Value adds "_" and itself to that value's name.
type Role string

// The roles.
const (
	Value     Role = ""              // an output or an observable
	Spread    Role = "spread"        // the standard deviation over an ensemble's members
	Deviation Role = "std"           // the standard deviation of the error
	Lower     Role = "lower"         // the ends of an error bar
	Upper     Role = "upper"         //
	Outside   Role = "outside_range" // 0 near the training rows, and otherwise the distance from them, in ranges
)

// Ports pairs quantities with their nodes.
func Ports(quantities []quantity.Quantity, nodes []*Node) []Port {
	ports := make([]Port, len(quantities))
	for i, q := range quantities {
		ports[i] = Port{Quantity: q, Node: nodes[i]}
	}
	return ports
}

// OutsidePort returns the result that says how far a sample lies from the training rows.
func OutsidePort(distance *Node) Port {
	return Port{Quantity: quantity.Quantity{Name: string(Outside)}, Node: distance, Role: Outside}
}

// Described returns the result that has a role for the value p.
func (p Port) Described(role Role, n *Node) Port {
	suffix := "_" + string(role)
	described := Port{Quantity: p.Quantity, Node: n, Role: role, Of: p.Name}
	described.Name, described.Labels = p.Name+suffix, nil
	for _, label := range p.Labels {
		described.Labels = append(described.Labels, label+suffix)
	}
	return described
}

// Nodes returns that of each port.
func Nodes(ports []Port) []*Node {
	nodes := make([]*Node, len(ports))
	for i, p := range ports {
		nodes[i] = p.Node
	}
	return nodes
}
