package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// openCLVariable names the environment variable that holds the path of the OpenCL library.
const openCLVariable = "FNMFLOW_OPENCL"

// libOpenCL holds the functions of OpenCL 1.2 that are used. Those that queue work end in three arguments for events.
type libOpenCL struct {
	platforms   func(room uint32, platforms *handle, count *uint32) int32
	devices     func(platform handle, kinds uint64, room uint32, devices *handle, count *uint32) int32
	deviceInfo  func(device handle, what uint32, size int, value unsafe.Pointer, used uintptr) int32
	newContext  func(properties uintptr, count uint32, devices *handle, notify, data uintptr, status *int32) handle
	newQueue    func(context, device handle, properties uint64, status *int32) handle
	newBuffer   func(context handle, flags uint64, bytes int, host uintptr, status *int32) handle
	newProgram  func(context handle, count uint32, sources **byte, lengths uintptr, status *int32) handle
	build       func(program handle, count uint32, devices *handle, options string, notify, data uintptr) int32
	buildInfo   func(program, device handle, what uint32, size int, value *byte, used *int) int32
	newKernel   func(program handle, name string, status *int32) handle
	setArgument func(kernel handle, index uint32, size int, value *uint64) int32
	fill        func(queue, buffer handle, pattern *float32, size, offset, bytes int, _, _, _ uintptr) int32
	write       func(queue, buffer handle, blocking uint32, offset, bytes int, from *float32, _, _, _ uintptr) int32
	read        func(queue, buffer handle, blocking uint32, offset, bytes int, to *float32, _, _, _ uintptr) int32
	enqueue     func(queue, kernel handle, dimensions uint32, offset uintptr, global, local *int, _, _, _ uintptr) int32

	flush, finish                                                              func(queue handle) int32
	releaseContext, releaseQueue, releaseBuffer, releaseProgram, releaseKernel func(handle) int32
}

// Constants of OpenCL.
const (
	clGPU, clAllDevices, clReadWrite = 4, 0xffffffff, 1

	clDeviceType, clComputeUnits, clLargestAllocation = 0x1000, 0x1002, 0x1010
	clGlobalMemory, clLocalMemory, clDeviceName       = 0x101f, 0x1023, 0x102b
	clBuildLog                                        = 0x1183
)

var loadOpenCL = sync.OnceValues(func() (*libOpenCL, error) {
	c := &libOpenCL{}
	files := []string{"libOpenCL.so.1", "/System/Library/Frameworks/OpenCL.framework/OpenCL"}
	err := loadLibrary(openCLVariable, files, map[string]any{
		"clGetPlatformIDs":          &c.platforms,
		"clGetDeviceIDs":            &c.devices,
		"clGetDeviceInfo":           &c.deviceInfo,
		"clCreateContext":           &c.newContext,
		"clCreateCommandQueue":      &c.newQueue,
		"clCreateBuffer":            &c.newBuffer,
		"clCreateProgramWithSource": &c.newProgram,
		"clBuildProgram":            &c.build,
		"clGetProgramBuildInfo":     &c.buildInfo,
		"clCreateKernel":            &c.newKernel,
		"clSetKernelArg":            &c.setArgument,
		"clEnqueueNDRangeKernel":    &c.enqueue,
		"clEnqueueFillBuffer":       &c.fill,
		"clEnqueueWriteBuffer":      &c.write,
		"clEnqueueReadBuffer":       &c.read,
		"clFlush":                   &c.flush,
		"clFinish":                  &c.finish,
		"clReleaseContext":          &c.releaseContext,
		"clReleaseCommandQueue":     &c.releaseQueue,
		"clReleaseMemObject":        &c.releaseBuffer,
		"clReleaseProgram":          &c.releaseProgram,
		"clReleaseKernel":           &c.releaseKernel,
	})
	if err != nil {
		return nil, fmt.Errorf("OpenCL needs a driver, and %w; install your card's OpenCL driver, "+
			"or set %s to its path",
			err, openCLVariable)
	}
	return c, nil
})

