package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A phase is a set of tasks that do not depend on each other. Each thread has its own queue, so that it meets the same
// samples in every phase, and turns to the others' when that is empty.
type phase struct {
	queues  []queue
	tasks   int
	pending atomic.Int64
}

type queue struct {
	tasks []*lane
	taken atomic.Int64
	_     [cacheLine]byte
}

// work runs tasks until none is left to take.
func (p *phase) work(thread int) {
	for i := range p.queues {
		q := &p.queues[(thread+i)%len(p.queues)]
		for q.taken.Load() < int64(len(q.tasks)) {
			if next := q.taken.Add(1); next <= int64(len(q.tasks)) {
				q.tasks[next-1].run(thread)
				p.pending.Add(-1)
			}
		}
	}
}

// A pool runs phases on the calling goroutine, as thread 0, and on helpers. Phases last microseconds, less than it
// takes to wake a thread, so idle helpers spin for a while before they sleep. Nothing waits for an idle helper.
type pool struct {
	threads  int
	current  atomic.Pointer[phase]
	started  atomic.Int64 // phases so far
	sleeping atomic.Int64
	wake     chan struct{}
}

const spinTime, spinsPerYield = 300 * time.Microsecond, 4096

func newPool(threads int) *pool {
	p := &pool{threads: threads, wake: make(chan struct{}, threads)}
	for thread := 1; thread < threads; thread++ {
		go p.help(thread)
	}
	return p
}

func (p *pool) close() { close(p.wake) }

func (p *pool) run(ph *phase) {
	// A late helper may still hold this phase from the last run, so the count must be set before the queues reopen.
	ph.pending.Store(int64(ph.tasks))
	for i := range ph.queues {
		ph.queues[i].taken.Store(0)
	}
	if ph.tasks > 1 && p.threads > 1 {
		p.current.Store(ph)
		p.started.Add(1)
		for range p.sleeping.Swap(0) {
			p.wake <- struct{}{}
		}
	}
	ph.work(0)
	for spins := 1; ph.pending.Load() > 0; spins++ {
		if spins%(16*spinsPerYield) == 0 {
			runtime.Gosched()
		}
	}
}

func (p *pool) help(thread int) {
	for {
		p.sleeping.Add(1)
		if _, open := <-p.wake; !open {
			return
		}
		for busy := true; busy; {
			seen := p.started.Load()
			p.current.Load().work(thread)
			busy = p.awaitPhase(seen)
		}
	}
}

// awaitPhase reports whether another phase starts within spinTime.
func (p *pool) awaitPhase(seen int64) bool {
	var since time.Time
	for spins := 1; p.started.Load() == seen; spins++ {
		if spins == spinsPerYield {
			since = time.Now()
		} else if spins%spinsPerYield == 0 && time.Since(since) > spinTime {
			return false
		}
	}
	return true
}
