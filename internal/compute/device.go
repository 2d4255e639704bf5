// Package compute is the engine under every model. A model records its arithmetic once, as a [Graph] of a few
// operations on labelled tensors; [Graph.Backward] adds the gradient; a [Device] compiles the graph into a [Program]
// that replays it without allocating.
//
// Nothing here touches a number. Tensors are handles, shapes are fixed when a graph is recorded, and values that change
// between runs (a batch, a learning rate) live in variables. So a device is free to choose its precision, to keep its
// memory elsewhere, and to replay a program as one launch. Package cpu is the device for processors.
package compute

// A Device holds the values of variables and runs programs on them. It serves one goroutine at a time.
type Device interface {
	// Write sets the variable t, which must be contiguous, to values. Variables start as zero.
	Write(t Tensor, values []float32)
	// Read copies the variable t, which must be contiguous, to values.
	Read(values []float32, t Tensor)
	// Compile plans the graph's memory and work. The programs of one device share its variables.
	Compile(g *Graph) Program
	// Close releases the device's threads.
	Close()
}

// A Program is a compiled graph.
type Program interface {
	// Run carries out every operation of the graph.
	Run()
}
