package fnm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fnmflow/fnm/auto"
	"fnmflow/fnm/baseline"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/model"
	"fnmflow/fnm/projection"
)

// Families lists the kinds of model. The first of a stage's is its default.
var Families = []model.Family{
	fourier.Family,
	projection.PolynomialFamily,
	projection.LeraySchauderFamily,
	baseline.MLPFamily,
	gp.Family,
	baseline.MeanFamily,
	auto.Family,
}

// The kinds of the built-in families.
const (
	Fourier         = "fnm"            // a Fourier Neural Mapping
	Polynomial      = "polynomial"     // a network between the coefficients of orthonormal polynomials
	LeraySchauder   = "leray-schauder" // a network between two ε-nets
	MLP             = "mlp"            // a fully connected network
	GaussianProcess = "gp"             // Gaussian-process regression, on principal components for fields
	Mean            = "mean"           // the mean of the training outputs, whatever the input
	Blend           = "auto"           // the blend of other kinds that cross-validates best
)

// Values of their options, and names of their diagnostics.
const (
	DefaultRecipe   = model.DefaultRecipe
	PaperRecipe     = model.PaperRecipe
	StandardScaling = model.StandardScaling
	PriorScaling    = model.PriorScaling
	LearnedWeight   = projection.LearnedWeight
	FixedWeight     = projection.FixedWeight
	Residual        = projection.Residual
	SpectralGap     = projection.SpectralGap
	ProjectionNorm  = projection.ProjectionNorm
	NetDistance     = projection.NetDistance
	OutsideNet      = projection.OutsideNet
)

// FamilyOf returns the family of a kind, which is Fourier if empty.
func FamilyOf(kind string) (model.Family, error) {
	var kinds []string
	for _, family := range Families {
		if family.Kind == cmp.Or(kind, Fourier) {
			return family, nil
		}
		kinds = append(kinds, family.Kind)
	}
	return model.Family{}, fmt.Errorf("unknown kind of model %q; the kinds are %s", kind, strings.Join(kinds, ", "))
}

// FamiliesOf returns those that a stage trains.
func FamiliesOf(stage string) []model.Family {
	return slices.DeleteFunc(slices.Clone(Families), func(f model.Family) bool { return f.Stage != stage })
}
