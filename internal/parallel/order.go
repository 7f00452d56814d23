package parallel

import (
	"context"
	"sync"
)

// Finish is the part of a piece of work that must happen in order. It may be nil.
type Finish func() error

// InOrder is Each for work with an ordered end: pieces are prepared side by side, and finished one at a time from 0 up.
// Whoever completes the next in line finishes it, so a worker sleeps only when it is far ahead.
func InOrder(ctx context.Context, n int, prepare func(worker, i int) (Finish, error)) error {
	q := &queue{ready: map[int]Finish{}}
	q.advanced.L = &q.mu
	// A piece that was taken and then dropped would keep the later ones waiting, so ctx is checked here, not in Each.
	return Each(context.WithoutCancel(ctx), n, func(worker, i int) error {
		var finish Finish
		err := ctx.Err()
		if err == nil {
			if failure := Guard(func() (err error) { finish, err = prepare(worker, i); return err }); failure != nil {
				finish = func() error { return failure } // in its turn, so that the same pieces are finished each time
			}
		}
		return q.submit(i, finish, err)
	})
}

type queue struct {
	mu       sync.Mutex
	advanced sync.Cond
	ready    map[int]Finish
	next     int
	failure  error
}

func (q *queue) submit(i int, finish Finish, err error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.ready[i] = finish; err == nil && q.failure == nil; q.next++ {
		head, ok := q.ready[q.next]
		if !ok {
			break
		}
		if delete(q.ready, q.next); head != nil {
			q.mu.Unlock()
			err = Guard(head)
			q.mu.Lock()
		}
		q.advanced.Broadcast()
	}
	if q.failure == nil && err != nil {
		q.failure = err
		q.advanced.Broadcast()
	}
	for q.failure == nil && i > q.next+Workers() {
		q.advanced.Wait()
	}
	return q.failure
}
