package gpu

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ebitengine/purego"
)

// loadLibrary binds functions, by name, from the library at the path in an environment variable, or else from the
// first of the files that the system, CUDA's usual folder or the active conda environment has.
func loadLibrary(variable string, files []string, functions map[string]any) error {
	paths := []string{os.Getenv(variable)}
	if paths[0] == "" {
		paths = nil
		for _, file := range files {
			paths = append(paths, file, filepath.Join("/usr/local/cuda/lib64", file))
			if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
				paths = append(paths, filepath.Join(prefix, "lib", file))
			}
		}
	}
	var reason error
	for _, path := range paths {
		library, err := purego.Dlopen(path, purego.RTLD_NOW)
		if err != nil {
			reason = cmp.Or(reason, err)
			continue
		}
		for name, function := range functions {
			symbol, err := purego.Dlsym(library, name)
			if err != nil {
				return fmt.Errorf("%s is too old, as it lacks %s", path, name)
			}
			purego.RegisterFunc(function, symbol)
		}
		return nil
	}
	return fmt.Errorf("it could not be loaded (%w)", reason)
}

// fromC returns the text in a buffer that C has filled.
func fromC(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(bytes.TrimSpace(text))
}

func toC(text string) *byte { return &append([]byte(text), 0)[0] }

// resources holds the calls that release what a driver has made.
type resources []func()

// keep takes an object into the resources if the status of making it is 0, and returns that status.
func (r *resources) keep(status int32, object *handle, release func(handle) int32) int32 {
	if status == 0 {
		made := *object
		*r = append(*r, func() { release(made) })
	}
	return status
}

func (r *resources) release() {
	for _, release := range slices.Backward(*r) {
		release()
	}
	*r = nil
}

// unknown returns one launch for each kernel that is not yet among the known ones.
func unknown(launches []launch, known map[string]handle) (distinct []launch) {
	for _, l := range launches {
		isSame := func(other launch) bool { return other.name == l.name }
		if known[l.name] == 0 && !slices.ContainsFunc(distinct, isSame) {
			distinct = append(distinct, l)
		}
	}
	return distinct
}
