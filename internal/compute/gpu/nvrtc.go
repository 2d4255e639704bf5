package gpu

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// nvrtcVariable names the environment variable that holds the path of NVIDIA's run-time compiler.
const nvrtcVariable = "FNMFLOW_NVRTC"

type nvrtc struct {
	version     func(major, minor *int32) int32
	errorText   func(status int32) string
	create      func(program *handle, source, name string, headers int32, texts, names uintptr) int32
	destroy     func(program *handle) int32
	compile     func(program handle, count int32, options **byte) int32
	logSize     func(program handle, size *int) int32
	log         func(program handle, log *byte) int32
	machineSize func(program handle, size *int) int32
	machineCode func(program handle, code *byte) int32
}

var loadNVRTC = sync.OnceValues(func() (*nvrtc, error) {
	n := &nvrtc{}
	err := loadLibrary(nvrtcVariable, []string{"libnvrtc.so.12", "libnvrtc.so.13"}, map[string]any{
		"nvrtcVersion": &n.version, "nvrtcGetErrorString": &n.errorText,
		"nvrtcCreateProgram": &n.create, "nvrtcDestroyProgram": &n.destroy, "nvrtcCompileProgram": &n.compile,
		"nvrtcGetProgramLogSize": &n.logSize, "nvrtcGetProgramLog": &n.log,
		"nvrtcGetCUBINSize": &n.machineSize, "nvrtcGetCUBIN": &n.machineCode,
	})
	if err != nil {
		return nil, fmt.Errorf("CUDA needs NVIDIA's compiler NVRTC, and %w; "+
			"install the CUDA toolkit or conda's cuda-nvrtc, or set %s to its path", err, nvrtcVariable)
	}
	return n, nil
})

// compileAll returns the machine code of each launch's kernel. It uses all cores.
func (n *nvrtc) compileAll(launches []launch, architecture int) ([][]byte, error) {
	start, codes := prelude(CUDA), make([][]byte, len(launches))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, l := range launches {
		group.Go(func() (err error) {
			codes[i], err = n.cached(start+l.source, architecture)
			return err
		})
	}
	return codes, group.Wait()
}

// cached is build through the user's cache folder. A file there that does not end in its code's hash is replaced.
func (n *nvrtc) cached(source string, architecture int) ([]byte, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return n.build(source, architecture)
	}
	var major, minor int32
	n.version(&major, &minor)
	key := sha256.Sum256(fmt.Append(nil, major, minor, architecture, source))
	path := filepath.Join(folder, "fnmflow", "kernels", fmt.Sprintf("%x", key[:16]))
	stored, _ := os.ReadFile(path)
	if end := len(stored) - sha256.Size; end > 0 && sha256.Sum256(stored[:end]) == [sha256.Size]byte(stored[end:]) {
		return stored[:end], nil
	}
	code, err := n.build(source, architecture)
	if err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		hash := sha256.Sum256(code)
		_ = renameio.WriteFile(path, append(code, hash[:]...), 0o600) // without it, the next run only starts later
	}
	return code, err
}

// build returns machine code for an architecture, such as 90 for sm_90.
func (n *nvrtc) build(source string, architecture int) ([]byte, error) {
	var program handle
	if status := n.create(&program, source, "kernel.cu", 0, 0, 0); status != 0 {
		return nil, fmt.Errorf("NVRTC: %s", n.errorText(status))
	}
	defer n.destroy(&program)
	options := []*byte{toC(fmt.Sprint("--gpu-architecture=sm_", architecture)), toC("--disable-warnings")}
	var size int
	if status := n.compile(program, int32(len(options)), &options[0]); status != 0 {
		n.logSize(program, &size)
		log := make([]byte, size+1)
		n.log(program, &log[0])
		return nil, fmt.Errorf("NVRTC cannot compile for sm_%d: %s: %s", architecture, n.errorText(status), fromC(log))
	}
	n.machineSize(program, &size)
	code := make([]byte, size+1)
	if status := n.machineCode(program, &code[0]); status != 0 {
		return nil, fmt.Errorf("NVRTC: %s", n.errorText(status))
	}
	return code[:size], nil
}
