package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/ebitengine/purego"
)

// libraryVariable names the environment variable that holds the path of libhdf5.
const libraryVariable = "FNMFLOW_HDF5"

// A hid is libhdf5's handle of an object. It is negative after a failure.
type hid = int64

// libhdf5 holds the functions used, which have had these signatures since version 1.10.
type libhdf5 struct {
	start          func() int32
	setErrorHook   func(stack hid, hook, data uintptr) int32
	release        func(object hid) int32
	kindOf         func(object hid) int32
	openFile       func(path string, flags uint32, access hid) hid
	openObject     func(parent hid, name string, access hid) hid
	memberName     func(file hid, group string, index, order int32, n uint64, name *byte, size uint64, list hid) int64
	openDataset    func(parent hid, name string, access hid) hid
	newList        func(class hid) hid
	setCache       func(list hid, slots, bytes uint64, eviction float64) int32
	hasAttribute   func(object hid, name string) int32
	openAttribute  func(object hid, name string, access hid) hid
	attributeType  func(attribute hid) hid
	attributeSpace func(attribute hid) hid
	readAttribute  func(attribute, datatype hid, dst unsafe.Pointer) int32
	count          func(space hid) int64
	isVariableText func(datatype hid) int32
	free           func(memory *byte) int32
	typeOf         func(dataset hid) hid
	classOf        func(datatype hid) int32
	sizeOf         func(datatype hid) uint64
	spaceOf        func(dataset hid) hid
	dimensions     func(space hid, lengths, limits *int) int32
	newSpace       func(rank int32, lengths, limits *int) hid
	selectBlock    func(space hid, operation int32, start, stride, count, block *int) int32
	read           func(dataset, datatype, memory, selection, transfer hid, dst *float64) int32

	float64Type, datasetAccessClass hid
}

// libraryNames returns where libhdf5 may be: Debian's names, other Linux systems', Homebrew's and conda's.
func libraryNames() []string {
	if path := os.Getenv(libraryVariable); path != "" {
		return []string{path}
	}
	var names []string
	for _, version := range []string{"", ".320", ".310", ".200", ".103"} {
		names = append(names, "libhdf5_serial.so"+version, "libhdf5.so"+version)
	}
	names = append(names, "/opt/homebrew/lib/libhdf5.dylib", "/usr/local/lib/libhdf5.dylib")
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		names = append(names, filepath.Join(prefix, "lib", "libhdf5.so"), filepath.Join(prefix, "lib", "libhdf5.dylib"))
	}
	return names
}

func loadHDF5() (*libhdf5, error) {
	for _, name := range libraryNames() {
		if handle, err := purego.Dlopen(name, purego.RTLD_NOW); err == nil {
			return bindHDF5(handle)
		}
	}
	return nil, fmt.Errorf("is HDF5, and libhdf5 could not be loaded; install it (apt install libhdf5-dev, "+
		"brew install hdf5 or conda install hdf5), or set %s to its path", libraryVariable)
}

func bindHDF5(handle uintptr) (*libhdf5, error) {
	h := &libhdf5{}
	var missing error
	address := func(name string) uintptr {
		symbol, err := purego.Dlsym(handle, name)
		if err != nil {
			missing = fmt.Errorf("is HDF5, which needs libhdf5 1.10 or later: %w", err)
		}
		return symbol
	}
	for name, function := range map[string]any{
		"H5open": &h.start, "H5Eset_auto2": &h.setErrorHook, "H5free_memory": &h.free,
		"H5Idec_ref": &h.release, "H5Iget_type": &h.kindOf,
		"H5Fopen": &h.openFile, "H5Oopen": &h.openObject, "H5Lget_name_by_idx": &h.memberName,
		"H5Pcreate": &h.newList, "H5Pset_chunk_cache": &h.setCache,
		"H5Dopen2": &h.openDataset, "H5Dget_type": &h.typeOf, "H5Dget_space": &h.spaceOf, "H5Dread": &h.read,
		"H5Tget_class": &h.classOf, "H5Tget_size": &h.sizeOf, "H5Tis_variable_str": &h.isVariableText,
		"H5Screate_simple": &h.newSpace, "H5Sselect_hyperslab": &h.selectBlock,
		"H5Sget_simple_extent_dims": &h.dimensions, "H5Sget_simple_extent_npoints": &h.count,
		"H5Aexists": &h.hasAttribute, "H5Aopen": &h.openAttribute, "H5Aread": &h.readAttribute,
		"H5Aget_type": &h.attributeType, "H5Aget_space": &h.attributeSpace,
	} {
		if symbol := address(name); symbol != 0 {
			purego.RegisterFunc(function, symbol)
		}
	}
	if missing != nil {
		return nil, missing
	}
	h.start()
	h.setErrorHook(0, 0, 0) // or it prints its own stack of errors
	for name, constant := range map[string]*hid{
		"H5T_NATIVE_DOUBLE_g": &h.float64Type, "H5P_CLS_DATASET_ACCESS_ID_g": &h.datasetAccessClass,
	} {
		if symbol := address(name); symbol != 0 {
			*constant = **(**hid)(unsafe.Pointer(&symbol))
		}
	}
	return h, missing
}
