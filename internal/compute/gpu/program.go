package gpu

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"text/template"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

//go:embed c
var sources embed.FS

var templates = template.Must(template.ParseFS(sources, "c/*"))

func expand(name string, data any) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err)
	}
	return text.String()
}

// prelude returns what precedes the kernels in a language, "cuda" or "opencl".
func prelude(language string) string { return expand(language+".c", nil) + expand("common.c", nil) }

// A launch is a kernel as a driver takes it. Its arguments are a buffer and an offset into it for each pointer.
type launch struct {
	name, source    string
	blocks, threads int
	arguments       []argument
	// after lists the earlier launches that it must wait for.
	after []int
}

// A form is one of the kinds of kernel. Once filled, it is the data of its template.
type form interface {
	shape() (blocks, threads int)
	fill(*printer) (template string)
}

func (k *kernel) form() form {
	switch {
	case k.takesMatrixWhole():
		return &cholesky{kernel: k}
	case k.lanes > 0:
		return newStrip(k, k.lanes, k.parts)
	}
	return newTiled(k, k.matrices(k.tiling.Transposed), k.tiling, k.parts)
}

// print returns the kernel's launch. Kernels of the same shapes get the same source, and so are compiled once.
func (k *kernel) print(isLive func(*compute.Buffer) bool) (l launch) {
	p, f := &printer{kernel: k, isLive: isLive}, k.form()
	name := f.fill(p)
	l.blocks, l.threads = f.shape()
	l.arguments = p.arguments

	var parameters []string
	index, pointers := "unsigned", ""
	for i, a := range p.arguments {
		parameters = append(parameters, fmt.Sprintf("GLOBAL float *p%d, wide o%d", i, i))
		pointers += fmt.Sprintf("  p%d += o%d;\n", i, i)
		if a.Shape.Len() > math.MaxInt32 || k.elements() > math.MaxInt32 {
			index = "wide"
		}
	}
	rest := fmt.Sprintf("(%s) {\n  typedef %s index;\n%s  BEGIN;\n%s}\n",
		strings.Join(parameters, ", "), index, pointers, expand(name, f))
	hash := sha256.Sum256(fmt.Append(nil, l.threads, rest))
	l.name = fmt.Sprintf("%s_%x", strings.TrimSuffix(name, ".c.tmpl"), hash[:8])
	l.source = fmt.Sprintf("KERNEL(%d) %s%s", l.threads, l.name, rest)
	return l
}

// A blueprint is all of a program that needs no device.
type blueprint struct {
	launches []launch
	places   map[*compute.Buffer]*plan.Placement // of the temporaries
	arena    int                                 // floats
}

func (t target) blueprint(g *compute.Graph) blueprint {
	var kernels []*kernel
	for _, k := range t.fuse(g.Ops()) {
		kernels = append(kernels, t.scheduled(k)...)
	}
	return newBlueprint(kernels)
}

func newBlueprint(kernels []*kernel) (b blueprint) {
	// From the end, so that a kernel stores only what a later one reads, and is left out if that is nothing.
	read := map[*compute.Buffer]bool{}
	isLive := func(buffer *compute.Buffer) bool { return buffer.Lifetime != compute.Temporary || read[buffer] }
	for _, k := range slices.Backward(kernels) {
		l := k.print(isLive)
		if slices.ContainsFunc(l.arguments, func(a argument) bool { return a.written }) {
			b.launches = append(b.launches, l)
			for _, a := range l.arguments {
				read[a.Buffer] = true
			}
		}
	}
	slices.Reverse(b.launches)
	b.placeTemporaries()
	b.order()
	return b
}

// placeTemporaries lets temporaries share the arena. Taking over memory means waiting for its last user, which could
// otherwise run alongside. So a small temporary keeps its place, and a large one does for a few more launches.
func (b *blueprint) placeTemporaries() {
	const align, small, linger = 64, 1 << 18, 8
	b.places = map[*compute.Buffer]*plan.Placement{}
	var all []*plan.Placement
	for i, l := range b.launches {
		for _, a := range l.arguments {
			if a.Lifetime != compute.Temporary {
				continue
			}
			p := b.places[a.Buffer]
			if p == nil {
				p = &plan.Placement{Size: a.Shape.Len(), First: i}
				b.places[a.Buffer] = p
				all = append(all, p)
			}
			p.Last = i + linger
			if p.Size < small {
				p.First, p.Last = 0, len(b.launches)
			}
		}
	}
	b.arena = plan.Place(all, align)
}

// order lists the fewest launches that each must wait for.
func (b *blueprint) order() {
	earlier := make([]big.Int, len(b.launches)) // bit j of earlier[i] tells that launch j ends before launch i starts
	for i := range b.launches {
		l := &b.launches[i]
		for j, other := range slices.Backward(b.launches[:i]) {
			if earlier[i].Bit(j) == 0 && b.conflict(l.arguments, other.arguments) {
				l.after = append(l.after, j)
				earlier[i].Or(&earlier[i], &earlier[j]).SetBit(&earlier[i], j, 1)
			}
		}
	}
}

// conflict reports whether one launch writes memory that the other uses.
func (b *blueprint) conflict(first, second []argument) bool {
	for _, x := range first {
		for _, y := range second {
			p, q := b.places[x.Buffer], b.places[y.Buffer]
			overlap := p != nil && q != nil && p.Offset < q.Offset+q.Size && q.Offset < p.Offset+p.Size
			if (x.written || y.written) && (x.Buffer == y.Buffer || overlap) {
				return true
			}
		}
	}
	return false
}
