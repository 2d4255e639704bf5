package fnm

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// outsideHeap is the most of a stage's code and static data that becomes resident.
const outsideHeap = 16 << 20

// AvailableMemory returns the bytes that this process may use: the least of nine tenths of the machine's memory, the limit
// of its control group and its Slurm allocation.
func AvailableMemory() int {
	least := math.MaxInt
	// A source that is absent or unlimited gives 0.
	machine, _ := memlimit.FromSystem()
	group, _ := memlimit.FromCgroup()
	slurm := func(name string) uint64 {
		n, _ := strconv.ParseUint(os.Getenv("SLURM_"+name), 10, 32)
		return n
	}
	for _, limit := range []uint64{machine / 10 * 9, group, slurm("MEM_PER_NODE") << 20, slurm("MEM_PER_CPU") * slurm("CPUS_ON_NODE") << 20} {
		if limit > 0 && limit < uint64(least) {
			least = int(limit)
		}
	}
	return least
}

// LimitHeap makes Go collect garbage soon enough for the whole process to stay within so many bytes.
func LimitHeap(memory int) { debug.SetMemoryLimit(int64(max(memory-outsideHeap, outsideHeap))) }

// A size is a number of bytes. It prints as --memory takes it, rounded up.
type size int

func (s size) String() string {
	if s > 10<<30 {
		return fmt.Sprintf("%.0fG", math.Ceil(float64(s)/(1<<30)))
	}
	return fmt.Sprintf("%.0fM", math.Ceil(float64(s)/(1<<20)))
}