// openCLError returns the error of the first status that is one.
func openCLError(statuses ...int32) error {
	const allocationFailure, outOfResources, outOfHostMemory, invalidBufferSize = -4, -5, -6, -61
	switch status := cmp.Or(statuses...); status {
	case 0:
		return nil
	case allocationFailure, outOfResources, outOfHostMemory, invalidBufferSize:
		return fmt.Errorf("out of memory (OpenCL error %d)", status)
	default:
		return fmt.Errorf("OpenCL error %d", status)
	}
}

// number returns a property of a device.
func (c *libOpenCL) number(device handle, what uint32) int {
	value := new(0) // a shorter one fills the low bytes
	c.deviceInfo(device, what, 8, unsafe.Pointer(value), 0)
	return *value
}

// bestDevice returns the graphics card with the most compute units or, if there is none, such a device of any kind.
func (c *libOpenCL) bestDevice() (handle, error) {
	const most = 64
	platforms, count := make([]handle, most), new(uint32)
	c.platforms(most, &platforms[0], count)
	var all []handle
	for _, platform := range platforms[:min(most, *count)] {
		if devices := make([]handle, most); c.devices(platform, clAllDevices, most, &devices[0], count) == 0 {
			all = append(all, devices[:min(most, *count)]...)
		}
	}
	if len(all) == 0 {
		return 0, errors.New("OpenCL has no device; install your card's OpenCL driver")
	}
	rank := func(device handle) []int {
		return []int{c.number(device, clDeviceType) & clGPU, c.number(device, clComputeUnits)}
	}
	return slices.MaxFunc(all, func(a, b handle) int { return slices.Compare(rank(a), rank(b)) }), nil
}

// An openCLDriver queues a program's kernels one after another.
type openCLDriver struct {
	api                    *libOpenCL
	device, context, queue handle
	programs               map[string]handle // that hold each kernel
	made                   resources
	allocated              int // bytes
	// pending holds the values of the writes that may still be queued, pendingFloats in all.
	pending       [][]float32
	pendingFloats int
}

func openOpenCL() (_ driver, err error) {
	d := &openCLDriver{programs: map[string]handle{}}
	if d.api, err = loadOpenCL(); err != nil {
		return nil, err
	}
	if d.device, err = d.api.bestDevice(); err != nil {
		return nil, err
	}
	d.context, err = d.create(d.api.releaseContext, func(status *int32) handle {
		return d.api.newContext(0, 1, &d.device, 0, 0, status)
	})
	if err == nil {
		d.queue, err = d.create(d.api.releaseQueue, func(status *int32) handle {
			return d.api.newQueue(d.context, d.device, 0, status)
		})
	}
	if err != nil {
		d.made.release()
		return nil, fmt.Errorf("OpenCL cannot open its device: %w", err)
	}
	return d, nil
}

// create returns a new object, which is released with the driver.
func (d *openCLDriver) create(release func(handle) int32, call func(status *int32) handle) (handle, error) {
	var status int32
	object := call(&status)
	return object, openCLError(d.made.keep(status, &object, release))
}

func (d *openCLDriver) describe() (string, target) {
	name := make([]byte, 1024)
	d.api.deviceInfo(d.device, clDeviceName, len(name), unsafe.Pointer(&name[0]), 0)
	const driversOwn = 1 << 10 // some keep a kernel's arguments there
	shared := min(mostShared, d.api.number(d.device, clLocalMemory)-driversOwn)
	return fromC(name) + " (OpenCL)", target{sharedFloats: shared / floatBytes}
}

// room cannot know what other programs have taken.
func (d *openCLDriver) room() (free, largest int, err error) {
	return d.api.number(d.device, clGlobalMemory) - d.allocated, d.api.number(d.device, clLargestAllocation), nil
}

