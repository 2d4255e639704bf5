package compute

import (
	"fmt"
	"math"
)

// A Kind is one of the operations that a device implements.
type Kind int

const (
	// Product is Dst = C + Σ A·B, summed over the labels that Dst lacks. An operand is constant along the labels that
	// it lacks. C is absent, another tensor, or Dst itself.
	Product Kind = iota
	// Copy is Dst = A, in another layout. No graph records it: the CPU device adds it for its own use.
	Copy
	// GELU is Dst = A·Φ(A), with Φ the normal distribution function.
	GELU
	// GELUBackward is Dst = B·GELU′(A) and D = GELU(A). Dst may be A.
	GELUBackward
	// Power is Dst = A^B, for a scalar B.
	Power
	// Adam updates the weights Dst and the moments C and D from the gradient A, with the [AdamRule] stored at B.
	Adam
	// InverseCholesky is Dst = L⁻¹, where A = L·Lᵀ with L lower triangular. It takes the matrix whole.
	InverseCholesky
	// Lookup is Dst = A at the index B along the one label of A that Dst lacks.
	Lookup
)

// The positions of an operation's operands.
const (
	Dst = iota
	A
	B
	C
	D
	Operands
)

// An Op is one operation of a graph.
type Op struct {
	Kind     Kind
	Operands [Operands]Tensor
}

// Writes reports whether the operation changes the operand at a position.
func (op Op) Writes(position int) bool {
	return position == Dst || position == D || position == C && op.Kind == Adam
}

// Domain returns every dimension of the operands once, those of Dst first. It panics if the sizes of a label differ.
func (op Op) Domain() Shape {
	var domain Shape
	for _, t := range op.Operands {
		for _, d := range t.Shape {
			if !domain.Has(d.Label) {
				domain = append(domain, d)
			} else if domain.Dim(d.Label).Size != d.Size {
				panic(fmt.Sprintf("compute: sizes of %c differ in %v", d.Label, op.Operands))
			}
		}
	}
	return domain
}

// An AdamRule holds the scalars of one update of Adam:
//
//	g += Coupled·w    m = β1·m + (1−β1)·g    v = β2·v + (1−β2)·g²    w = Keep·w − Rate·m̂/(√v̂ + Epsilon)
//
// where m̂ and v̂ are corrected for the bias of the first steps.
type AdamRule struct {
	Step                  int // counted from 1
	Rate                  float64
	Beta1, Beta2, Epsilon float64
	Coupled, Keep         float64
}

// The positions of the scalars that the Adam operation reads. The bias corrections are part of the rate and of epsilon.
const (
	AdamCoupled = iota
	AdamBeta1
	AdamRest1 // 1 − β1
	AdamBeta2
	AdamRest2 // 1 − β2
	AdamEpsilon
	AdamKeep
	AdamRate
	AdamScalars
)

// Scalars returns the rule as the Adam operation reads it.
func (r AdamRule) Scalars() [AdamScalars]float32 {
	first := 1 - math.Pow(r.Beta1, float64(r.Step))
	second := math.Sqrt(1 - math.Pow(r.Beta2, float64(r.Step)))
	return [...]float32{
		AdamCoupled: float32(r.Coupled),
		AdamBeta1:   float32(r.Beta1),
		AdamRest1:   float32(1 - r.Beta1),
		AdamBeta2:   float32(r.Beta2),
		AdamRest2:   float32(1 - r.Beta2),
		AdamEpsilon: float32(r.Epsilon * second),
		AdamKeep:    float32(r.Keep),
		AdamRate:    float32(r.Rate * second / first),
	}
}
