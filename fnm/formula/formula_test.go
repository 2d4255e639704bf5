package formula

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

const zeta, omega = 0.3, 20.0

// ringing is the step response of an oscillator.
func ringing(t float64) float64 {
	root := math.Sqrt(1 - zeta*zeta)
	return 1 - math.Exp(-zeta*omega*t)*math.Sin(root*omega*t+math.Acos(zeta))/root
}

// example returns a scope, with a curve of so many points, and a sample of each of its quantities by name.
func example(points int) (*Scope, map[string][]float64) {
	time := quantity.UniformAxis("t", points, 0, 1)
	x, y := quantity.UniformAxis("x", 9, 0, 2), quantity.UniformAxis("y", 7, -1, 1)
	cloud := quantity.ScatteredAxis("nodes", map[string][]float64{"p": {0, 1, 0}, "q": {0, 0, 1}}, []float64{1, 2, 3})
	labelled := func(name string, labels ...string) quantity.Quantity {
		return quantity.Quantity{Name: name, Components: []int{len(labels)}, Labels: labels}
	}
	stress := labelled("stress", "SXX", "SYY")
	stress.Axes = []quantity.Axis{x, y}
	scope := NewScope([]quantity.Quantity{
		{Name: "a"}, {Name: "b"}, {Name: "R"}, {Name: "r"}, {Name: "z", Components: []int{2, 2}},
		labelled("forces", "drag", "lift"), labelled("peak", "SXX", "other"), labelled("core", "core=air", "core=iron"),
		labelled("odd", "rms[U]", "mass flow [kg/s]", "v(in,out)", "a-b", "mean", "2", "Δp.max"),
		{Name: "v", Axes: []quantity.Axis{time}, Units: []string{"V"}}, stress,
		{Name: "T", Axes: []quantity.Axis{x, time}}, {Name: "u", Axes: []quantity.Axis{cloud}},
	}, nil)
	sample := map[string][]float64{
		"a": {2}, "b": {3}, "R": {100}, "r": {0.5}, "z": {1, 2, 3, 4}, "forces": {0.02, 0.7}, "peak": {5, 6},
		"core": {0, 1}, "odd": {11, 12, 13, 14, 15, 16, 17}, "u": {10, 20, 40},
	}
	for _, t := range time.Coordinates {
		sample["v"] = append(sample["v"], ringing(t))
	}
	for _, x := range x.Coordinates {
		for _, y := range y.Coordinates {
			sample["stress"] = append(sample["stress"], x*x*y+1, 3*x-y)
		}
		for _, t := range time.Coordinates {
			sample["T"] = append(sample["T"], x*t)
		}
	}
	return scope, sample
}

func samplesOf(f *Formula, sample map[string][]float64) (samples [][]float64) {
	for _, name := range f.Reads() {
		samples = append(samples, sample[name])
	}
	return samples
}

func valueOf(s *Scope, text string, sample map[string][]float64) ([]float64, error) {
	f, err := s.Parse(text)
	if err != nil {
		return nil, err
	}
	y := make([]float64, f.Output.Size())
	return y, f.Apply(y, samplesOf(f, sample)...)
}

