package quantity

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The kinds of prior.
const (
	// Uniform has independent components, uniform on [Low, High].
	Uniform = "uniform"
	// LogUniform has independent components on [Low, High] whose logarithms are uniform.
	LogUniform = "log-uniform"
	// Normal has independent normal components with Mean and Std.
	Normal = "normal"
	// TruncatedNormal is Normal, kept within [Low, High]. Either bound may be [Unbounded].
	TruncatedNormal = "truncated-normal"
	// LogNormal has components with Mean and Std whose logarithms are normal.
	LogNormal = "log-normal"
	// Weibull has P(X > x) = exp(−(x/Scale)^Shape).
	Weibull = "weibull"
	// Gumbel is the distribution of largest values, P(X ≤ x) = exp(−exp(−(x − Location)/Scale)).
	Gumbel = "gumbel"
	// Beta has a density in proportion to (x − Low)^(Alpha−1)·(High − x)^(Beta−1).
	Beta = "beta"
	// Triangular has a density that rises from Low to Mode, and falls to High.
	Triangular = "triangular"
	// Integer has components that are whole numbers from Low to High, all equally likely.
	Integer = "integer"
	// Choice has one component, the position of one of the Values. Its column holds that as a [OneHot].
	Choice = "choice"
	// Constant has components that all equal Mean.
	Constant = "constant"
	// Matern has standard normal components, the coefficients of a Gaussian field in any dimension with Mean, Std and
	// the Matérn covariance of LengthScale and Smoothness. spectral.go has its modes.
	Matern = "matern"
	// LogMatern has the same components, and the exponential of that field.
	LogMatern = "log-matern"
	// MaternKL has components z, uniform on [Low, High], as the coefficients of a random field on [0, 1],
	//
	//	u(x) = Mean + Σ_{j=1..Dim} z_j √τ_j e_j(x),
	//
	// where τ_j and e_j, with e_j(0) > 0, are the Karhunen-Loève eigenpairs of the Matérn-3/2 kernel
	// (1 + r)·exp(−r), r = √3·|x − y|/LengthScale.
	MaternKL = "matern-kl"
	// Voronoi has Dim/5 sites (x, y), uniform on the unit square, and then a matrix (a11, a12, a22) for each, whose
	// eigenvalues are uniform on [Low, High] and whose axes are turned by a uniform angle.
	Voronoi = "voronoi"
)

var priorKinds = []string{
	Uniform, LogUniform, Normal, TruncatedNormal, LogNormal, Weibull, Gumbel, Beta, Triangular, Integer, Choice,
	Constant, Matern, LogMatern, MaternKL, Voronoi,
}

// MaxPriorDim is the largest number of parameters that a prior may have.
const MaxPriorDim = 10000

