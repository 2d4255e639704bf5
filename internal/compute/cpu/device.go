// Package cpu runs compute graphs on the processor's vector units and cores.
//
// Compiling a graph splits each sweep into blocks that fit the cache (partition.go), rewrites its operations until the
// kernels can run them (rewrite.go), gives every temporary an address (memory.go) and lists the kernel calls of a block
// (lower.go). None of this depends on the number of threads, so neither do the results.
package cpu

import (
	"fmt"
	"runtime"
	"unsafe"
	"weak"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/kernel"
	"fnmflow/internal/compute/plan"
)

// A Device is a [compute.Device] that computes in precision T.
type Device[T kernel.Float] struct {
	kernels   kernel.Set
	pool      *pool
	variables map[*compute.Buffer][]T
	frozen    map[frozenCopy][]T
	// Programs take turns, so they share the arena for their temporaries. It goes when the last of them does.
	arena     weak.Pointer[T]
	arenaSize int
	allocated int // slices so far
}

// New returns the single-precision device with the selected kernels. Threads 0 means one for each core.
func New(threads int) (*Device[float32], error) {
	kernels, err := kernel.Select()
	if err != nil {
		return nil, err
	}
	return NewWith[float32](kernels, threads), nil
}

// NewWith returns a device that runs the given kernels, whose precision must be T.
func NewWith[T kernel.Float](kernels kernel.Set, threads int) *Device[T] {
	if kernels.Bytes != int(unsafe.Sizeof(T(0))) {
		panic(fmt.Sprintf("cpu: kernels for %d-byte elements on a %T device", kernels.Bytes, T(0)))
	}
	if cores := runtime.GOMAXPROCS(0); threads <= 0 || threads > cores {
		threads = cores
	}
	return &Device[T]{
		kernels:   kernels,
		pool:      newPool(threads),
		variables: map[*compute.Buffer][]T{},
		frozen:    map[frozenCopy][]T{},
	}
}

// Name implements [compute.Device]: it is that of the kernels in use.
func (d *Device[T]) Name() string { return d.kernels.Name }

// Close stops the device's threads.
func (d *Device[T]) Close() { d.pool.close() }

// Values returns the memory of a contiguous variable, for code that runs on this device alone.
func (d *Device[T]) Values(t compute.Tensor) []T {
	if t.Buffer.Lifetime != compute.Variable || !t.IsContiguous() {
		panic(fmt.Sprintf("cpu: %v is not a contiguous variable", t))
	}
	return d.variable(t.Buffer)[t.Offset:][:t.Len()]
}

// Write implements [compute.Device].
func (d *Device[T]) Write(t compute.Tensor, values []float32) { convert(d.Values(t), values) }

// Read implements [compute.Device].
func (d *Device[T]) Read(values []float32, t compute.Tensor) error {
	convert(values, d.Values(t))
	return nil
}

func convert[To, From kernel.Float](dst []To, source []From) {
	if len(dst) != len(source) {
		panic(fmt.Sprintf("cpu: copy of %d values to %d", len(source), len(dst)))
	}
	if same, ok := any(&source).(*[]To); ok {
		copy(dst, *same)
		return
	}
	for i, x := range source {
		dst[i] = To(x)
	}
}

func (d *Device[T]) variable(b *compute.Buffer) []T {
	if d.variables[b] == nil {
		d.variables[b] = d.allocate(b.Shape.Len())
	}
	return d.variables[b]
}

// arenaOf returns the start of an arena of at least n elements.
func (d *Device[T]) arenaOf(n int) *T {
	start := d.arena.Value()
	if start == nil || n > d.arenaSize {
		start = unsafe.SliceData(d.allocate(n + 1))
		d.arena, d.arenaSize = weak.Make(start), n
	}
	return start
}

const cacheLine, hugePage = 64, 2 << 20

// allocate returns n zeros that start on a cache line. Large slices start on different lines of a page, or the arrays
// of a pointwise operation would compete for the same cache sets.
func (d *Device[T]) allocate(n int) []T {
	size := d.kernels.Bytes
	align, shift := cacheLine, 0
	if n*size >= hugePage/2 {
		d.allocated++
		align, shift = hugePage, d.allocated*9%64*cacheLine
	}
	length := plan.RoundUp(n*size+shift+1, align)
	memory := make([]byte, length+align)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(align):][:length]
	if align == hugePage {
		adviseHugePages(memory)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[shift])), n)
}
