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

func (t *Ticket) refund() { t.gate.held.Add(-counted(t.held.Swap(0))) }

// Held is how many bytes requests hold now.
func (g *Gate) Held() int64 { return g.held.Load() }
