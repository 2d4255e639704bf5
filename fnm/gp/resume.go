package gp

import (
	"encoding/gob"
	"io"
	"sync"

	"fnmflow/artifacts"
)

// A result is what a fit has found for one group so far. Its Family is empty until the group is tuned.
type result struct {
	Kernel
	Form  int // index among the group's forms
	Folds []float64
	// Variances are those given the training rows.
	Variances []float64
	// Means and Weights are those given all rows, and given the training rows. They are nil until the group is solved.
	Means, Weights [2][]float64
}

// A ledger holds the results of a fit, and keeps them in a checkpoint. Each goroutine may use its own group's.
type ledger struct {
	results    []result
	checkpoint *artifacts.Checkpoint
	mutex      sync.Mutex
	unsaved    bool
}

func openLedger(c *artifacts.Checkpoint, groups int) (l *ledger, resumed bool, err error) {
	l = &ledger{results: make([]result, groups), checkpoint: c}
	resumed, err = c.Load(func(r io.Reader) error {
		decoder := gob.NewDecoder(r)
		for i := range l.results {
			if err := decoder.Decode(&l.results[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return l, resumed, err
}

func (l *ledger) record(group int, r result) error {
	l.mutex.Lock()
	l.results[group], l.unsaved = r, true
	due := l.checkpoint.Due()
	l.mutex.Unlock()
	if !due {
		return nil
	}
	return l.save()
}

func (l *ledger) save() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.unsaved {
		return nil
	}
	err := l.checkpoint.Save(func(w io.Writer) error {
		encoder := gob.NewEncoder(w)
		for _, r := range l.results {
			if err := encoder.Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
	l.unsaved = err != nil
	return err
}
