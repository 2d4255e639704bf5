// Package compute is the engine under every model. A model records its arithmetic once, as a [Graph] of a few
// operations on labelled tensors; [Graph.Backward] adds the gradient; a [Device] compiles the graph into a [Program]
// that replays it without allocating.
//
// Nothing here touches a number. Tensors are handles, shapes are fixed when a graph is recorded, and values that change
// between runs (a batch, a learning rate) live in variables. So a device is free to choose its precision, to keep its
// memory elsewhere, and to replay a program as one launch. Package plain is the device to read first; cpu and gpu are
// the fast ones.
package compute

// A Device holds the values of variables and runs programs on them. It serves one goroutine at a time.
// Writes and runs take effect in order, but may return before they have.
type Device interface {
	// Write sets the variable t, which must be contiguous, to values. Variables start as zero.
	Write(t Tensor, values []float32)
	// Read copies the variable t, which must be contiguous, to values. It waits for all earlier work, and reports any
	// failure of that.
	Read(values []float32, t Tensor) error
	// Compile plans the graph's memory and work. The programs of one device share its variables.
	Compile(g *Graph) (Program, error)
	// Name describes the device for a log.
	Name() string
	// Close releases the device's threads and memory.
	Close()
}

// A Program is a compiled graph.
type Program interface {
	// Run carries out every operation of the graph.
	Run()
}
