package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"profiled/abswitch"
	"profiled/engine"
	"profiled/tagload"
)

var errNoTable = errors.New("the generation has no table yet")

// change commits an edit of the generations, which names one that must have a table. If it has none, the edit is not
// committed: the table is joined from the state's and the draft's, and the edit is tried again on whatever is live by then.
func (d *draft) change(ctx context.Context, own []*wide, edit func(*state) (generation string, err error)) error {
	for {
		var g abswitch.Generation
		var tables []*wide
		err := d.commit(ctx, func(_ pgx.Tx, s *state) error {
			name, err := edit(s)
			if err != nil {
				return err
			}
			if g, err = s.Find(name); err != nil {
				return err
			}
			if tables = slices.Concat(s.Wide, own); tableOf(g, tables) == nil {
				return errNoTable
			}
			s.keepWide(tables)
			return nil
		})
		if !errors.Is(err, errNoTable) {
			return err
		}
		w, err := d.assemble(ctx, g, tables)
		if err != nil {
			return err
		}
		own = append(own, w)
	}
}

// changeGenerations is draft.change for an edit that brings no data.
func (e *Engine) changeGenerations(edit func(*state) (generation string, err error)) error {
	d, err := e.begin(e.life, writing)
	if err != nil {
		return err
	}
	defer d.end()
	return d.change(e.life, nil, edit)
}

// Drop implements engine.Engine.
func (e *Engine) Drop(tags []string, stage bool, verify engine.Verify) (name string, err error) {
	err = e.changeGenerations(func(s *state) (_ string, err error) {
		live, base := tagload.Base(&s.Manifest, false), tagload.Base(&s.Manifest, stage)
		if name, err = tagload.Drop(&s.Manifest, tagload.Schema(base), tags, stage, e.Now().In(e.zone)); err != nil {
			return "", err
		}
		return name, verify(tagload.Schema(live), tagload.Schema(tagload.Base(&s.Manifest, stage)))
	})
	return name, err
}

// Switch implements engine.Engine.
func (e *Engine) Switch(generation string, force bool, verify engine.Verify) error {
	return e.changeGenerations(func(s *state) (string, error) {
		before, staged := tagload.Base(&s.Manifest, false), s.Staged.Name
		if err := s.Switch(generation, force); err != nil || staged != s.Live {
			return "", err
		}
		return "", verify(tagload.Schema(before), tagload.Schema(tagload.Base(&s.Manifest, false)))
	})
}

// Rollback implements engine.Engine. It waits for no other writer, and needs nothing of ClickHouse.
func (e *Engine) Rollback() error { return e.editManifest((*abswitch.Manifest).Rollback) }

// Discard implements engine.Engine.
func (e *Engine) Discard() error { return e.editManifest((*abswitch.Manifest).Discard) }

func (e *Engine) editManifest(edit func(*abswitch.Manifest) error) error {
	return e.update(e.life, func(_ pgx.Tx, s *state) error {
		err := edit(&s.Manifest)
		s.keepWide(s.Wide)
		return err
	})
}

// Generations implements engine.Engine.
func (e *Engine) Generations() ([]engine.Generation, error) {
	v, err := e.pin(e.life)
	if err != nil {
		return nil, err
	}
	defer e.unpin(v)
	list := tagload.List(&v.Manifest)
	for i, g := range tagload.All(&v.Manifest) {
		if tableOf(g, v.Wide) == nil {
			list[i].Population, err = e.countScattered(v, g)
		} else if s, problem := e.view(v, g.Name); problem == nil {
			list[i].Population = s.size
		} else {
			err = problem
		}
		if err != nil {
			break
		}
	}
	return list, err
}

// countScattered is the population of a generation that has no table of its own.
func (e *Engine) countScattered(v *version, g abswitch.Generation) (int, error) {
	_, members := columnsOf(g)
	var lists []string
	for _, source := range sourcesOf(members, v.Wide) {
		lists = append(lists, fmt.Sprintf("SELECT id FROM %s WHERE %s", e.local(source.Name), strings.Join(source.names, " OR ")))
	}
	if users := e.eventUsers(v); users != "" {
		lists = append(lists, users)
	}
	return remember(&v.known, "scattered", func() (int, error) { return e.countIDs(e.life, lists, e.notErased(v)) })
}

// countIDs counts the distinct IDs that some queries of local tables give, and that meet a condition.
func (e *Engine) countIDs(ctx context.Context, lists []string, where string) (int, error) {
	return e.number(ctx, statement{sql: "SELECT count() FROM " + e.distinctIDs(lists, where)})
}

func (e *Engine) distinctIDs(lists []string, where string) string {
	return e.eachShard(fmt.Sprintf("SELECT DISTINCT id FROM (%s) WHERE %s", strings.Join(lists, " UNION ALL "), where))
}

// Fed implements engine.Engine. Without the catalog it gives the last that this server saw; a load checks again.
func (e *Engine) Fed(feed string) string {
	if v, err := e.pin(e.life); err == nil {
		e.unpin(v)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.current.Fed[feed]
}
