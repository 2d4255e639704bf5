//go:build linux || darwin

package kernel

import (
	"os"
	"syscall"
	"testing"
	"unsafe"

	"fnmflow/internal/compute"
)

// guardedEnd returns the address at which a page of zeros ends and a page that faults begins.
func guardedEnd(t *testing.T) unsafe.Pointer {
	page := os.Getpagesize()
	const readWrite = syscall.PROT_READ | syscall.PROT_WRITE
	memory, err := syscall.Mmap(-1, 0, 2*page, readWrite, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[page:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Pointer(&memory[page])
}

// A stray read changes no result, so only a fault can reveal it.
func TestKernelsTouchNothingPastARow(t *testing.T) {
	end := guardedEnd(t)
	for _, set := range Available() {
		// run calls f with every row of every operand just before the end. B has lengthOfB elements.
		run := func(f Func, args Args, lengthOfB int) {
			var bases Bases
			for p := range bases {
				bases[p] = unsafe.Add(end, -set.Bytes*args.Columns)
			}
			bases[compute.B] = unsafe.Add(end, -set.Bytes*lengthOfB)
			args.Addend = compute.C
			f(&args, &bases)
		}
		products := func(tiles []Func, columns int) {
			for r, f := range tiles {
				for groups := range 2 {
					run(f, Args{Columns: columns, Rows: r + 1, Tiles: 1, Terms: 1, Groups: groups}, columns)
				}
			}
		}
		for columns := 1; columns <= len(set.Tiles)*set.Lanes; columns++ {
			if set.Ragged == nil || columns%set.Lanes == 0 {
				products(set.Tiles[(columns-1)/set.Lanes], columns)
			} else if columns < set.Lanes {
				products(set.Ragged, columns)
			}
		}
		for columns := 1; columns <= 70; columns++ {
			args := Args{Columns: columns}
			args.Row[compute.C] = set.Bytes
			for _, f := range []Func{set.Multiply, set.GELU, set.GELUBackward} {
				run(f, args, columns)
			}
			run(set.Adam, args, compute.AdamScalars)
		}
	}
}
