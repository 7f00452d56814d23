package embedded

import (
	"slices"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
)

// Generations implements engine.Engine.
func (e *Engine) Generations() ([]engine.Generation, error) {
	st := e.pin()
	defer st.pin.Release()
	m, all := st.pin, st.pin.Generations
	if staged, _ := m.Find(m.Staged.Name); m.Staged.Name != "" {
		all = append(slices.Clip(all), staged)
	}
	list := make([]engine.Generation, len(all))
	for i, g := range all {
		list[i] = engine.Generation{Name: g.Name, Created: g.Created, Live: g.Name == m.Live, Previous: g.Name == m.Previous(), Staged: g.Name == m.Staged.Name}
		for _, tag := range g.Tags {
			list[i].Tags = append(list[i].Tags, describeTag(tag))
		}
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
		base, _ := m.Find(baseOf(m, stage))
		var change abswitch.Change
		for _, tag := range tags {
			field, err := st.outline(base).Find(tag)
			if err != nil {
				return fault.NotFound.Errorf("%w", err)
			}
			change.Drop = append(change.Drop, field.Name)
		}
		if name, err = m.Apply(change, stage, e.Now().In(e.zone)); err != nil {
			return err
		}
		return st.verify(m, name, verify)
	})
	return name, err
}

// baseOf names the generation that a change builds on.
func baseOf(m *abswitch.Manifest, stage bool) string {
	if stage {
		return m.Staged.Name
	}
	return ""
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

func describeTag(tag abswitch.Tag) engine.Tag {
	return engine.Tag{
		Field: column.Field{Name: tag.Name, Type: tag.Type}, Users: tag.Rows,
		AsOf: tag.AsOf, Loaded: tag.Loaded, Source: tag.Source, MaxAge: tag.MaxAge,
	}
}
