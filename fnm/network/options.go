package network

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
)

// Limits on a network, which are checked before anything of its size is made.
const (
	MaxWidth   = 1 << 14
	maxLayers  = 64
	maxWeights = 1 << 28
)

// Options are those of every network.
var Options = slices.Concat(model.RowOptions, []model.Option{
	model.Count("width", "channels of a hidden layer", MaxWidth),
	model.Count("layers", "number of layers", maxLayers),
	model.Count("batch", "rows in a step", math.MaxInt32),
	model.Count("epochs", "length of training, in passes over the rows", math.MaxInt32),
	model.Count("steps", "length of training, in steps", math.MaxInt32),
	model.Above("time-limit", "length of training, in `seconds`; the model records the --steps that this came to", 0,
		1e9),
	model.Choice("optimizer", "adam, soap or muon", train.Adam, train.SOAP, train.Muon),
	model.Above("learning-rate", "highest learning rate", 0, math.MaxFloat32),
	model.Between("weight-decay", "weight decay", 0, math.MaxFloat32),
	model.Choice("loss", "relative or squared", train.Relative, train.Squared),
	{Name: "norm", Help: "norm of a field's error: l2, h1, or another Lp norm from l1 to l6", Default: "",
		Check: checkNorm},
})

func checkNorm(norm any) error {
	if _, ok := train.Exponent(norm.(string)); !ok && norm != train.H1 {
		return fmt.Errorf("unknown norm %q; the choices are %s, %s and any other from l1 to l%d",
			norm, train.L2, train.H1, train.MaxExponent)
	}
	return nil
}

// Check reports [Options] that are at odds with each other.
func Check(s model.Settings) error {
	if s.Has("epochs") && s.Has("steps") || s.Has("time-limit") && (s.Has("epochs") || s.Has("steps")) {
		return errors.New("give only one of epochs, steps and a time limit")
	}
	return nil
}

// CheckSize returns an error unless a size of an architecture is from least to most.
func CheckSize(name string, size, least, most int) error {
	if size < least || size > most {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, least, most, size)
	}
	return nil
}

// CheckLayers reports a task or layers that are too large for a network.
func CheckLayers(t model.Task, width, layers int) error {
	return cmp.Or(
		CheckSize("inputs", len(t.Inputs), 1, MaxWidth), CheckSize("outputs", len(t.Outputs), 1, MaxWidth),
		CheckSize("width", width, 1, MaxWidth), CheckSize("layers", layers, 1, maxLayers),
	)
}
