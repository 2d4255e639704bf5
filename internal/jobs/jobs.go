// Package jobs shares numbered jobs among workers that each have a state of their own, such as a copy of a model.
package jobs

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Share does jobs 0 to n − 1, with a goroutine for each worker. It stops at the first error, or when ctx is done.
func Share[W any](ctx context.Context, workers []W, n int, job func(worker W, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for _, worker := range workers {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				if err := job(worker, i); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