// A Prior says how Dim values of a parameter column are drawn. Several in a row may share a column, and fill it in
// order. Validate one that comes from a file or a flag before calling its other methods.
type Prior struct {
	Kind   string  `json:"kind"`
	Column string  `json:"column"`
	Dim    int     `json:"dim"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Std    float64 `json:"std,omitempty"`

	// Field names the field that the parameters expand into.
	Field       string  `json:"field,omitempty"`
	Mean        float64 `json:"mean,omitempty"`
	LengthScale float64 `json:"length_scale,omitempty"`
	Smoothness  float64 `json:"smoothness,omitempty"`

	Shape    float64 `json:"shape,omitempty"`
	Scale    float64 `json:"scale,omitempty"`
	Location float64 `json:"location,omitempty"`
	Alpha    float64 `json:"alpha,omitempty"`
	Beta     float64 `json:"beta,omitempty"`
	Mode     float64 `json:"mode,omitempty"`
	// Values are those of a choice, with their weights.
	Values NamedNumbers `json:"values,omitzero"`
	// Correlated holds rank correlations with other priors, by their [CorrelationNames]. A [Copula] applies them.
	Correlated NamedNumbers `json:"correlated,omitzero"`
}

// IsBounded reports whether p has a range, Low to High.
func (p Prior) IsBounded() bool {
	switch p.Kind {
	case TruncatedNormal:
		return p.Low > -Unbounded && p.High < Unbounded
	case Constant, LogNormal, Weibull, Gumbel, Choice:
		return false
	}
	return !p.isNormal()
}

// Range returns the bounds of p's values, or else the quantiles that lie three standard deviations out in a normal
// distribution. Those of a Gaussian field are the field's.
func (p Prior) Range() (low, high float64) {
	tail := math.Erfc(3/math.Sqrt2) / 2
	switch d := p.distribution(); {
	case p.IsBounded():
		return p.Low, p.High
	case p.Kind == Choice:
		return 0, float64(p.Size() - 1)
	case d != nil:
		return d.Quantile(tail), d.Quantile(1 - tail)
	}
	return p.Mean - 3*p.Std, p.Mean + 3*p.Std
}

func (p Prior) isNormal() bool { return p.Kind == Normal || p.isSpectral() }

func (p Prior) isSpectral() bool { return p.Kind == Matern || p.Kind == LogMatern }

// Validate reports the first setting of p that is unknown or out of range.
func (p Prior) Validate() error {
	switch {
	case !slices.Contains(priorKinds, p.Kind):
		return fmt.Errorf("the prior of %q is of unknown kind %q; the known kinds are %s",
			p.Column, p.Kind, strings.Join(priorKinds, ", "))
	case p.Dim < 1 || p.Dim > MaxPriorDim:
		return fmt.Errorf("the prior of %q has dimension %d; it must be from 1 to %d", p.Column, p.Dim, MaxPriorDim)
	case p.IsBounded() && !(p.Low < p.High):
		return fmt.Errorf("the prior of %q has the empty range [%g, %g]", p.Column, p.Low, p.High)
	case p.Kind == LogUniform && p.Low <= 0:
		return fmt.Errorf("the prior of %q is %s from %g; its range must be positive", p.Column, p.Kind, p.Low)
	case p.isNormal() && !(p.Std > 0):
		return fmt.Errorf("the prior of %q has standard deviation %g; it must be positive", p.Column, p.Std)
	case p.isSpectral() && !(p.Smoothness > 0):
		return fmt.Errorf("the prior of %q has smoothness %g; it must be positive", p.Column, p.Smoothness)
	case p.Kind == Voronoi && (p.Dim%5 != 0 || p.Low <= 0):
		return fmt.Errorf("the prior of %q has dimension %d and eigenvalues from %g; "+
			"it needs 5 values a site and positive eigenvalues",
			p.Column, p.Dim, p.Low)
	case (p.Kind == MaternKL || p.isSpectral()) && !(p.LengthScale > 0):
		return fmt.Errorf("the prior of %q has length scale %g; it must be positive", p.Column, p.LengthScale)
	case p.IsDiscrete():
		return p.validateDiscrete()
	}
	return p.validateContinuous()
}

// Quantity describes the parameter column.
func (p Prior) Quantity() Quantity {
	q := Quantity{Name: p.Column, Components: []int{p.Size()}}
	if p.Kind == Choice {
		q.Labels, q.Choices = OneHot{Name: p.Column, Values: p.Values.Names()}.Labels(), []string{p.Column}
	}
	return q
}

// Describe says in a line how p draws its column.
func (p Prior) Describe() string {
	parts := []string{p.describeAlone()}
	for _, other := range p.Correlated.All {
		parts = append(parts, fmt.Sprintf("rank correlation %g with %s", other.Value, other.Name))
	}
	return strings.Join(parts, ", ")
}

func (p Prior) describeAlone() string {
	values := fmt.Sprintf("%d values, ", p.Dim)
	if p.Dim == 1 {
		values = ""
	}
	text := fmt.Sprintf("%suniform on [%g, %g]", values, p.Low, p.High)
	switch p.Kind {
	case LogUniform, Integer:
		return fmt.Sprintf("%s%s on [%g, %g]", values, p.Kind, p.Low, p.High)
	case TruncatedNormal:
		text = fmt.Sprintf("%snormal with mean %g and standard deviation %g", values, p.Mean, p.Std)
		if p.Low > -Unbounded {
			text += fmt.Sprintf(", from %g", p.Low)
		}
		if p.High < Unbounded {
			text += fmt.Sprintf(", up to %g", p.High)
		}
	case Weibull:
		return fmt.Sprintf("%sWeibull with shape %g and scale %g", values, p.Shape, p.Scale)
	case Gumbel:
		return fmt.Sprintf("%sGumbel with location %g and scale %g", values, p.Location, p.Scale)
	case Beta:
		return fmt.Sprintf("%sbeta on [%g, %g] with alpha %g and beta %g", values, p.Low, p.High, p.Alpha, p.Beta)
	case Triangular:
		return fmt.Sprintf("%striangular on [%g, %g] with mode %g", values, p.Low, p.High, p.Mode)
	case Choice:
		var parts []string
		for _, v := range p.Values.All {
			parts = append(parts, fmt.Sprintf("%s (%.3g%%)", v.Name, 100*v.Value/p.totalWeight()))
		}
		return "one of " + strings.Join(parts, ", ")
	case Normal, LogNormal:
		return fmt.Sprintf("%s%s with mean %g and standard deviation %g", values, p.Kind, p.Mean, p.Std)
	case Constant:
		return fmt.Sprintf("%s%s at %g", values, p.Kind, p.Mean)
	case Matern, LogMatern:
		return fmt.Sprintf("%sstandard normal; %s coefficients of %s, with mean %g, standard deviation %g, "+
			"length scale %g and smoothness %g",
			values, p.Kind, p.Field, p.Mean, p.Std, p.LengthScale, p.Smoothness)
	case MaternKL:
		return fmt.Sprintf("%s; %s coefficients of %s, with mean %g and length scale %g",
			text, p.Kind, p.Field, p.Mean, p.LengthScale)
	case Voronoi:
		return fmt.Sprintf("%d Voronoi sites of %s, with eigenvalues uniform on [%.4g, %.4g]",
			p.Dim/5, p.Field, p.Low, p.High)
	}
	return text
}
