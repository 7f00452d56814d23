package embedded

import (
	"context"
	"log/slog"
	"sync"
)

// upkeep is the goroutine that checkpoints and merges beside the writers. It does one after the other, so merges that
// fall behind let the write-ahead log grow, which holds the writers back.
type upkeep struct {
	checkpoints, merges chan struct{}
	stop                context.CancelFunc
	running             sync.WaitGroup
	// merging keeps two from merging the same parts, of whom one would work in vain.
	merging sync.Mutex
}

func signal(wanted chan struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}

func (e *Engine) startUpkeep() {
	u := &e.upkeep
	ctx, stop := context.WithCancel(context.Background())
	u.checkpoints, u.merges, u.stop = make(chan struct{}, 1), make(chan struct{}, 1), stop
	u.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-u.checkpoints:
				logUpkeep(ctx, e.saveLive(ctx))
			case <-u.merges:
			}
			if u.merging.TryLock() { // or else an ingest is at it
				logUpkeep(ctx, e.mergeStored(ctx))
				u.merging.Unlock()
			}
		}
	})
}

// logUpkeep reports a failure of work that nobody waits for. The data is right without it.
func logUpkeep(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Error("checkpoint or merge failed", "error", err)
	}
}

// stopUpkeep makes a last checkpoint, if the log would slow the next start or has records that were refused.
func (e *Engine) stopUpkeep() error {
	e.upkeep.stop()
	e.upkeep.running.Wait()
	e.writing.Lock()
	due := e.journal.failed || e.journal.size > closingBytes || len(e.current.liveParts()) > settledParts
	if e.writing.Unlock(); due {
		return e.Compact()
	}
	return nil
}

// Compact makes a checkpoint and merges small parts, now.
func (e *Engine) Compact() error {
	if err := e.saveLive(context.Background()); err != nil {
		return err
	}
	return e.mergeNow(context.Background())
}

func (e *Engine) mergeNow(ctx context.Context) error {
	e.upkeep.merging.Lock()
	defer e.upkeep.merging.Unlock()
	return e.mergeStored(ctx)
}
