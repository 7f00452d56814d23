package embedded

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/tagstore"
)

// The kinds of record in the write-ahead log.
const (
	updatesRecord = 1
	eventsRecord  = 2
)

// A checkpoint writes the patches to files and empties the log: when it is large, has many files, or would slow the
// next start. Patches settle into fewer runs, and live events into fewer parts, once writes pause.
const (
	checkpointBytes = 32 << 20
	closingBytes    = 1 << 20
	mostJournals    = 8
	checkpointParts = 200
	settledParts    = 4
	settleAfter     = 200 * time.Millisecond
)

// Writes go on during a checkpoint, until the log has mostBehind times what calls for one. Then they wait for it, but not
// for longer than patience.
const (
	mostBehind = 4
	patience   = 5 * time.Second
)

// journal is the write-ahead log and those who wait for it.
type journal struct {
	file *abswitch.Journal
	// size is that of all its files.
	size     int
	receipts tagstore.Receipts
	lost     lostKeys
	// saved has the file of each patch that has not changed since the last checkpoint.
	saved  map[*tagstore.Patch]string
	settle *time.Timer
	closed bool
	// failed says that the log may end in records that were refused, and replayed that it has some from an earlier
	// process, which may have ended before it synced them.
	failed, replayed bool
	// emptying is closed by the next checkpoint.
	emptying chan struct{}

	mu    sync.Mutex
	queue []*entry
}

// entry is a request on its way through the log.
type entry struct {
	kind    uint32
	receipt *tagstore.Receipt
	// apply changes the next state, and returns the record that would do so again, or nil if the store has it already.
	// On an error it changes nothing.
	apply func(next *state) ([]byte, error)

	done     bool
	repeated bool
	// held, if the log was too long to take it, is closed once that has changed.
	held chan struct{}
	err  error
}

// append makes an entry durable and visible, unless the store is too far behind.
func (e *Engine) append(request *entry) error {
	giveUp := time.Now().Add(patience)
	for e.offer(request); request.held != nil && request.err == nil; e.offer(request) {
		select {
		case <-request.held:
			request.done, request.held = false, nil
		case <-time.After(time.Until(giveUp)):
			return fault.Busy.Errorf("checkpoints and merges have fallen behind the writes; try again shortly. Nothing changed")
		}
	}
	return request.err
}

// offer queues an entry. Whoever gets the lock first deals with all who wait, with one sync.
func (e *Engine) offer(request *entry) {
	j := &e.journal
	j.mu.Lock()
	j.queue = append(j.queue, request)
	j.mu.Unlock()
	e.writing.Lock()
	defer e.writing.Unlock()
	if request.done {
		return
	}
	j.mu.Lock()
	group := j.queue
	j.queue = nil
	j.mu.Unlock()
	err := parallel.Guard(func() error { return e.appendGroup(group) })
	for _, member := range group {
		if member.done = true; member.err == nil {
			member.err = err
		}
	}
	if e.outgrown(e.current, 1) {
		signal(e.upkeep.checkpoints)
	}
}

// outgrown reports whether the log has so many times what calls for a checkpoint.
func (e *Engine) outgrown(st *state, times int) bool {
	return e.journal.size > times*checkpointBytes || len(st.liveParts()) > times*checkpointParts
}

