// Package gpu runs compute graphs on a graphics card, through CUDA or OpenCL, which it loads at run time.
//
// Compiling a graph fuses its operations into kernels (fuse.go), chooses how threads share each long sum (schedule.go,
// cost.go), prints the kernels from the templates in c/, and orders their launches (program.go). The kernels are in the
// C that both languages have, with all sizes as constants. No sum depends on timing, so results repeat to the bit.
package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"fnmflow/internal/compute"
)

// The drivers.
const (
	CUDA   = "cuda"
	OpenCL = "opencl"
)

const floatBytes = 4

// A driver is the way to a card. Its calls take effect in order, and offsets count floats.
type driver interface {
	describe() (name string, t target)
	// room returns the bytes that are free, and those of the largest allocation.
	room() (free, largest int, err error)
	// allocate returns memory for so many zeros.
	allocate(floats int) (handle, error)
	write(to pointer, values []float32) error
	read(values []float32, from pointer) error
	// load compiles the launches, and returns the function that queues them. They have a pointer for each argument.
	load(launches []launch, pointers [][]pointer) (run func() error, err error)
	// close releases all that the driver has made.
	close()
}

// A handle stands for an object of a driver.
type handle uintptr

type pointer struct {
	memory handle
	offset int
}

// A Device is a [compute.Device] on a card.
type Device struct {
	driver driver
	name   string
	target target
	memory map[*compute.Buffer]handle // of variables and constants
	err    error                      // the first failure, after which nothing more is done
	// planned holds the plans of the last call of Need until they are compiled, since planning is slow.
	planned map[graphVersion]blueprint
}

// A graphVersion tells a graph from what it was before more was recorded on it.
type graphVersion struct {
	graph  *compute.Graph
	sweeps int
}

func versionOf(g *compute.Graph) graphVersion { return graphVersion{g, len(g.Sweeps)} }

// Open returns the device of the driver CUDA or OpenCL, once it has computed a small graph correctly.
func Open(name string) (*Device, error) {
	d, err := open(name)
	if err != nil {
		return nil, err
	}
	if err := check(d); err != nil {
		d.Close()
		return nil, fmt.Errorf("%s fails its check against the processor: %w", d.name, err)
	}
	return d, nil
}

func open(name string) (d *Device, err error) {
	d = &Device{memory: map[*compute.Buffer]handle{}}
	if name == CUDA {
		d.driver, err = openCUDA()
	} else {
		d.driver, err = openOpenCL()
	}
	if err != nil {
		return nil, err
	}
	d.name, d.target = d.driver.describe()
	return d, nil
}

// Name implements [compute.Device].
func (d *Device) Name() string { return d.name }

// Close implements [compute.Device].
func (d *Device) Close() {
	if d.driver != nil {
		d.driver.close()
		d.driver, d.err = nil, errors.New("the device is closed")
	}
}

// try does the work unless an earlier one has failed, and returns the first failure.
func (d *Device) try(work func() error) error {
	if d.err == nil {
		if err := work(); err != nil {
			d.err = fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return d.err
}

// locate returns the memory of a variable or constant, and makes it if this is its first use.
func (d *Device) locate(b *compute.Buffer) (pointer, error) {
	if memory, ok := d.memory[b]; ok {
		return pointer{memory: memory}, nil
	}
	memory, err := d.driver.allocate(max(1, b.Shape.Len()))
	if err != nil {
		return pointer{}, err
	}
	d.memory[b] = memory
	if len(b.Values) > 0 {
		values := make([]float32, len(b.Values))
		for i, x := range b.Values {
			values[i] = float32(x)
		}
		err = d.driver.write(pointer{memory: memory}, values)
	}
	return pointer{memory: memory}, err
}

// transfer calls move with the place of the variable t, which must have n elements.
func (d *Device) transfer(t compute.Tensor, n int, move func(pointer) error) error {
	if t.Buffer.Lifetime != compute.Variable || !t.IsContiguous() || t.Len() != n {
		panic(fmt.Sprintf("gpu: %v is not a contiguous variable of %d values", t, n))
	}
	return d.try(func() error {
		at, err := d.locate(t.Buffer)
		if err != nil || n == 0 {
			return err
		}
		return move(pointer{at.memory, t.Offset})
	})
}

// Write implements [compute.Device].
func (d *Device) Write(t compute.Tensor, values []float32) {
	_ = d.transfer(t, len(values), func(at pointer) error { return d.driver.write(at, values) }) // Read reports it
}

// Read implements [compute.Device].
func (d *Device) Read(values []float32, t compute.Tensor) error {
	return d.transfer(t, len(values), func(at pointer) error { return d.driver.read(values, at) })
}

type program struct {
	device *Device
	run    func() error
}

func (p *program) Run() { _ = p.device.try(p.run) } // Read reports it

// Compile implements [compute.Device].
func (d *Device) Compile(g *compute.Graph) (compute.Program, error) {
	return d.load(d.takePlan(g))
}

// takePlan returns the plan that Need made of the graph, or else a new one.
func (d *Device) takePlan(g *compute.Graph) blueprint {
	b, ok := d.planned[versionOf(g)]
	if !ok {
		return d.target.blueprint(g)
	}
	delete(d.planned, versionOf(g))
	return b
}

func (d *Device) load(b blueprint) (compute.Program, error) {
	p := &program{device: d}
	return p, d.try(func() error {
		arena, err := d.driver.allocate(max(1, b.arena))
		pointers := make([][]pointer, len(b.launches))
		for i, l := range b.launches {
			for _, a := range l.arguments {
				at := pointer{memory: arena}
				if a.Lifetime == compute.Temporary {
					at.offset = b.places[a.Buffer].Offset
				} else if err == nil {
					at, err = d.locate(a.Buffer)
				}
				pointers[i] = append(pointers[i], at)
			}
		}
		if err == nil {
			p.run, err = d.driver.load(b.launches, pointers)
		}
		return err
	})
}

// Need returns the bytes that compiling the graphs would add, and those that the device has for them.
// It allocates nothing.
func (d *Device) Need(graphs ...*compute.Graph) (need, free int, err error) {
	const reserve = 128 << 20 // for the kernels' code, and for what the driver rounds up
	counted, largest := map[*compute.Buffer]bool{}, 0
	add := func(floats int) {
		need += floats * floatBytes
		largest = max(largest, floats*floatBytes)
	}
	d.planned = map[graphVersion]blueprint{}
	for _, g := range graphs {
		b := d.target.blueprint(g)
		d.planned[versionOf(g)] = b
		add(b.arena)
		for _, l := range b.launches {
			for _, a := range l.arguments {
				if _, made := d.memory[a.Buffer]; !made && !counted[a.Buffer] && a.Lifetime != compute.Temporary {
					counted[a.Buffer] = true
					add(a.Shape.Len())
				}
			}
		}
	}
	free, limit, err := d.driver.room()
	if largest > limit {
		return largest, limit, cmp.Or(d.err, err)
	}
	return need + reserve, free, cmp.Or(d.err, err)
}
