package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// cudaVariable names the environment variable that holds the path of NVIDIA's driver library.
const cudaVariable = "FNMFLOW_CUDA"

// libcuda holds the functions of the driver API that are used. All are in CUDA 12.3.
type libcuda struct {
	start           func(flags uint32) int32
	errorText       func(status int32, text **byte) int32
	device          func(device *int32, ordinal int32) int32
	deviceName      func(name *byte, size, device int32) int32
	attribute       func(value *int32, attribute, device int32) int32
	retainContext   func(context *handle, device int32) int32
	setContext      func(context handle) int32
	newStream       func(stream *handle, flags uint32) int32
	await           func(stream handle) int32
	memoryInfo      func(free, total *int) int32
	allocate        func(memory *handle, bytes int) int32
	fill            func(memory handle, value uint32, count int, stream handle) int32
	upload          func(to handle, from *float32, bytes int, stream handle) int32
	download        func(to *float32, from handle, bytes int, stream handle) int32
	loadModule      func(module *handle, code *byte) int32
	function        func(function *handle, module handle, name string) int32
	newGraph        func(graph *handle, flags uint32) int32
	addKernel       func(node *handle, graph handle, after uintptr, count int, kernel *kernelNode) int32
	addEdges        func(graph handle, from, to *handle, data *edge, count int) int32
	instantiate     func(executable *handle, graph handle, flags uint64) int32
	launch          func(executable, stream handle) int32
	free            func(memory handle) int32
	unloadModule    func(module handle) int32
	destroyGraph    func(graph handle) int32
	destroyInstance func(executable handle) int32
	destroyStream   func(stream handle) int32
}

// kernelNode is CUDA_KERNEL_NODE_PARAMS_v2.
type kernelNode struct {
	function    handle
	grid, block [3]uint32
	_           uint32 // dynamic shared memory
	arguments   **uint64
	_           [3]uintptr
}

// edge is CUgraphEdgeData. A programmatic one lets a kernel be launched early, to wait at its BEGIN.
type edge struct {
	fromPort, _, kind uint8
	_                 [5]uint8
}

var programmaticEdge = edge{fromPort: 1, kind: 1}

var loadCUDA = sync.OnceValues(func() (*libcuda, error) {
	c := &libcuda{}
	err := loadLibrary(cudaVariable, []string{"libcuda.so.1"}, map[string]any{
		"cuInit":                      &c.start,
		"cuGetErrorString":            &c.errorText,
		"cuDeviceGet":                 &c.device,
		"cuDeviceGetName":             &c.deviceName,
		"cuDeviceGetAttribute":        &c.attribute,
		"cuDevicePrimaryCtxRetain":    &c.retainContext,
		"cuCtxSetCurrent":             &c.setContext,
		"cuStreamCreate":              &c.newStream,
		"cuStreamSynchronize":         &c.await,
		"cuStreamDestroy_v2":          &c.destroyStream,
		"cuMemGetInfo_v2":             &c.memoryInfo,
		"cuMemAlloc_v2":               &c.allocate,
		"cuMemFree_v2":                &c.free,
		"cuMemsetD32Async":            &c.fill,
		"cuMemcpyHtoDAsync_v2":        &c.upload,
		"cuMemcpyDtoHAsync_v2":        &c.download,
		"cuModuleLoadData":            &c.loadModule,
		"cuModuleGetFunction":         &c.function,
		"cuModuleUnload":              &c.unloadModule,
		"cuGraphCreate":               &c.newGraph,
		"cuGraphAddKernelNode_v2":     &c.addKernel,
		"cuGraphAddDependencies_v2":   &c.addEdges,
		"cuGraphInstantiateWithFlags": &c.instantiate,
		"cuGraphLaunch":               &c.launch,
		"cuGraphDestroy":              &c.destroyGraph,
		"cuGraphExecDestroy":          &c.destroyInstance,
	})
	if err != nil {
		return nil, fmt.Errorf("CUDA needs NVIDIA's driver, version 545 or later, and %w", err)
	}
	if err := c.check(c.start(0)); err != nil {
		return nil, fmt.Errorf("CUDA does not start: %w", err)
	}
	return c, nil
})

// check returns the error of the first status that is one.
func (c *libcuda) check(statuses ...int32) error {
	status := cmp.Or(statuses...)
	if status == 0 {
		return nil
	}
	var text *byte
	if c.errorText(status, &text) != 0 {
		return fmt.Errorf("CUDA error %d", status)
	}
	return errors.New(unix.BytePtrToString(text))
}

// A cudaDriver runs each program as one CUDA graph, on the first card that CUDA_VISIBLE_DEVICES leaves.
type cudaDriver struct {
	api             *libcuda
	compiler        *nvrtc
	name            string
	architecture    int
	context, stream handle
	functions       map[string]handle
	made            resources
}

