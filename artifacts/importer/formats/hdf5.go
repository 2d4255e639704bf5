package formats

import (
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"fnmflow/artifacts/importer/array"
)

const (
	hdf5Signature = "\x89HDF\r\n\x1a\n"
	// hdf5BlockValues are read at once, through a cache of hdf5CacheBytes for the chunks that blocks share.
	hdf5BlockValues = 1 << 21
	hdf5CacheBytes  = 64 << 20
	// maxListed bounds the search for keys to show. A key that is given is found without it.
	maxListed = 1000
)

// Values of libhdf5's enumerations.
const (
	hdf5Group, hdf5Dataset                     = 2, 5
	hdf5Integer, hdf5Float, hdf5Text, hdf5Enum = 0, 1, 3, 8
)

// hasHDF5Signature looks at the start of a file, and after a user's block of 512, 1024, ... bytes.
func hasHDF5Signature(data *io.SectionReader) bool {
	found := make([]byte, len(hdf5Signature))
	for at := int64(0); ; at = max(2*at, 512) {
		if _, err := data.ReadAt(found, at); err != nil || string(found) == hdf5Signature {
			return err == nil
		}
	}
}

// readHDF5 opens a dataset. MATLAB stores its arrays with their dimensions reversed.
func readHDF5(files *array.Files, s Source, isMATLAB bool) (*array.Array, error) {
	runtime.LockOSThread() // libhdf5 keeps its error hook for each thread
	defer runtime.UnlockOSThread()
	h, err := loadHDF5()
	if err != nil {
		return nil, err
	}
	file := h.openFile(s.Path, 0, 0)
	if file < 0 {
		return nil, errors.New("is cut off, damaged or open for writing: libhdf5 cannot open it")
	}
	defer h.release(file)
	keys := []string{s.Key}
	if s.Key == "" || h.kindAt(file, s.Key) != hdf5Dataset {
		budget := maxListed
		keys = h.datasets(file, ".", &budget)
	}
	found := entries{}
	for _, key := range keys {
		found[key] = func() (*array.Array, error) {
			a, err := h.unpack(files, file, key)
			if err != nil || !isMATLAB {
				return a, err
			}
			a.Transpose()
			return from("MATLAB v7.3")(a, nil)
		}
	}
	return found.open(s)
}

func (h *libhdf5) kindAt(file hid, key string) int32 {
	object := h.openObject(file, key, 0)
	defer h.release(object)
	return h.kindOf(object)
}

// datasets returns the keys below a group, and visits at most budget members.
func (h *libhdf5) datasets(file hid, group string, budget *int) (keys []string) {
	name := make([]byte, 1024)
	for i := uint64(0); *budget > 0; i++ {
		*budget--
		length := int(h.memberName(file, group, 0, 0, i, &name[0], uint64(len(name)), 0))
		if length < 0 {
			break
		}
		key := path.Join(group, string(name[:min(length, len(name)-1)]))
		switch kind := h.kindAt(file, key); {
		case kind == hdf5Dataset:
			keys = append(keys, key)
		case key == "#refs#" || key == "#subsystem#": // the insides of MATLAB's cells and objects
		case kind == hdf5Group && strings.Count(key, "/") < maxNesting:
			keys = append(keys, h.datasets(file, key, budget)...)
		}
	}
	return keys
}

