package parallel

import (
	"sync/atomic"
	"time"
)

// running counts the calls of Each in progress.
var running atomic.Int32

// pace notices a worker that is left to work alone on an idle machine. Linux often wakes a thread on the core of its
// waker and leaves both there for milliseconds, which is longer than a count takes. Moving the one that runs
// frees the core for the one that waits.
type pace struct {
	last  int
	since time.Time
	moved bool
}

const alonePatience = 50 * time.Microsecond

// took notes that the worker has taken piece i of n.
func (p *pace) took(i, n int) {
	switch alone := i == p.last+1; {
	case p.moved || n-i < 32:
	case !alone || p.since.IsZero():
		p.since = time.Now()
	case time.Since(p.since) > alonePatience && running.Load() == 1 && Workers() > 1:
		p.moved = true
		changeCore()
	}
	p.last = i
}
