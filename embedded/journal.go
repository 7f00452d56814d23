package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/internal/parallel"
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
	mostLiveParts   = 200
	settledParts    = 4
	settleAfter     = 200 * time.Millisecond
)

// journal is the write-ahead log and those who wait for it.
type journal struct {
	file *abswitch.Journal
	// size is that of all its files.
	size     int
	receipts tagstore.Receipts
	// saved has the file of each patch that has not changed since the last checkpoint.
	saved  map[*tagstore.Patch]string
	settle *time.Timer
	closed bool

	mu    sync.Mutex
	queue []*entry
}

// entry is a request on its way through the log.
type entry struct {
	kind    uint32
	receipt *tagstore.Receipt
	// apply changes the next state, and returns the record that would do so again. On an error it changes nothing.
	apply func(next *state) ([]byte, error)

	done     bool
	repeated bool
	err      error
}

// append makes an entry durable and visible. Whoever gets the lock first does so for all who wait, with one sync.
func (e *Engine) append(request *entry) error {
	j := &e.journal
	j.mu.Lock()
	j.queue = append(j.queue, request)
	j.mu.Unlock()
	e.writing.Lock()
	defer e.writing.Unlock()
	if request.done {
		return request.err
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
	return request.err
}

func (e *Engine) appendGroup(group []*entry) (err error) {
	j := &e.journal
	if j.size > checkpointBytes || len(e.current.liveParts()) > mostLiveParts || j.file == nil && len(e.current.pin.Journals) >= mostJournals {
		if err := e.checkpoint(); err != nil {
			return err
		}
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
		if request.repeated, request.err = repeats(request.receipt, &j.receipts, receipts); request.repeated || request.err != nil {
			continue
		}
		var record []byte
		if request.err = parallel.Guard(func() (err error) { record, err = request.apply(next); return err }); request.err != nil || record == nil {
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
		j.file, j.size = nil, checkpointBytes+1
		return err
	}
	j.receipts.AddAll(receipts)
	e.publish(next)
	if j.settle == nil {
		j.settle = time.AfterFunc(settleAfter, e.settle)
	}
	j.settle.Reset(settleAfter)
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
		e.tidy()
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
		if err != nil {
			return err
		}
		next.patches[column.Fold(patch.Name)], j.saved[patch] = patch, file
	}
	if file := next.pin.Receipts; file != "" {
		receipts, err := abswitch.Read(next.pin, file, tagstore.OpenReceipts)
		if err != nil {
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
	e.publish(next)
	return err
}

// Compact makes a checkpoint now.
func (e *Engine) Compact() error {
	e.writing.Lock()
	defer e.writing.Unlock()
	return e.checkpoint()
}

// checkpoint needs the writing lock.
func (e *Engine) checkpoint() error { return e.checkpointWith(e.store.Begin(), e.next()) }

func (e *Engine) checkpointWith(draft *abswitch.Draft, next *state) error {
	saved := map[*tagstore.Patch]string{}
	err := e.commitLocked(draft, next, func(m *abswitch.Manifest, next *state) error {
		patches := map[string]*tagstore.Patch{}
		for name, patch := range next.patches {
			kept, err := next.withoutSuperseded(patch)
			if err != nil {
				return err
			} else if kept != nil {
				patches[name] = kept
			}
		}
		next.patches = patches
		return errors.Join(e.saveEvents(m, next, draft), e.saveJournaled(m, next, draft, saved), next.saveDictionary(m, draft))
	})
	if err == nil {
		e.journal.emptied(saved)
	}
	return err
}

// saveJournaled puts in the manifest all that the log holds but new users and events, and takes the log out of it.
func (e *Engine) saveJournaled(m *abswitch.Manifest, next *state, draft *abswitch.Draft, saved map[*tagstore.Patch]string) (err error) {
	m.Patches, m.Journals = nil, nil
	for _, name := range slices.Sorted(maps.Keys(next.patches)) {
		patch := next.patches[name]
		if saved[patch] = e.journal.saved[patch]; saved[patch] == "" {
			if saved[patch], err = draft.Write("patch", patch.Write); err != nil {
				return err
			}
		}
		m.Patches = append(m.Patches, saved[patch])
	}
	if e.journal.receipts.Len() > 0 {
		m.Receipts, err = draft.Write("keys", e.journal.receipts.Write)
	}
	return err
}

func (j *journal) emptied(saved map[*tagstore.Patch]string) {
	if j.file != nil {
		_ = j.file.Close() // nothing needs it now
	}
	j.file, j.size, j.saved = nil, 0, saved
}

// withoutSuperseded drops the ops that are older than the tag in every generation that could become live.
func (st *state) withoutSuperseded(patch *tagstore.Patch) (*tagstore.Patch, error) {
	var versions []*tagstore.Version
	for _, generation := range st.pin.Reachable() {
		version, err := st.version(&generation, patch.Name)
		if err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	return patch.Rewritten(func(op *tagstore.Op) bool {
		return slices.ContainsFunc(versions, func(v *tagstore.Version) bool { return v.Counts(op) })
	}), nil
}

func (e *Engine) closeJournal() (err error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	j := &e.journal
	e.expiry.Stop()
	if j.closed = true; j.size > closingBytes || len(e.current.liveParts()) > settledParts {
		err = e.checkpoint()
	}
	if j.file != nil {
		_ = e.store.Seal(j.file) // without it the store opens as after a crash
		err = errors.Join(err, j.file.Close())
	}
	return err
}
