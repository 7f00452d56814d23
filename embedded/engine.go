// Package embedded is the default engine. It joins the dictionary, the tag files and the evaluator under one snapshot
// of the store, in this process.
package embedded

import (
	"fmt"
	"slices"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/internal/vfs"
)

// Engine implements engine.Engine.
type Engine struct {
	// Now is the clock that names generations.
	Now func() time.Time

	store *abswitch.Store
	zone  *time.Location
	// loading admits one load at a time: each uses every core, and new users need consecutive ordinals.
	loading chan struct{}
}

// Open opens the store in dir, or creates it with the given zone. The caller holds the directory's lock.
func Open(dir vfs.Dir, zone string) (*Engine, error) {
	store, err := abswitch.Open(dir, zone)
	if err != nil {
		return nil, err
	}
	pin := store.Pin()
	defer pin.Release()
	location, err := time.LoadLocation(pin.Zone)
	if err != nil {
		return nil, fmt.Errorf("the store's time zone: %w", err)
	}
	return &Engine{Now: time.Now, store: store, zone: location, loading: make(chan struct{}, 1)}, nil
}

// Close implements engine.Engine.
func (e *Engine) Close() error { return e.store.Close() }

// Zone implements engine.Engine.
func (e *Engine) Zone() *time.Location { return e.zone }

// Generations implements engine.Engine.
func (e *Engine) Generations() ([]engine.Generation, error) {
	pin := e.store.Pin()
	defer pin.Release()
	all := pin.Generations
	if staged, _ := pin.Find(pin.Staged.Name); pin.Staged.Name != "" {
		all = append(slices.Clip(all), staged)
	}
	list := make([]engine.Generation, len(all))
	for i, g := range all {
		list[i] = engine.Generation{
			Name: g.Name, Created: g.Created, Tags: describe(g.Tags),
			Live: g.Name == pin.Live, Previous: g.Name == pin.Previous(), Staged: g.Name == pin.Staged.Name,
		}
		// A damaged generation stays listed, without a size: this list is how one finds another to switch to.
		if s, err := e.view(pin, g.Name); err == nil {
			list[i].Population = s.size
		}
	}
	return list, nil
}

// Fed implements engine.Engine.
func (e *Engine) Fed(feed string) string {
	pin := e.store.Pin()
	defer pin.Release()
	return pin.Fed[feed]
}

// Drop implements engine.Engine.
func (e *Engine) Drop(tags []string, stage bool) (name string, err error) {
	err = e.store.Commit(func(m *abswitch.Manifest) error {
		base, _ := m.Find(baseOf(m, stage))
		var change abswitch.Change
		for _, tag := range tags {
			field, err := schemaOf(base.Tags).Find(tag)
			if err != nil {
				return fault.NotFound.Errorf("%w", err)
			}
			change.Drop = append(change.Drop, field.Name)
		}
		name, err = m.Apply(change, stage, e.Now().In(e.zone))
		return err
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

// Switch implements engine.Engine.
func (e *Engine) Switch(generation string, force bool) error {
	return e.store.Commit(func(m *abswitch.Manifest) error { return m.Switch(generation, force) })
}

// Rollback implements engine.Engine.
func (e *Engine) Rollback() error { return e.store.Commit((*abswitch.Manifest).Rollback) }

// Discard implements engine.Engine.
func (e *Engine) Discard() error { return e.store.Commit((*abswitch.Manifest).Discard) }

func describeTag(tag abswitch.Tag) engine.Tag {
	return engine.Tag{
		Field: column.Field{Name: tag.Name, Type: tag.Type}, Users: tag.Rows,
		AsOf: tag.AsOf, Loaded: tag.Loaded, Source: tag.Source, MaxAge: tag.MaxAge,
	}
}

func describe(tags []abswitch.Tag) []engine.Tag {
	described := make([]engine.Tag, len(tags))
	for i, tag := range tags {
		described[i] = describeTag(tag)
	}
	return described
}
