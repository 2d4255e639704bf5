// Package memory knows how much memory the process may use, and keeps Go's heap within it.
package memory

import (
	"math"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// outsideHeap is the most of a stage's code and static data that becomes resident.
const outsideHeap = 16 << 20

// Available returns the bytes that this process may use: the least of nine tenths of the machine's memory, the
// limit of its control group and its Slurm allocation.
func Available() int {
	least := math.MaxInt
	// A source that is absent or unlimited gives 0.
	machine, _ := memlimit.FromSystem()
	group, _ := memlimit.FromCgroup()
	slurm := func(name string) uint64 {
		n, _ := strconv.ParseUint(os.Getenv("SLURM_"+name), 10, 32)
		return n
	}
	perNode, perCPU := slurm("MEM_PER_NODE")<<20, slurm("MEM_PER_CPU")<<20
	for _, limit := range []uint64{machine / 10 * 9, group, perNode, perCPU * slurm("CPUS_ON_NODE")} {
		if limit > 0 && limit < uint64(least) {
			least = int(limit)
		}
	}
	return least
}

// Process returns the memory of a process that holds so many bytes, with Go's runtime and the room that its collector
// needs in order not to run all the time.
func Process(live int) int {
	const runtimeAndGarbage = 14 << 20
	return outsideHeap + runtimeAndGarbage + live + live/16
}

// LimitHeap makes Go collect garbage soon enough for the whole process to stay within so many bytes.
func LimitHeap(memory int) { debug.SetMemoryLimit(int64(max(memory-outsideHeap, outsideHeap))) }
