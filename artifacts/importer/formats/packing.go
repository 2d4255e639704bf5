package formats

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/artifacts/importer/array"
)

// A packing is how NetCDF's conventions turn the stored values of a dataset into physical ones.
type packing struct {
	scale, offset float64
	// wrap is added to a negative value where unsigned integers are stored as signed ones.
	wrap float64
	// A stored value is missing if it is one of fills, and so is one outside [low, high].
	fills     []float64
	low, high float64
	// limitsArePhysical says that low and high bound the values after scaling.
	limitsArePhysical bool
}

func (p packing) isScaled() bool { return p.scale != 1 || p.offset != 0 }

func (p packing) marksMissing() bool {
	return p.fills != nil || !math.IsInf(p.low, 0) || !math.IsInf(p.high, 0)
}

// String says what is applied, to follow the name of the format.
func (p packing) String() (text string) {
	if p.isScaled() {
		text = fmt.Sprintf(", times %.7g plus %.7g", p.scale, p.offset)
	}
	if p.marksMissing() {
		text += ", NaN where marked as missing"
	}
	return text
}

func (p packing) unsigned(stored float64) float64 {
	if stored < 0 {
		return stored + p.wrap
	}
	return stored
}

func (p packing) decode(values []float64) {
	if !p.isScaled() && !p.marksMissing() && p.wrap == 0 {
		return
	}
	for i, stored := range values {
		stored = p.unsigned(stored)
		values[i] = float64(stored*p.scale) + p.offset // the conversion forbids a fused multiply-add
		limited := stored
		if p.limitsArePhysical {
			limited = values[i]
		}
		if slices.Contains(p.fills, stored) || limited < p.low || limited > p.high {
			values[i] = math.NaN()
		}
	}
}

// An attribute of a variable holds numbers or text.
type attribute struct {
	numbers []float64
	isFloat bool
	// isTrue says that its text starts as "true" does.
	isTrue bool
}

// packingAttributes are those that packingOf looks at.
var packingAttributes = []string{
	"_Unsigned", "scale_factor", "add_offset", "_FillValue", "missing_value", "valid_min", "valid_max", "valid_range",
}

// packingOf reads the attributes of a variable whose values are stored as element.
func packingOf(attributes map[string]attribute, element array.Element) (packing, error) {
	p := packing{scale: 1, low: math.Inf(-1), high: math.Inf(1)}
	isInteger := element.Kind != array.Float
	if isInteger && attributes["_Unsigned"].isTrue {
		p.wrap = math.Ldexp(1, 8*element.Bytes)
	}
	asStored := func(v float64) float64 {
		if !isInteger && element.Bytes == 4 {
			return float64(float32(v))
		}
		return p.unsigned(v)
	}
	for _, name := range packingAttributes[1:] {
		a, ok := attributes[name]
		if !ok {
			continue
		}
		if len(a.numbers) == 0 {
			return p, fmt.Errorf("has an attribute %s that holds no number; correct or remove it", name)
		}
		first, last := a.numbers[0], a.numbers[len(a.numbers)-1]
		switch name {
		case "scale_factor":
			p.scale = first
		case "add_offset":
			p.offset = first
		case "_FillValue", "missing_value":
			for _, v := range a.numbers {
				if !math.IsNaN(v) { // xarray's default, which needs no replacing
					p.fills = append(p.fills, asStored(v))
				}
			}
		default:
			p.limitsArePhysical = isInteger && a.isFloat
			if name != "valid_max" {
				p.low = asStored(first)
			}
			if name != "valid_min" {
				p.high = asStored(last)
			}
		}
	}
	return p, nil
}