// bisect returns where f changes its sign between lo and hi.
func bisect(f func(float64) float64, lo, hi float64) float64 {
	for range 60 {
		if middle := (lo + hi) / 2; f(middle) > 0 == (f(lo) > 0) {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}

var exact = map[string]float64{
	"a+b*2": 8, "(a+b)*2": 10, "b - a - 1": 0, "b/a/2": 0.75, "+a--b": 5, "010*a": 20, "1.5e1*a+.5": 30.5,
	"-a^2": -4, "2*a^3": 16, "a^b^2": 512, "a**-b": 0.125, "(-a)^3": -8, "b^-a^2*81": 1, "R^r": 10, "a^0": 1,
	"R+r": 100.5, "A+B": 5, "z[1][0]": 3, "forces[1]/forces.drag": 35, "LIFT": 0.7, "peak.SXX": 5,
	"rms[U]+1": 12, "mass flow [kg/s]*2": 24, "2*mass flow": 24, "max(v(in,out), 1)": 13, "Δp.max-1": 16,
	"a-b": 14, "a - b": -1, `2*"a-b"`: 28, "mean+mean(z)": 17.5, "2*`2`": 32,
	"7*core=air+8*(core=iron)": 8, "if(a>b, 1, R)": 100, "(a>=2)+(a<=1)+(a<b)": 2, "otherwise(log(-a), b)": 3,
	"abs(-a)": 2, "sqrt(R)": 10, "log(exp(a))": 2, "log10(R)": 2, "sin(pi/6*r/r)": 0.5, "cos(a)": math.Cos(2),
	"tan(a)": math.Tan(2), "asin(r)": math.Pi / 6, "acos(r)": math.Pi / 3, "atan(a)": math.Atan(2),
	"sinh(a)": math.Sinh(2), "cosh(a)": math.Cosh(2), "tanh(r)": math.Tanh(0.5), "tanh(-R*R)": -1,
	"min(a, b, r)": 0.5, "max(z)": 4, "min(forces)": 0.02, "sum(z^2)": 30,
	"stress.SXX@(0.3, 0.1)": 1.009, "SYY@(y=-0.2, x=1/4)": 0.95, "max(SYY@(y=-1))": 7, "min(max(stress))": 5,
	"integral(SYY)": 12, "mean(SYY)": 3, "mean((SYY+y-3*x)^2 + 1)": 1, "mean(y*x*0+SYY)": 3,
	"T@(1.5, 0.5)": 0.75, "crossing(T@(x=2), 0.5)": 0.25, "last(T@(x=1))-first(v)": 1,
	"sum(crossing(T@(x=2)*z, 0.24))": 0.25, "settling(T@(x=1), 1, 0.13+t/2)": 0.58,
	"u@(1,0)": 20, "integral(u)": 170, "max(u*p)": 20,
}

func TestValues(t *testing.T) {
	scope, sample := example(2001)
	for text, want := range exact {
		if got, err := valueOf(scope, text, sample); err != nil || !expect.AllNear(got, []float64{want}, 1e-11) {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
	root := math.Sqrt(1 - zeta*zeta)
	level := func(at float64) func(float64) float64 { return func(t float64) float64 { return ringing(t) - at } }
	for text, want := range map[string]float64{
		"v@0.12345^2":                 math.Pow(ringing(0.12345), 2),
		"max(v)-1":                    math.Exp(-math.Pi * zeta / root),
		"crossing(v, 1)":              (math.Pi - math.Acos(zeta)) / (root * omega),
		"crossing(-v, -0.5)":          bisect(level(0.5), 0, 0.1),
		"settling(v, 1, 0.05)":        bisect(level(1.05), 0.495, 0.56),
		"settling(v, 1, 0.1)":         bisect(level(0.9), 0.33, 0.45),
		"settling(v, 1, 2)":           0,
		"integral((v-1)^2)":           (1 + 4*zeta*zeta) / (4 * zeta * omega),
		"min(if(t>0.2, v, 1e9))":      1 - math.Exp(-2*math.Pi*zeta/root),
		"otherwise(crossing(v,9), 1)": 1,
	} {
		if got, err := valueOf(scope, text, sample); err != nil || !expect.AllNear(got, []float64{want}, 1e-5) {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestNothingHidesAnUndefinedValue(t *testing.T) {
	scope, sample := example(101)
	for _, text := range []string{
		"crossing(v, 2)", "settling(v, 1, 1e-9)", "a/(b-3)", "sqrt(-a)", "(-a)^r", "max(log(v-0.5))", "min(a, log(-a))",
		"log(-a)>0", "if(log(-a), 1, 2)", "log(-a)^0", "tanh(log(-a))", "crossing(sqrt(1.2-v), 1)", "asin(a)",
	} {
		if got, err := valueOf(scope, text, sample); !errors.Is(err, ErrUndefined) {
			t.Errorf("%s is %v (%v)", text, got, err)
		}
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	scope, sample := example(41)
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{
		"crossing(v, r)", "settling(v, last(v), r/10)", "integral(t*abs(v-1))", "v@0.33/R", "stress@(0.3,0.4)*forces",
		"max(sqrt(stress.SXX^2+SYY^2))", "integral(sqrt((v-first(v))^2))", "T*v", "otherwise(crossing(v, 9), a)",
	}
	for text := range exact {
		if !strings.Contains(text, ">=") && text != "max(u*p)" { // which jumps, or has a tie, at the sample
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	for _, text := range texts {
		f, err := scope.Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		x, dy, y := samplesOf(f, sample), make([]float64, f.Output.Size()), make([]float64, f.Output.Size())
		for i := range dy {
			dy[i] = random.NormFloat64()
		}
		dx := make([][]float64, len(x))
		for k := range x {
			dx[k] = make([]float64, len(x[k]))
		}
		err = f.Gradient(dx, dy, x...)
		for k := range x {
			for i, centre := range x[k] {
				const step = 1e-7
				at := func(moved float64) float64 {
					x[k][i] = moved
					err = errors.Join(err, f.Apply(y, x...))
					x[k][i] = centre
					return floats.Dot(dy, y)
				}
				want := (at(centre+step) - at(centre-step)) / (2 * step)
				if err != nil || !expect.Near(dx[k][i], want, 1e-5*(1+math.Abs(want))) {
					t.Errorf("%s: the slope in %s[%d] is %v (%v), want %v", text, f.Reads()[k], i, dx[k][i], err, want)
				}
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	scope, _ := example(101)
	for text, want := range map[string]string{
		"2*dreg":      `nothing is called "dreg"; there is "a"`,
		"forces.lyft": `nothing is called "forces.lyft"`,
		"z[2][0]":     `nothing is called "z[2][0]"`,
		"mxa(v)":      `no function is called "mxa"; there is abs, acos`,
		"SXX*2":       `"SXX" is ambiguous: write peak.SXX or stress.SXX`,
		"2*a-b":       `"a-b" is ambiguous, as a name and a formula`,
		"":            "it is empty", "a+": "ends too soon", "max(v": "ends too soon", "v@": "ends too soon",
		"*a":             `cannot start with "*"`,
		"a b":            `"b" cannot follow "a"`,
		"v@2ms":          `"ms" cannot follow "v@2"`,
		"v@-(1+2)":       `"(" cannot follow "v@-"`,
		"a(2)":           `"(" cannot follow "a"`,
		"a<b<R":          `"<" cannot follow "a<b"`,
		"a=b":            `"=" cannot follow "a"`,
		"a;b":            `';' is no part of a formula`,
		"1e999*a":        "too large a number",
		"1+pi":           "names no output or parameter",
		"v@1.5":          "the place in v lies at t = 1.5, outside [0, 1]",
		"v@(0/0)":        "outside [0, 1]",
		"v@r":            "a place must be a number, and r varies",
		"a@1":            "a is no field",
		"T@1":            "a place in T has the coordinates (x, t)",
		"T@(1,1,1)":      "has the coordinates",
		"T@(y=0)":        "has the coordinates",
		"T@(t=0,1)":      "has the coordinates",
		"u@(0.5,0)":      "none of the scattered points",
		"u@(p=0)":        "needs all of [p q]",
		"v+SYY":          "lie on different points",
		"z+forces":       "forces has 2 values, and is combined with 4",
		"first(T)":       "is no curve",
		"integral(a)":    "a is no field",
		"crossing(v, T)": "does not run along v",
		"settling(v, 1)": "write settling(curve, target, tolerance)",
		strings.Repeat("(", MaxDepth+1) + "a" + strings.Repeat(")", MaxDepth+1): "nested more than 32 deep",
		strings.Repeat("a+", MaxLength) + "a":                                   "a formula at most 4000",
	} {
		if _, err := scope.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want %q", text, err, want)
		}
	}
	if _, err := scope.Parse(strings.Repeat("(", MaxDepth) + "a" + strings.Repeat(")", MaxDepth)); err != nil {
		t.Error(err)
	}
	axes := []quantity.Axis{quantity.UniformAxis("x", 1024, 0, 1), quantity.UniformAxis("y", 1024, 0, 1)}
	large := NewScope([]quantity.Quantity{{Name: "u", Axes: axes}}, nil)
	if _, err := large.Parse(strings.Repeat("u+", 300) + "u"); err == nil {
		t.Error("300 million values are not refused")
	}
}

func TestAPlaceOnASharedMeshIsInterpolatedInItsCell(t *testing.T) {
	triangle := &mesh.Mesh{Dim: 2, Points: []float64{0, 0, 1, 0, 0, 1}}
	triangle.AddCell(mesh.Triangle, 0, 1, 2)
	axis := quantity.ScatteredAxis("m.points", map[string][]float64{"x": {0, 1, 0}, "y": {0, 0, 1}}, []float64{1, 1, 1})
	fields := []quantity.Quantity{{Name: "T", Axes: []quantity.Axis{axis}}}
	sample := map[string][]float64{"T": {1, 3, 7}}
	scope := NewScope(fields, &sharedmesh.Mesh{Mesh: triangle, Name: "m"})
	if got, err := valueOf(scope, "T@(0.1,0.3)", sample); err != nil || !expect.AllNear(got, []float64{3}, 1e-12) {
		t.Errorf("1 + 2x + 6y is %v (%v)", got, err)
	}
	moving := NewScope(fields, &sharedmesh.Mesh{Mesh: triangle, Name: "m", Moves: true})
	for text, s := range map[string]*Scope{"T@(1,1)": scope, "T@(0.1,0.3)": moving, "max(x*T)": moving} {
		if _, err := s.Parse(text); err == nil {
			t.Errorf("%s is not refused", text)
		}
	}
}

// On a triangle with the corners 0, (a, 0) and (0, a), T = x + 2y has the mean a and the greatest value 2a.
func TestFormulasFollowEachRowsOwnMesh(t *testing.T) {
	field := quantity.Quantity{Name: "T", On: quantity.Placement{Mesh: "m", Per: quantity.PerPoint}}
	scope := NewScope(append(quantity.MeshQuantities("m", 2, true), field, quantity.Quantity{Name: "k"}), nil)
	rest, errRest := scope.Define("rest=T-x")
	total, errTotal := scope.Parse("mean(T) + 10*max(rest) + 100*T@(0.5, 1)")
	if err := errors.Join(errRest, errTotal); err != nil || rest.Output.On != field.On || !total.Output.IsVector() {
		t.Fatalf("got %v and %v (%v)", rest, total, err)
	}
	for text, want := range map[string]bool{"k*max(x)": true, "max(rest)": true, "2*k": false} {
		if f, err := scope.Parse(text); err != nil || f.NeedsMesh != want {
			t.Errorf("%s gives %+v (%v)", text, f, err)
		}
	}
	for _, a := range []float64{2, 1, 3} {
		m := &mesh.Mesh{Dim: 2, Points: []float64{0, 0, a, 0, 0, a}}
		m.AddCell(mesh.Triangle, 0, 1, 2)
		scope.MoveTo(m)
		got, sample := make([]float64, 4), []float64{0, a, 2 * a}
		err := errors.Join(rest.Apply(got[:3], sample), total.Apply(got[3:], sample))
		if a == 1 && (err == nil || !strings.Contains(err.Error(), "away from the mesh")) {
			t.Errorf("a place outside the mesh gives %v (%v)", got, err)
		}
		if want := []float64{0, 0, 2 * a, 21*a + 250}; !(a <= 1) && (err != nil || !expect.AllNear(got, want, 1e-10)) {
			t.Errorf("a = %v gives %v (%v), want %v", a, got, err, want)
		}
	}
}

func TestDefinitions(t *testing.T) {
	scope, sample := example(101)
	for _, definition := range []string{"top = max(v)", "double [N]=2*forces", "L/D=lift/drag"} {
		if _, err := scope.Define(definition); err != nil {
			t.Fatal(err)
		}
	}
	f, err := scope.Parse("double.lift*L/D + 0*top")
	if err != nil || !slices.Equal(f.Reads(), []string{"forces", "v"}) {
		t.Fatalf("it reads %v (%v)", f, err)
	}
	inputs := graph.Inputs([]quantity.Quantity{f.Operands[0].Quantity, f.Operands[1].Quantity})
	got, _ := graph.Compile(inputs, []*graph.Node{f.Record(inputs)}).Run(samplesOf(f, sample))
	if !expect.AllNear(got[0], []float64{49}, 1e-12) {
		t.Errorf("recorded on other nodes it is %v", got)
	}
	for text, want := range map[string]string{"top": "V", "double.drag": "N", "v@0": "V", "v*v": ""} {
		if f, err := scope.Parse(text); err != nil || f.Output.Unit(0) != want {
			t.Errorf("%s is %v (%v), want the unit %q", text, f, err, want)
		}
	}
	for definition, want := range map[string]string{
		"lift=a": "is a name already", "top=a": "is a name already", "max(v)": "write NAME=", "3=a": "write NAME=",
		"next=next+1": `nothing is called "next"`,
	} {
		if _, err := scope.Define(definition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", definition, err, want)
		}
	}
}

// use takes any text as far as it goes, and checks that a formula has the values that it describes.
func use(t interface{ Fatalf(string, ...any) }, scope *Scope, sample map[string][]float64, text string) {
	f, err := scope.Parse(text)
	if err != nil {
		return
	}
	if f.node.Points != f.Output.Points() || f.node.Channels != f.Output.Channels() {
		t.Fatalf("%s gives %v, on a node of [%d][%d]", text, f.Output, f.node.Points, f.node.Channels)
	}
	x, y := samplesOf(f, sample), make([]float64, f.Output.Size())
	dx := make([][]float64, len(x))
	for k := range x {
		dx[k] = make([]float64, len(x[k]))
	}
	dy := slices.Repeat([]float64{1}, len(y))
	if first, second := f.Apply(y, x...), f.Gradient(dx, dy, x...); !errors.Is(first, second) {
		t.Fatalf("%s gives %v, and its gradient %v", text, first, second)
	}
}

func TestAnyWordsGiveAFormulaOrAnError(t *testing.T) {
	scope, sample := example(5)
	atoms := rapid.SampledFrom(strings.Fields("a z forces v T stress u t x y p 0 1 -2 0.5 pi"))
	var phrase func(t *rapid.T, depth int) string
	shapes := strings.Fields("_+_ _*_ _/_ _^_ -_ _>_ (_) _@_ _@(_,_) _@(x=_) _@(t=_) max(_) min(_,_) mean(_) sum(_) " +
		"integral(_) first(_) crossing(_,_) settling(_,_,_) if(_,_,_) otherwise(_,_) sqrt(_) _,_ _) _@ __")
	phrase = func(t *rapid.T, depth int) string {
		if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 0 {
			return atoms.Draw(t, "atom")
		}
		text := rapid.SampledFrom(shapes).Draw(t, "shape")
		for strings.Contains(text, "_") {
			text = strings.Replace(text, "_", phrase(t, depth-1), 1)
		}
		return text
	}
	for seed := range 5000 {
		use(t, scope, sample, rapid.Custom(func(t *rapid.T) string { return phrase(t, 3) }).Example(seed))
	}
}

func FuzzParse(f *testing.F) {
	scope, sample := example(5)
	for text := range exact {
		f.Add(text)
	}
	f.Add("settling(v, last(v), r)+crossing(T@(x=1), a)")
	f.Fuzz(func(t *testing.T, text string) { use(t, scope, sample, text) })
}

func BenchmarkCurve(b *testing.B) {
	scope, sample := example(201)
	for _, text := range []string{"v@0.123", "max(v)", "crossing(v, 0.9)", "settling(v, 1, 0.05)"} {
		f, _ := scope.Parse(text)
		x, y := samplesOf(f, sample), make([]float64, 1)
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				_ = f.Apply(y, x...)
			}
		})
	}
}
