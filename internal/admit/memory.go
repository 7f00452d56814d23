package admit

import (
	"context"

	"profiled/internal/fault"
)

// allowance is what any request may hold without asking, so that large ones cannot shut out small ones. The lanes
// bound how many do.
const allowance = 256 << 10

// Charge notes that the request in ctx is about to hold about so many more bytes, until it ends. It never waits: two
// requests could each wait for what the other holds. Work that is no request, like a job, is not counted.
func Charge(ctx context.Context, bytes int) error {
	t, ok := ctx.Value(ticketKey{}).(*Ticket)
	if !ok || t.gate.memory == 0 {
		return nil
	}
	own := t.held.Add(int64(bytes))
	more := counted(own) - counted(own-int64(bytes))
	if more == 0 {
		return nil
	}
	switch all := t.gate.held.Add(more); {
	case own > t.gate.memory:
		return fault.TooLarge.Errorf("this request needs more than the %d MiB of memory that the server has for requests; ask for less at a time", t.gate.memory>>20)
	case all > t.gate.memory:
		return fault.Busy.Errorf("other requests hold the memory that this one needs; try again shortly")
	}
	return nil
}

func counted(held int64) int64 { return max(held-allowance, 0) }

func (t *Ticket) refund(downTo int64) {
	t.gate.held.Add(counted(downTo) - counted(t.held.Swap(downTo)))
}

// Held is how many bytes requests hold now.
func (g *Gate) Held() int64 { return g.held.Load() }

// MustCharge is Charge under a parallel.Guard.
func MustCharge(ctx context.Context, bytes int) {
	if err := Charge(ctx, bytes); err != nil {
		panic(err)
	}
}

// Mark returns a function that gives back all that has been charged since, for a step whose memory is then garbage.
func Mark(ctx context.Context) (release func()) {
	t, ok := ctx.Value(ticketKey{}).(*Ticket)
	if !ok {
		return func() {}
	}
	before := t.held.Load()
	return func() { t.refund(before) }
}

// Exempt is for work that is not counted, because it is one of many pieces that each give their memory back.
func Exempt(ctx context.Context) context.Context { return context.WithValue(ctx, ticketKey{}, nil) }
