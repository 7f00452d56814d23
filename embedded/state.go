package embedded

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"profiled/abswitch"
	"profiled/column"
	"profiled/tagstore"
)

// state is all that a request sees: a manifest, and what the write-ahead log has added to it. A published state never
// changes; a writer edits a copy.
type state struct {
	pin *abswitch.Snapshot
	// The dictionary is the manifest's first `kept` segments, and then tail, which is only in memory.
	kept int
	tail []*segment
	// patches are by folded tag name.
	patches map[string]*tagstore.Patch
	eventState
	views *sync.Map
}

type segment struct {
	*tagstore.Segment
	data []byte
}

// reservation is the segment of a running load, in a file that no manifest lists yet. It replaces the dictionary's
// segments after the first `kept`. A failed load thus leaves no users, unless another writer has had to adopt them.
type reservation struct {
	draft *abswitch.Draft
	file  string
	kept  int
}

// pin returns the current state, whose pin the caller releases.
func (e *Engine) pin() *state {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.current.pin.Retain()
	return e.current
}

// next returns a copy of the current state, for the holder of the writing lock.
func (e *Engine) next() *state {
	next := *e.current
	next.views = new(sync.Map)
	return &next
}

// publish makes a state current, under the store's current manifest.
func (e *Engine) publish(next *state) {
	next.pin, next.views = e.store.Pin(), new(sync.Map)
	e.mu.Lock()
	old := e.current
	e.current = next
	e.mu.Unlock()
	if old != nil {
		old.pin.Release()
	}
}

// commit runs edit under the writing lock, and makes the manifest and the state that it leaves current.
func (e *Engine) commit(draft *abswitch.Draft, edit func(*abswitch.Manifest, *state) error) error {
	if err := draft.Wait(); err != nil { // outside the lock: syncing a load takes a while
		return err
	}
	e.writing.Lock()
	defer e.writing.Unlock()
	return e.commitLocked(draft, e.next(), edit)
}

func (e *Engine) commitLocked(draft *abswitch.Draft, next *state, edit func(*abswitch.Manifest, *state) error) error {
	defer draft.Abandon()
	err := draft.Commit(func(m *abswitch.Manifest) error { return edit(m, next) })
	if err == nil {
		e.publish(next)
	}
	return err
}

func (st *state) dictionary() (d tagstore.Dictionary, err error) {
	d = make(tagstore.Dictionary, st.kept, st.kept+len(st.tail))
	for i := 0; i < len(d) && err == nil; i++ {
		d[i], err = abswitch.Read(st.pin, st.pin.Dictionary[i], tagstore.OpenSegment)
	}
	for _, s := range st.tail {
		d = append(d, s.Segment)
	}
	return d, err
}

// cutDictionary keeps the first segments.
func (st *state) cutDictionary(segments int) {
	st.kept, st.tail = min(st.kept, segments), slices.Clip(st.tail[:max(segments-st.kept, 0)])
}

func (st *state) addSegment(kept int, data []byte) error {
	opened, err := tagstore.OpenSegment("memory", data)
	st.cutDictionary(kept)
	st.tail = append(st.tail, &segment{opened, data})
	return err
}

// saveDictionary puts the whole dictionary in the manifest, as any commit of ordinals must.
func (st *state) saveDictionary(m *abswitch.Manifest, draft *abswitch.Draft) error {
	m.Dictionary = m.Dictionary[:st.kept]
	for _, s := range st.tail {
		name, err := draft.Write("ids", func(out io.Writer) error { _, err := out.Write(s.data); return err })
		if err != nil {
			return err
		}
		m.Dictionary = append(m.Dictionary, name)
	}
	st.kept, st.tail = len(m.Dictionary), nil
	return nil
}

func (st *state) erased() (*tagstore.Erased, error) {
	if st.pin.Erased == "" {
		return noneErased, nil
	}
	return abswitch.Read(st.pin, st.pin.Erased, tagstore.OpenErased)
}

var noneErased = tagstore.NoneErased()

// assign finds ordinals for IDs, and none for the erased.
func (st *state) assign(ctx context.Context, ids *column.Cells, rows int) (*tagstore.Assignment, error) {
	dictionary, err := st.dictionary()
	if err != nil {
		return nil, err
	}
	erased, err := st.erased()
	if err != nil {
		return nil, err
	}
	return dictionary.Assign(ctx, ids, rows, erased)
}

// adopt takes a running load's users into the dictionary, so that more can follow them.
func (e *Engine) adopt(next *state) error {
	r := e.reserved
	if r == nil {
		return nil
	}
	data, err := r.draft.ReadFile(r.file)
	if err != nil {
		return err
	}
	// The current state gets them too: the reservation is gone, whether or not next is ever published.
	current := e.next()
	if err := current.addSegment(r.kept, data); err != nil {
		return err
	}
	e.publish(current)
	e.reserved, next.kept, next.tail = nil, current.kept, current.tail
	return nil
}

// admit is assign for the holder of the writing lock: it adds the new users to next.
func (e *Engine) admit(ctx context.Context, next *state, ids *column.Cells, rows int) (*tagstore.Assignment, error) {
	a, err := next.assign(ctx, ids, rows)
	if err == nil && a.Added() > 0 && e.reserved != nil {
		if err = e.adopt(next); err == nil {
			a, err = next.assign(ctx, ids, rows)
		}
	}
	if err != nil || a.Added() == 0 {
		return a, err
	}
	var data bytes.Buffer
	kept, err := a.WriteSegment(&data)
	if err != nil {
		return nil, err
	}
	return a, next.addSegment(kept, data.Bytes())
}