func (e *Engine) appendGroup(group []*entry) (err error) {
	j := &e.journal
	if j.failed || j.file == nil && len(e.current.pin.Journals) >= mostJournals {
		if err := e.checkpoint(); err != nil {
			return err
		}
		signal(e.upkeep.merges)
	}
	if j.file == nil {
		if j.file, err = e.store.StartJournal(); err != nil {
			return err
		}
		e.publish(e.next())
	}
	next, receipts := e.next(), new(tagstore.Receipts)
	next.patches = maps.Clone(next.patches)
	for _, request := range group {
		if e.outgrown(next, mostBehind) {
			request.held = j.emptying
			continue
		}
		if request.err = j.lost.refuse(request.receipt); request.err != nil {
			continue
		}
		var record []byte
		if request.repeated, request.err = repeats(request.receipt, &j.receipts, receipts); !request.repeated && request.err == nil {
			request.err = parallel.Guard(func() (err error) { record, err = request.apply(next); return err })
		}
		if request.err != nil || record == nil {
			request.repeated = request.err == nil
			continue
		}
		if j.file.Add(request.kind, record); request.receipt != nil {
			receipts.Add(*request.receipt)
		}
	}
	before := j.file.Size
	err = j.file.Sync()
	if j.size += j.file.Size - before; err != nil {
		// The records may be on the disk all the same. The next write checkpoints, which drops them for good.
		_ = j.file.Close()
		j.file, j.failed = nil, true
		return err
	}
	j.receipts.AddAll(receipts)
	e.publish(next)
	if j.settle == nil {
		j.settle = time.AfterFunc(settleAfter, e.settle)
	}
	j.settle.Reset(settleAfter)
	for _, request := range group {
		if request.repeated {
			request.err = parallel.Guard(e.secureReplayed)
		}
	}
	return nil
}

// secureReplayed comes before any answer that the store has a write already. It needs the writing lock.
func (e *Engine) secureReplayed() error {
	if e.journal.replayed {
		return e.checkpoint()
	}
	return nil
}

func repeats(receipt *tagstore.Receipt, known ...*tagstore.Receipts) (bool, error) {
	for i := 0; receipt != nil && i < len(known); i++ {
		if earlier, found := known[i].Find(receipt); found && earlier.Digest != receipt.Digest {
			return false, errKeyReused
		} else if found {
			return true, nil
		}
	}
	return false, nil
}

func (e *Engine) settle() {
	e.writing.Lock()
	defer e.writing.Unlock()
	if e.journal.closed {
		return
	} else if len(e.current.liveParts()) > settledParts {
		signal(e.upkeep.checkpoints)
	}
	next := e.next()
	next.patches = map[string]*tagstore.Patch{}
	for name, patch := range e.current.patches {
		next.patches[name] = patch.Settled()
	}
	e.publish(next)
}

// recover reads the patches and replays the log.
func (e *Engine) recover() (err error) {
	j, next := &e.journal, e.next()
	j.saved, next.patches = map[*tagstore.Patch]string{}, map[string]*tagstore.Patch{}
	for _, file := range next.pin.Patches {
		patch, err := abswitch.Read(next.pin, file, tagstore.OpenPatch)
		if pieces.Unreadable(err) {
			return fmt.Errorf("%w; restore a backup or, to go on without one tag's real-time updates, run profiled verify --discard-patches", err)
		} else if err != nil {
			return err
		}
		next.patches[column.Fold(patch.Name)], j.saved[patch] = patch, file
	}
	if file := next.pin.Receipts; file != "" {
		receipts, err := abswitch.Read(next.pin, file, tagstore.OpenReceipts)
		if j.lost.damage = err; err != nil && !pieces.Unreadable(err) {
			return err
		}
		for _, receipt := range receipts {
			j.receipts.Add(receipt)
		}
	}
	j.size, err = next.pin.Replay(func(path string, kind uint32, content []byte) error {
		if kind == eventsRecord {
			return e.replayLive(next, path, content)
		} else if kind != updatesRecord {
			return fmt.Errorf("%s has a record of kind %d, which this version of profiled does not know", path, kind)
		}
		updates, receipt, err := tagstore.ReadUpdates(path, content)
		if err != nil {
			return err
		}
		if receipt != nil {
			j.receipts.Add(*receipt)
		}
		_, err = e.applyUpdates(context.Background(), next, updates)
		return err
	})
	j.replayed, j.emptying = j.size > 0, make(chan struct{})
	e.publish(next)
	return err
}

func (e *Engine) closeJournal() error {
	e.writing.Lock()
	defer e.writing.Unlock()
	e.expiry.Stop()
	if e.journal.closed = true; e.journal.file != nil {
		_ = e.store.Seal(e.journal.file) // without it the store opens as after a crash
		return e.journal.file.Close()
	}
	return nil
}