func openCUDA() (_ driver, err error) {
	d := &cudaDriver{functions: map[string]handle{}}
	if d.api, err = loadCUDA(); err != nil {
		return nil, err
	}
	if d.compiler, err = loadNVRTC(); err != nil {
		return nil, err
	}
	const capabilityMajor, capabilityMinor, nonBlocking = 75, 76, 1
	var device, major, minor int32
	name, api := make([]byte, 256), d.api
	// The context is kept until the process ends, since making it again would take a large part of a second.
	err = api.check(api.device(&device, 0), api.deviceName(&name[0], int32(len(name)), device),
		api.attribute(&major, capabilityMajor, device), api.attribute(&minor, capabilityMinor, device),
		api.retainContext(&d.context, device))
	if err == nil {
		err = d.call(func() int32 {
			status := api.newStream(&d.stream, nonBlocking)
			return d.made.keep(status, &d.stream, api.destroyStream)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("CUDA cannot open the card: %w", err)
	}
	d.name, d.architecture = fromC(name), int(10*major+minor)
	return d, nil
}

// call runs calls of the API on a thread whose context is the driver's.
func (d *cudaDriver) call(calls func() (status int32)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := d.api.check(d.api.setContext(d.context)); err != nil {
		return err
	}
	return d.api.check(calls())
}

func (d *cudaDriver) describe() (string, target) {
	return d.name + " (CUDA)", target{sharedFloats: mostShared / floatBytes}
}

func (d *cudaDriver) room() (free, largest int, err error) {
	var total int
	err = d.call(func() int32 { return d.api.memoryInfo(&free, &total) })
	return free, total, err
}

func (d *cudaDriver) allocate(floats int) (memory handle, err error) {
	err = d.call(func() int32 {
		if status := d.made.keep(d.api.allocate(&memory, floats*floatBytes), &memory, d.api.free); status != 0 {
			return status
		}
		return d.api.fill(memory, 0, floats, d.stream)
	})
	return memory, err
}

func (p pointer) address() handle { return p.memory + handle(p.offset*floatBytes) }

// write returns once the driver has its own copy of the values.
func (d *cudaDriver) write(to pointer, values []float32) error {
	return d.call(func() int32 { return d.api.upload(to.address(), &values[0], len(values)*floatBytes, d.stream) })
}

func (d *cudaDriver) read(values []float32, from pointer) error {
	return d.call(func() int32 {
		status := d.api.download(&values[0], from.address(), len(values)*floatBytes, d.stream)
		return cmp.Or(status, d.api.await(d.stream))
	})
}

func (d *cudaDriver) load(launches []launch, pointers [][]pointer) (run func() error, err error) {
	if err := d.compile(unknown(launches, d.functions)); err != nil {
		return nil, err
	}
	var executable handle
	err = d.call(func() int32 {
		var graph handle
		if status := d.api.newGraph(&graph, 0); status != 0 {
			return status
		}
		defer d.api.destroyGraph(graph)
		nodes := make([]handle, len(launches))
		for i, l := range launches {
			if status := d.addNode(graph, nodes[:i+1], l, pointers[i]); status != 0 {
				return status
			}
		}
		return d.made.keep(d.api.instantiate(&executable, graph, 0), &executable, d.api.destroyInstance)
	})
	replay := func() int32 { return d.api.launch(executable, d.stream) }
	return func() error { return d.call(replay) }, err
}

// addNode adds a launch to the graph as the last of the nodes.
func (d *cudaDriver) addNode(graph handle, nodes []handle, l launch, pointers []pointer) int32 {
	var arguments []*uint64
	for _, p := range pointers {
		arguments = append(arguments, new(uint64(p.memory)), new(uint64(p.offset)))
	}
	node := &nodes[len(nodes)-1]
	status := d.api.addKernel(node, graph, 0, 0, &kernelNode{
		function: d.functions[l.name], arguments: unsafe.SliceData(arguments),
		grid: [3]uint32{uint32(l.blocks), 1, 1}, block: [3]uint32{uint32(l.threads), 1, 1},
	})
	var data edge
	if d.architecture >= 90 {
		data = programmaticEdge
	}
	for _, earlier := range l.after {
		status = cmp.Or(status, d.api.addEdges(graph, &nodes[earlier], node, &data, 1))
	}
	return status
}

// compile adds the launches' kernels to the functions.
func (d *cudaDriver) compile(launches []launch) error {
	codes, err := d.compiler.compileAll(launches, d.architecture)
	if err != nil {
		return err
	}
	return d.call(func() int32 {
		for i, l := range launches {
			var module, function handle
			status := d.made.keep(d.api.loadModule(&module, &codes[i][0]), &module, d.api.unloadModule)
			if status = cmp.Or(status, d.api.function(&function, module, l.name)); status != 0 {
				return status
			}
			d.functions[l.name] = function
		}
		return 0
	})
}

func (d *cudaDriver) close() {
	_ = d.call(func() int32 { // nothing is left to do about a failure
		d.api.await(d.stream)
		d.made.release()
		return 0
	})
}
