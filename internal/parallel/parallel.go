// Package parallel spreads numbered pieces of work over the cores.
package parallel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"profiled/internal/vfs"
)

var workers = runtime.GOMAXPROCS(0)

// Workers is how many workers Each uses at most. Scratch space is sized by it, so it never changes.
func Workers() int { return workers }

// Each calls do for i from 0 to n-1, starting them in that order, until one fails or ctx ends. Calls with the same
// worker number never overlap, so they can share scratch space. The calling goroutine is worker 0: a short job is
// done before another core wakes.
func Each(ctx context.Context, n int, do func(worker, i int) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		others  sync.WaitGroup
	)
	work := func(worker int) {
		err := Guard(func() error {
			pace := pace{last: -1}
			for i := int(next.Add(1)) - 1; i < n && failure.Load() == nil; i = int(next.Add(1)) - 1 {
				pace.took(i, n)
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(worker, i); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	}
	running.Add(1)
	defer running.Add(-1)
	for worker := 1; worker < min(n, Workers()); worker++ {
		others.Go(func() { work(worker) })
	}
	if n > 1 {
		go func() {}() // the newest goroutine is kept from other cores for a while, so let that be this one
	}
	work(0)
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// ErrFault is what reading a mapped file gives once the file has shrunk or its disk has failed.
var ErrFault = errors.New("the file was cut short or became unreadable while it was in use")

// Guard runs do and returns its panic as an error. All reading of mapped files happens under it: there a bad disk
// is a memory fault, and a bad checksum is reported the same way, which keeps error checks out of the inner loops.
func Guard(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%s: %w", cmp.Or(vfs.PathAt(cause.Addr()), "unknown file"), ErrFault)
		case runtime.Error:
			err = &Panic{cause, debug.Stack()}
		case error:
			err = cause
		default:
			err = &Panic{cause, debug.Stack()}
		}
	}()
	return do()
}

// Panic is a panic that nobody meant, with the stack that the log should show.
type Panic struct {
	Cause any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprint(p.Cause) }
