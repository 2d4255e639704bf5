package gpu

import (
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plan"
)

// The sizes of an H100, for which the prices below are estimated.
const (
	multiprocessors = 132
	residentThreads = 2048
	residentBlocks  = 32
	registerFile    = 64 << 10
	sharedFile      = 56 << 10 // floats
)

// An effort counts what a kernel does, in the units that have a price.
type effort [prices]float64

const (
	launching = iota
	// These are counted over all the blocks of one multiprocessor.
	startingBlocks
	multiplying
	loadingFragments
	copying
	finishing
	summing
	// These are counted along one warp, for each wave of blocks.
	waves
	waiting
	multiplyingInTurn
	copyingInTurn
	finishingInTurn
	summingInTurn
	reducing
	// These are counted over the whole device: the floats that blocks read, and those that the operands have.
	reading
	streaming
	prices
)

// microseconds holds the price of each unit.
var microseconds = effort{
	launching: 1.5, startingBlocks: 0.01,
	multiplying: 0.0025, loadingFragments: 0.0004, copying: 0.002, finishing: 0.002, summing: 0.002,
	waves: 0.7, waiting: 0.3, reducing: 0.2,
	multiplyingInTurn: 0.006, copyingInTurn: 0.01, finishingInTurn: 0.02, summingInTurn: 0.06,
	reading: 0.2e-6, streaming: 0.9e-6,
}

func (e effort) cost() (sum float64) {
	for i, count := range e {
		sum += count * microseconds[i]
	}
	return sum
}

// occupy returns the blocks of the busiest multiprocessor, and the number of waves in which it runs them.
func occupy(blocks, threads, registers, shared int) (own, waves float64) {
	byThreads := residentThreads / threads
	byRegisters := registerFile / (registers * threads)
	bySharedMemory := sharedFile / (shared + 256)
	resident := max(1, min(residentBlocks, byThreads, byRegisters, bySharedMemory))
	n := plan.CeilDiv(blocks, multiprocessors)
	return float64(n), max(1, float64(n)/float64(resident))
}

// elementWork returns the work of the statements on a run, in accesses of memory or their like.
func (k *kernel) elementWork(width int) (work float64) {
	for _, s := range k.statements {
		switch {
		case s.isContraction():
			work++
		case s.Kind == compute.Product:
			work += float64(s.sums.Len())
		default:
			work += 2 * float64(width)
		}
	}
	return work
}

// floats returns the sizes of the operands, with one that is both read and written counted twice.
func (k *kernel) floats() (sum float64) {
	seen := map[*compute.Buffer]bool{}
	for a := range k.accesses() {
		if !seen[a.buffer()] {
			sum += float64(a.tensor().Len())
			if a.position == compute.C && a.buffer() == a.Operands[compute.Dst].Buffer {
				sum += float64(a.tensor().Len())
			}
		}
		seen[a.buffer()] = true
	}
	return sum
}

func (d *tiled) effort() effort {
	blocks, threads := d.shape()
	warps, fragments := float64(threads/warp), float64(d.Down*d.Across)
	registers := min(255, 64+5*d.Down*d.Across+12*d.Down)
	own, rounds := occupy(blocks, threads, registers, d.Shared)
	var depth, copies, floats float64
	for _, sum := range d.Sums {
		depth += float64(sum.PartTerms / fragmentTerms)
		for _, p := range []panel{sum.Left, sum.Right} {
			copies += float64((sum.End - sum.First) * plan.CeilDiv(p.Lines*p.Length, p.Run*threads))
			floats += float64((sum.End - sum.First) * p.Lines * p.Length)
		}
	}
	finishes := fragments * vector / float64(d.Width) * d.elementWork(d.Width)
	return effort{
		launching:         1,
		startingBlocks:    own,
		multiplying:       own * warps * depth * fragments,
		loadingFragments:  own * warps * depth * float64(4*d.Down+2*d.Across),
		copying:           own * warps * copies,
		finishing:         own * warps * finishes,
		waves:             rounds,
		waiting:           rounds * float64(d.Steps) / float64(d.Stages),
		multiplyingInTurn: rounds * depth * fragments,
		copyingInTurn:     rounds * copies,
		finishingInTurn:   rounds * finishes,
		reading:           float64(blocks) * floats,
		streaming:         d.floats(),
	}
}

func (s *strip) effort() (e effort) {
	const sector = 8 // floats that memory delivers together
	blocks, threads := s.shape()
	own, rounds := occupy(blocks, threads, 48, 0)
	warps := float64(threads / warp)
	for _, sum := range s.contractions() {
		turns := float64(plan.CeilDiv(sum.sums.Len(), s.Parts*s.Lanes))
		e[summingInTurn] += rounds * turns
		for _, position := range []int{compute.A, compute.B} {
			// A warp's load costs as much as the sectors that it touches.
			at := s.factorAddress(access{&sum, position}, s.all)
			lanes := max(1, warp*s.Lanes/threads)
			if s.LanesAdjacent {
				lanes = min(warp, s.Lanes)
			}
			touched := func(name string, n int) float64 {
				return max(1, float64(n*min(sector, at.innermost(name).stride))/sector)
			}
			sectors := touched(sumIndex, lanes) * touched(s.all.name, warp/lanes*s.Width)
			e[summing] += own * warps * turns * (1 + sectors/4)
		}
	}
	e[launching], e[startingBlocks], e[waves] = 1, own, rounds
	e[finishing] = own * warps * s.elementWork(s.Width)
	e[streaming] = s.floats()
	if s.Lanes > 1 {
		e[reducing] = rounds * float64(min(s.Lanes, 16)+s.Lanes/16) / 16 * float64(1+s.Width) / 2
	}
	return e
}
