package train

import (
	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// The optimisers.
const (
	Adam = "adam"
	SOAP = "soap"
	Muon = "muon"
)

// An Optimizer holds the settings of the update rule.
type Optimizer struct {
	Method       string
	LearningRate float64
	Beta1, Beta2 float64
	Epsilon      float64
	// WeightDecay shrinks the weights by that fraction of the learning rate each step or, if Coupled, is added to the
	// gradient as the slope of ½·WeightDecay·w².
	WeightDecay float64
	Coupled     bool
}

// An updater records and steers the updates of one training run.
type updater struct {
	Optimizer
	device compute.Device
	// rules holds the scalars of Adam for weights, and for a direction that starts from zero.
	rules   compute.Tensor
	bases   basisTracker
	scalars []float32
	// state lists the variables, besides the weights, that one step leaves to the next.
	state []compute.Tensor
}

func newUpdater(o Optimizer, device compute.Device) *updater {
	rules := compute.NewVariable(compute.Dims("rs", 2, compute.AdamScalars))
	return &updater{Optimizer: o, device: device, rules: rules}
}

// record adds the update of one weight to the training step.
func (u *updater) record(g *compute.Graph, w nn.Weight, gradient compute.Tensor) {
	first, second := compute.NewVariable(w.Shape), compute.NewVariable(w.Shape)
	if u.Method == Adam || w.Role == nn.Bias {
		u.state = append(u.state, first, second)
		g.Adam(w.Tensor, gradient, first, second, u.rules.At('r', 0))
		return
	}
	scalar := func(index int) compute.Tensor { return u.rules.At('r', 0).At('s', index) }
	if u.Coupled {
		gradient = g.Affine(w.Labels(), scalar(compute.AdamCoupled), w.Tensor, gradient)
	} else {
		g.Set(w.Tensor, scalar(compute.AdamKeep), w.Tensor)
	}
	if u.Method == Muon {
		u.state = append(u.state, first)
		u.recordMuon(g, w.Tensor, gradient, first)
		return
	}
	u.state = append(u.state, first, second)
	u.recordSOAP(g, w.Tensor, gradient, first, second)
}

// prepare sets the scalars of a step, counted from 0, whose learning rate is scaled by factor.
func (u *updater) prepare(step int, factor float64) error {
	rate := factor * u.LearningRate
	rule := compute.AdamRule{Step: step + 1, Rate: rate, Beta1: u.Beta1, Beta2: u.Beta2, Epsilon: u.Epsilon}
	direction := rule.Scalars()
	if u.Method == Muon {
		direction[compute.AdamRate] = float32(rate) // Muon has no bias to correct
	}
	rule.Keep = 1
	if u.Coupled {
		rule.Coupled = u.WeightDecay
	} else {
		rule.Keep -= rate * u.WeightDecay
	}
	weights := rule.Scalars()
	u.scalars = append(append(u.scalars[:0], weights[:]...), direction[:]...)
	u.device.Write(u.rules, u.scalars)
	return u.bases.refreshIfDue(u.device, step)
}