func (d *openCLDriver) allocate(floats int) (handle, error) {
	bytes := floats * floatBytes
	buffer, err := d.create(d.api.releaseBuffer, func(status *int32) handle {
		return d.api.newBuffer(d.context, clReadWrite, bytes, 0, status)
	})
	if err != nil {
		return 0, err
	}
	d.allocated += bytes
	return buffer, openCLError(d.api.fill(d.queue, buffer, new(float32), floatBytes, 0, bytes, 0, 0, 0))
}

// write queues a copy of the values, or waits if the copies would take much memory.
func (d *openCLDriver) write(to pointer, values []float32) error {
	const mostPending = 1 << 20
	blocking := uint32(1)
	if d.pendingFloats += len(values); d.pendingFloats <= mostPending {
		blocking, values = 0, slices.Clone(values)
		d.pending = append(d.pending, values)
	}
	offset, bytes := to.offset*floatBytes, len(values)*floatBytes
	status := d.api.write(d.queue, to.memory, blocking, offset, bytes, &values[0], 0, 0, 0)
	if blocking == 1 {
		return openCLError(status, d.finish())
	}
	return openCLError(status)
}

func (d *openCLDriver) read(values []float32, from pointer) error {
	const blocking = 1
	offset, bytes := from.offset*floatBytes, len(values)*floatBytes
	return openCLError(d.api.read(d.queue, from.memory, blocking, offset, bytes, &values[0], 0, 0, 0), d.finish())
}

func (d *openCLDriver) finish() int32 {
	status := d.api.finish(d.queue)
	d.pending, d.pendingFloats = nil, 0
	return status
}

func (d *openCLDriver) load(launches []launch, pointers [][]pointer) (run func() error, err error) {
	if err := d.compile(unknown(launches, d.programs)); err != nil {
		return nil, err
	}
	kernels, sizes := make([]handle, len(launches)), make([][2]int, len(launches))
	for i, l := range launches {
		sizes[i] = [2]int{l.blocks * l.threads, l.threads}
		kernels[i], err = d.create(d.api.releaseKernel, func(status *int32) handle {
			return d.api.newKernel(d.programs[l.name], l.name, status)
		})
		for j, p := range pointers[i] {
			err = cmp.Or(err, openCLError(
				d.api.setArgument(kernels[i], uint32(2*j), 8, new(uint64(p.memory))),
				d.api.setArgument(kernels[i], uint32(2*j+1), 8, new(uint64(p.offset)))))
		}
		if err != nil {
			return nil, err
		}
	}
	return func() error {
		for i, kernel := range kernels {
			if status := d.api.enqueue(d.queue, kernel, 1, 0, &sizes[i][0], &sizes[i][1], 0, 0, 0); status != 0 {
				return openCLError(status)
			}
		}
		return openCLError(d.api.flush(d.queue))
	}, nil
}

// compile builds the launches' kernels as one program.
func (d *openCLDriver) compile(launches []launch) error {
	if len(launches) == 0 {
		return nil
	}
	texts := []string{prelude(OpenCL)}
	for _, l := range launches {
		texts = append(texts, l.source)
	}
	source, options := toC(strings.Join(texts, "\n")), "-w"
	if d.api.number(d.device, clDeviceType)&clGPU == 0 {
		options += " -DON_PROCESSOR"
	}
	program, err := d.create(d.api.releaseProgram, func(status *int32) handle {
		return d.api.newProgram(d.context, 1, &source, 0, status)
	})
	if err != nil {
		return err
	}
	if err := openCLError(d.api.build(program, 1, &d.device, options, 0, 0)); err != nil {
		var size int
		d.api.buildInfo(program, d.device, clBuildLog, 0, nil, &size)
		log := make([]byte, size+1)
		d.api.buildInfo(program, d.device, clBuildLog, size, &log[0], nil)
		return fmt.Errorf("the kernels do not compile: %w: %s", err, fromC(log))
	}
	for _, l := range launches {
		d.programs[l.name] = program
	}
	return nil
}

func (d *openCLDriver) close() {
	d.finish()
	d.made.release()
}
