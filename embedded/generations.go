package embedded

import (
	"profiled/abswitch"
	"profiled/engine"
	"profiled/tagload"
)

// Generations implements engine.Engine.
func (e *Engine) Generations() ([]engine.Generation, error) {
	st := e.pin()
	defer st.pin.Release()
	list := tagload.List(st.pin.Manifest)
	for i, g := range list {
		// A damaged generation stays listed, without a size: this list is how one finds another to switch to.
		if s, err := e.view(st, g.Name); err == nil {
			list[i].Population = s.size
		}
	}
	return list, nil
}

// Fed implements engine.Engine.
func (e *Engine) Fed(feed string) string {
	st := e.pin()
	defer st.pin.Release()
	return st.pin.Fed[feed]
}

// Drop implements engine.Engine.
func (e *Engine) Drop(tags []string, stage bool, verify engine.Verify) (name string, err error) {
	err = e.commit(e.store.Begin(), func(m *abswitch.Manifest, st *state) error {
		if name, err = tagload.Drop(m, st.outline(tagload.Base(m, stage)), tags, stage, e.Now().In(e.zone)); err != nil {
			return err
		}
		return st.verify(m, name, verify)
	})
	return name, err
}

// verify has a generation of a manifest that is about to be committed compared with the one that is live now.
func (st *state) verify(m *abswitch.Manifest, name string, verify engine.Verify) error {
	live, _ := st.pin.Find("")
	next, _ := m.Find(name)
	return verify(st.outline(live), st.outline(next))
}

// Switch implements engine.Engine.
func (e *Engine) Switch(generation string, force bool, verify engine.Verify) error {
	return e.commit(e.store.Begin(), func(m *abswitch.Manifest, st *state) error {
		staged := m.Staged
		if err := m.Switch(generation, force); err != nil || staged.Name != m.Live {
			return err
		}
		for _, change := range staged.Changes {
			if err := e.checkUpdates(st, change); err != nil {
				return err
			}
		}
		return st.verify(m, "", verify)
	})
}

// Rollback implements engine.Engine.
func (e *Engine) Rollback() error {
	return e.commit(e.store.Begin(), func(m *abswitch.Manifest, _ *state) error { return m.Rollback() })
}

// Discard implements engine.Engine.
func (e *Engine) Discard() error {
	return e.commit(e.store.Begin(), func(m *abswitch.Manifest, _ *state) error { return m.Discard() })
}
