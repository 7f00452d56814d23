package embedded

import (
	"context"
	"io"
	"maps"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/tagstore"
)

// storeSet commits a set of ordinals, which members chooses under the writing lock.
func (e *Engine) storeSet(name string, members func(next *state) (*roaring.Bitmap, error)) error {
	e.writing.Lock()
	defer e.writing.Unlock()
	return parallel.Guard(func() error {
		next, draft := e.next(), e.store.Begin()
		users, err := members(next)
		if err != nil {
			return err
		}
		return e.commitLocked(draft, next, func(m *abswitch.Manifest, next *state) (err error) {
			if m.Sets[name], err = draft.Write("users", func(out io.Writer) error { return tagstore.WriteMembers(out, users) }); err != nil {
				return err
			}
			return next.saveDictionary(m, draft)
		})
	})
}

// Freeze implements engine.Snapshot.
func (s *snapshot) Freeze(ctx context.Context, name string, selection engine.Export) error {
	query, _, err := s.choose(ctx, selection)
	if err != nil {
		return err
	}
	set, err := query.Set(ctx)
	if err != nil {
		return err
	}
	return s.engine.storeSet(name, func(next *state) (*roaring.Bitmap, error) {
		if next.pin.Purges != s.pin.Purges {
			return nil, fault.Conflict.Errorf("the store was purged meanwhile; try again")
		}
		return set.Bitmap(), nil
	})
}

// StoreSet implements engine.Engine. IDs that nobody has yet get ordinals, and so match once they are loaded.
func (e *Engine) StoreSet(ctx context.Context, name string, ids *column.Cells) (stored engine.StoredSet, err error) {
	err = e.storeSet(name, func(next *state) (*roaring.Bitmap, error) {
		live, err := e.view(e.current, "")
		if err != nil {
			return nil, err
		}
		ids.Rows = nil
		assignment, err := e.admit(ctx, next, ids, len(ids.Keys))
		if err != nil {
			return nil, err
		}
		words := make([]uint64, (assignment.Users+63)/64)
		for i, ordinal := range assignment.Ordinals {
			if ordinal == column.Nowhere || words[ordinal/64]>>(ordinal%64)&1 != 0 {
				continue
			}
			words[ordinal/64] |= 1 << (ordinal % 64)
			if stored.IDs++; live.population.Has(ordinal) {
				stored.Matched++
			} else if len(stored.Unmatched) < 20 {
				stored.Unmatched = append(stored.Unmatched, ids.Type.Text(ids.Value(i), nil))
			}
		}
		stored.Erased = assignment.Erased
		return roaring.FromDense(words, false), nil
	})
	return stored, err
}

// DropSets implements engine.Engine.
func (e *Engine) DropSets(unwanted func(name string) bool) error {
	st := e.pin()
	defer st.pin.Release()
	for name := range st.pin.Sets {
		if unwanted(name) {
			return e.commit(e.store.Begin(), func(m *abswitch.Manifest, _ *state) error {
				maps.DeleteFunc(m.Sets, func(name, _ string) bool { return unwanted(name) })
				return nil
			})
		}
	}
	return nil
}
