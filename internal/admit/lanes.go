// Package admit decides which requests run now, which wait and which are turned away, so that many at once can take
// neither all the memory nor the turn of a small one.
package admit

import (
	"context"
	"sync/atomic"
	"time"

	"profiled/internal/fault"
	"profiled/internal/parallel"
)

// Lane is a kind of request. Each waits only behind its own kind.
type Lane string

// The lanes.
const (
	// Quick is for counts and look-ups, Heavy for the other queries, and Build for saving audiences and backfills.
	Quick Lane = "quick"
	Heavy Lane = "heavy"
	Build Lane = "build"
	// Bulk is for downloads, whose clients decide how long they take.
	Bulk Lane = "bulk"
	// Other is for those that mostly wait, on the disk or for a job.
	Other Lane = "other"
)

// A request waits for its turn among at most mostWaiting others, and for at most longestWait.
const (
	mostWaiting = 256
	longestWait = 30 * time.Second
)

type lane struct {
	running chan struct{}
	waiting atomic.Int64
}

// Gate is the room that one server has.
type Gate struct {
	lanes map[Lane]*lane
	// memory is what requests may hold together, or 0 for any amount.
	memory int64
	held   atomic.Int64
}

// NewGate returns a gate whose requests share some bytes of memory. With 0 they are not counted.
func NewGate(memory int64) *Gate {
	g := &Gate{lanes: map[Lane]*lane{}, memory: memory}
	for name, width := range map[Lane]int{Quick: max(32, 2*parallel.Workers()), Heavy: max(4, parallel.Workers()/2), Build: 8, Bulk: 8, Other: 256} {
		g.lanes[name] = &lane{running: make(chan struct{}, width)}
	}
	return g
}

// Lanes reports how many requests run and wait in each lane.
func (g *Gate) Lanes(report func(name Lane, running, waiting int)) {
	for name, l := range g.lanes {
		report(name, len(l.running), int(l.waiting.Load()))
	}
}

// Ticket is what one request holds.
type Ticket struct {
	gate *Gate
	lane Lane
	// done, unless it is nil, ends the mark of long work.
	done func()
	held atomic.Int64
}

type ticketKey struct{}

// Begin gives a request a ticket, which the caller ends.
func (g *Gate) Begin(ctx context.Context) (context.Context, *Ticket) {
	t := &Ticket{gate: g}
	return context.WithValue(ctx, ticketKey{}, t), t
}

// Enter waits for a turn in a lane, and gives up any other.
func (t *Ticket) Enter(ctx context.Context, name Lane) error {
	t.leave()
	l := t.gate.lanes[name]
	select {
	case l.running <- struct{}{}:
		t.take(name)
		return nil
	default:
	}
	defer l.waiting.Add(-1)
	if l.waiting.Add(1) <= mostWaiting {
		select {
		case l.running <- struct{}{}:
			t.take(name)
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(longestWait):
		}
	}
	return fault.Busy.Errorf("the server has too many requests like this one; try again shortly")
}

func (t *Ticket) take(name Lane) {
	switch t.lane = name; name {
	case Quick:
		parallel.MakeRoom()
	case Heavy, Build, Bulk:
		t.done = parallel.Long()
	}
}

func (t *Ticket) leave() {
	if t.done != nil {
		t.done()
	}
	if t.lane != "" {
		<-t.gate.lanes[t.lane].running
	}
	t.lane, t.done = "", nil
}

// End gives back the turn and the memory.
func (t *Ticket) End() {
	t.leave()
	t.refund(0)
}

// Demote moves a quick request that has turned out to be costly to the heavy lane.
func Demote(ctx context.Context) error {
	if t, ok := ctx.Value(ticketKey{}).(*Ticket); ok && t.lane == Quick {
		return t.Enter(ctx, Heavy)
	}
	return nil
}
