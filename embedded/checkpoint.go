package embedded

import (
	"errors"
	"maps"
	"slices"

	"profiled/abswitch"
	"profiled/internal/pieces"
	"profiled/tagstore"
)

// checkpoint commits all that the write-ahead log holds, and empties it. It needs the writing lock.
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
		e.emptied(saved)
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
	if e.journal.receipts.Len() > 0 && e.journal.lost.damage == nil {
		m.Receipts, err = draft.Write("keys", e.journal.receipts.Write)
	}
	return err
}

// emptied follows a commit that has taken the write-ahead log out of the manifest.
func (e *Engine) emptied(saved map[*tagstore.Patch]string) {
	select {
	case <-e.upkeep.checkpoints:
	default:
	}
	j := &e.journal
	if j.file != nil {
		_ = j.file.Close() // nothing needs it now
	}
	close(j.emptying)
	j.file, j.size, j.saved, j.failed, j.replayed, j.emptying = nil, 0, saved, false, false, make(chan struct{})
}

// withoutSuperseded drops the ops that are older than the tag in every generation that could become live.
func (st *state) withoutSuperseded(patch *tagstore.Patch) (*tagstore.Patch, error) {
	var versions []*tagstore.Version
	for _, generation := range st.pin.Reachable() {
		version, err := st.version(&generation, patch.Name)
		if pieces.Unreadable(err) {
			return patch, nil // any of them may count there
		} else if err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	return patch.Rewritten(func(op *tagstore.Op) bool {
		return slices.ContainsFunc(versions, func(v *tagstore.Version) bool { return v.Counts(op) })
	}), nil
}
