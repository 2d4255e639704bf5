package formats

import (
	"fmt"
	"math"
	"slices"
	"unsafe"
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

// packingOf reads the attributes of a dataset whose values are of that class and size.
func (h *libhdf5) packingOf(dataset hid, class int32, size int) (packing, error) {
	p := packing{scale: 1, low: math.Inf(-1), high: math.Inf(1)}
	if class == hdf5Integer && h.isTrue(dataset, "_Unsigned") {
		p.wrap = math.Ldexp(1, 8*size)
	}
	asStored := func(v float64) float64 {
		if class == hdf5Float && size == 4 {
			return float64(float32(v))
		}
		return p.unsigned(v)
	}
	for _, name := range []string{
		"scale_factor", "add_offset", "_FillValue", "missing_value", "valid_min", "valid_max", "valid_range",
	} {
		if h.hasAttribute(dataset, name) <= 0 {
			continue
		}
		values, ownClass := h.numbers(dataset, name)
		if len(values) == 0 {
			return p, fmt.Errorf("has an attribute %s that holds no number; correct or remove it", name)
		}
		first, last := values[0], values[len(values)-1]
		switch name {
		case "scale_factor":
			p.scale = first
		case "add_offset":
			p.offset = first
		case "_FillValue", "missing_value":
			for _, v := range values {
				p.fills = append(p.fills, asStored(v))
			}
		default:
			p.limitsArePhysical = class == hdf5Integer && ownClass == hdf5Float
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

// An attribute is open, and must be closed.
type attribute struct {
	*libhdf5
	id, datatype hid
	length       int64
}

// attributeOf returns one of no length if the object has none of that name.
func (h *libhdf5) attributeOf(object hid, name string) attribute {
	id := h.openAttribute(object, name, 0)
	space := h.attributeSpace(id)
	defer h.release(space)
	return attribute{h, id, h.attributeType(id), h.count(space)}
}

func (a attribute) close() {
	a.release(a.datatype)
	a.release(a.id)
}

// numbers returns the values of an attribute, or none if they are not numbers, and their class.
func (h *libhdf5) numbers(object hid, name string) ([]float64, int32) {
	a := h.attributeOf(object, name)
	defer a.close()
	if a.length < 1 || a.length > maxEntries {
		return nil, 0
	}
	values := make([]float64, a.length)
	if h.readAttribute(a.id, h.float64Type, unsafe.Pointer(&values[0])) < 0 {
		return nil, 0
	}
	return values, h.classOf(a.datatype)
}

// isTrue reports whether an object has an attribute of that name whose text starts as "true" does.
func (h *libhdf5) isTrue(object hid, name string) bool {
	a := h.attributeOf(object, name)
	defer a.close()
	size := h.sizeOf(a.datatype)
	if h.classOf(a.datatype) != hdf5Text || a.length != 1 || size < 1 || size > maxEntries {
		return false
	}
	var text *byte
	if h.isVariableText(a.datatype) > 0 {
		h.readAttribute(a.id, a.datatype, unsafe.Pointer(&text))
		defer h.free(text)
	} else {
		text = &make([]byte, size)[0]
		h.readAttribute(a.id, a.datatype, unsafe.Pointer(text))
	}
	return text != nil && (*text == 't' || *text == 'T')
}
