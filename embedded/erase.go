package embedded

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/internal/parallel"
	"profiled/tagstore"
)

// Erase implements engine.Engine.
func (e *Engine) Erase(ids []string) (known int, err error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	// A replay of the write-ahead log would skip their events, so sums would change with a restart. And no purge would
	// know of them if they were only in a record that was refused.
	if len(e.current.liveParts()) > 0 || e.journal.failed {
		if err := parallel.Guard(e.checkpoint); err != nil {
			return 0, err
		}
		signal(e.upkeep.merges)
	}
	err = e.changeErased(func(erased *tagstore.Erased, ordinals []uint32) *tagstore.Erased {
		all := roaring.Or(erased.Ordinals, roaring.BitmapOf(ordinals...))
		known = int(all.GetCardinality() - erased.Ordinals.GetCardinality())
		return erased.With(ids, true, all)
	}, ids)
	return known, err
}

// changeErased commits what change makes of the list, given the ordinals that the IDs have. It needs the writing lock.
func (e *Engine) changeErased(change func(*tagstore.Erased, []uint32) *tagstore.Erased, ids []string) error {
	return parallel.Guard(func() error {
		next, draft := e.next(), e.store.Begin()
		if err := e.adopt(next); err != nil { // a running load may be about to bring these users in
			return err
		}
		erased, err := next.erased()
		if err != nil {
			return err
		} else if erased == noneErased {
			erased = tagstore.NoneErased()
		}
		ordinals, err := next.find(ids)
		if err != nil {
			return err
		}
		return e.commitLocked(draft, next, func(m *abswitch.Manifest, next *state) (err error) {
			if m.Erased, err = draft.Write("erased", change(erased, ordinals).Write); err != nil {
				return err
			}
			return next.saveDictionary(m, draft)
		})
	})
}

// find returns the ordinals of those IDs that have one.
func (st *state) find(ids []string) (ordinals []uint32, err error) {
	dictionary, err := st.dictionary()
	for i := 0; err == nil && i < len(ids); i++ {
		if ordinal, found := dictionary.Find(ids[i]); found {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals, err
}

// Readmit implements engine.Engine.
func (e *Engine) Readmit(_ context.Context, id string) (was, unpurged bool, err error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	err = e.changeErased(func(erased *tagstore.Erased, ordinals []uint32) *tagstore.Erased {
		if was, unpurged = erased.Bars(id), slices.ContainsFunc(ordinals, erased.Ordinals.Contains); unpurged {
			return erased
		}
		return erased.With([]string{id}, false, erased.Ordinals)
	}, []string{id})
	return was, unpurged, err
}