// unpack spools a dataset as floats.
func (h *libhdf5) unpack(files *array.Files, file hid, key string) (*array.Array, error) {
	const cacheSlots, evictChunksReadWhole = 100_003, 1
	access := h.newList(h.datasetAccessClass)
	defer h.release(access)
	h.setCache(access, cacheSlots, hdf5CacheBytes, evictChunksReadWhole)
	dataset := h.openDataset(file, key, access)
	defer h.release(dataset)
	datatype, space := h.typeOf(dataset), h.spaceOf(dataset)
	defer h.release(datatype)
	defer h.release(space)

	class, size := h.classOf(datatype), int(h.sizeOf(datatype))
	if class != hdf5Integer && class != hdf5Float && class != hdf5Enum {
		return nil, errors.New("is complex, text, records or references; save booleans, integers or real floats")
	}
	// MATLAB stores an empty array as its dimensions, an object as a reference and text as UTF-16, and marks each.
	marked := func(name string) bool { return h.hasAttribute(dataset, "MATLAB_"+name) > 0 }
	isText := marked("int_decode") && size > 1 // logicals have that mark too
	if marked("empty") || marked("object_decode") || isText {
		return nil, errors.New("is empty, text or an object; save a full array of real numbers")
	}
	stored := array.Element{Kind: array.Int, Bytes: size}
	if class == hdf5Float {
		stored.Kind = array.Float
	}
	packing, err := packingOf(h.attributes(dataset), stored)
	if err != nil {
		return nil, err
	}
	element := array.Float64
	if !packing.isScaled() && stored.FitsFloat32() {
		element.Bytes = 4
	}
	shape := make([]int, array.MaxDimensions) // which is libhdf5's limit too
	rank := h.dimensions(space, &shape[0], nil)
	if rank < 1 {
		return nil, errors.New("is a single value, not an array")
	}
	shape = shape[:rank]
	total, err := array.Size(shape)
	if err != nil {
		return nil, err
	}
	data, err := files.Spool(func(w io.Writer) error {
		var raw []byte
		buffer := make([]float64, min(total, hdf5BlockValues))
		for done := 0; done < total; {
			start, count, values := nextBlock(shape, done)
			memory := h.newSpace(rank, &count[0], nil)
			failed := h.selectBlock(space, 0, &start[0], nil, &count[0], nil) < 0 ||
				h.read(dataset, h.float64Type, memory, space, 0, &buffer[0]) < 0
			h.release(memory)
			if failed {
				return errors.New("is damaged, or compressed with a filter that libhdf5 lacks, such as LZF; " +
					"save it with gzip")
			}
			packing.decode(buffer[:values])
			raw = element.AppendFloats(raw[:0], buffer[:values])
			if _, err := w.Write(raw); err != nil {
				return err
			}
			done += values
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return from("HDF5" + packing.String())(array.Dense(data, element, shape, false))
}

// nextBlock returns the largest box of up to hdf5BlockValues that follows the first done values in C order.
func nextBlock(shape []int, done int) (start, count []int, values int) {
	start, count = make([]int, len(shape)), slices.Clone(shape)
	for d, stride := range array.Strides(shape) {
		start[d], count[d] = done/stride%shape[d], 1
		if stride <= hdf5BlockValues {
			count[d] = min(hdf5BlockValues/stride, shape[d]-start[d])
			return start, count, count[d] * stride
		}
	}
	panic("formats: the last stride is 1")
}

// attributes returns those of the packingAttributes that a dataset has.
func (h *libhdf5) attributes(dataset hid) map[string]attribute {
	found := map[string]attribute{}
	for _, name := range packingAttributes {
		if h.hasAttribute(dataset, name) > 0 {
			found[name] = h.attribute(dataset, name)
		}
	}
	return found
}

// attribute returns the zero value for one that cannot be read.
func (h *libhdf5) attribute(dataset hid, name string) attribute {
	id := h.openAttribute(dataset, name, 0)
	defer h.release(id)
	datatype, space := h.attributeType(id), h.attributeSpace(id)
	defer h.release(datatype)
	defer h.release(space)
	class, size, length := h.classOf(datatype), h.sizeOf(datatype), h.count(space)
	if length < 1 || length > maxEntries || size < 1 || size > maxEntries || class == hdf5Text && length > 1 {
		return attribute{}
	}
	if class != hdf5Text {
		numbers := make([]float64, length)
		if h.readAttribute(id, h.float64Type, unsafe.Pointer(&numbers[0])) < 0 {
			return attribute{}
		}
		return attribute{numbers: numbers, isFloat: class == hdf5Float}
	}
	var text *byte
	if h.isVariableText(datatype) > 0 {
		h.readAttribute(id, datatype, unsafe.Pointer(&text))
		defer h.free(text)
	} else {
		text = &make([]byte, size)[0]
		h.readAttribute(id, datatype, unsafe.Pointer(text))
	}
	return attribute{isTrue: text != nil && (*text == 't' || *text == 'T')}
}
