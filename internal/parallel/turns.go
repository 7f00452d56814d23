package parallel

import (
	"context"
	"sync"
)

// InOrder is Each for work with an ordered end: do prepares what it can, calls turn, which returns once every
// earlier i has finished, and then does the rest.
func InOrder(ctx context.Context, n int, do func(worker, i int, turn func() error) error) error {
	var (
		mu       sync.Mutex
		changed  = sync.NewCond(&mu)
		finished int
		failure  error
	)
	// A piece that was taken but dropped would keep later ones waiting, so ctx is checked here rather than in Each.
	return Each(context.WithoutCancel(ctx), n, func(worker, i int) error {
		turn := func() error {
			mu.Lock()
			defer mu.Unlock()
			for finished < i && failure == nil {
				changed.Wait()
			}
			return failure
		}
		err := ctx.Err()
		if err == nil {
			err = Guard(func() error { return do(worker, i, turn) })
		}
		if err == nil {
			err = turn()
		}
		mu.Lock()
		defer mu.Unlock()
		if finished++; failure == nil {
			failure = err
		}
		changed.Broadcast()
		return failure
	})
}
