package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
)

// inSet is the SQL that tests whether a table of IDs has the user.
func (e *Engine) inSet(table string) string { return "(id IN (SELECT id FROM " + e.local(table) + "))" }

// createSet creates a table of IDs. Place is where an uploaded list had each.
func (d *draft) createSet(ctx context.Context, kind string) (string, error) {
	return d.create(ctx, kind, "id String, place UInt32", "MergeTree ORDER BY id")
}

// inPopulation is the SQL that tests whether the population has an ID that is in a table.
func (s *snapshot) inPopulation(ctx context.Context, table string) string {
	sc := s.scope(ctx, nil, expr.Const(true))
	return fmt.Sprintf("(id IN (SELECT id FROM %s WHERE %s AND %s))", sc.fromShard(), s.engine.inSet(table), s.engine.notErased(s.version))
}

// StoreSet implements engine.Engine. IDs that nobody has yet match once they are loaded.
func (e *Engine) StoreSet(ctx context.Context, name string, ids *column.Cells) (stored engine.StoredSet, err error) {
	d, err := e.begin(ctx, writing)
	if err != nil {
		return stored, err
	}
	defer d.end()
	live, err := e.view(d.base, "")
	if err != nil {
		return stored, err
	}
	erased, err := d.erased(ctx)
	if err != nil {
		return stored, err
	}
	ids.Rows = nil
	users, err := numberIDs(ctx, ids, len(ids.Keys), erased)
	if err != nil {
		return stored, err
	}
	table, err := d.upload(ctx, "set", users)
	if err != nil {
		return stored, err
	}
	unmatched, err := e.rows(ctx, statement{sql: fmt.Sprintf("SELECT id, count() OVER () FROM %s WHERE NOT %s ORDER BY place LIMIT 20",
		e.table(table), live.inPopulation(ctx, table))}, text, integer)
	if err != nil {
		return stored, err
	}
	stored = engine.StoredSet{IDs: users.Users, Matched: users.Users, Erased: users.Erased}
	for _, row := range unmatched {
		stored.Unmatched, stored.Matched = append(stored.Unmatched, row[0].Label), users.Users-int(row[1].Key)
	}
	return stored, d.commit(ctx, func(_ pgx.Tx, s *state) error { s.Sets[name] = table; return nil })
}

// Freeze implements engine.Snapshot.
func (s *snapshot) Freeze(ctx context.Context, name string, selection engine.Export) error {
	d, err := s.engine.begin(ctx)
	if err != nil {
		return err
	}
	defer d.end()
	table, err := d.createSet(ctx, "set")
	if err != nil {
		return err
	}
	if err := s.copyUsers(ctx, table, selection); err != nil {
		return err
	}
	if err := d.settle(ctx, table); err != nil {
		return err
	}
	if err := d.await(ctx, writing); err != nil {
		return err
	} else if d.base.Purges != s.Purges {
		return fault.Conflict.Errorf("the store was purged meanwhile; try again")
	}
	return d.commit(ctx, func(_ pgx.Tx, s *state) error { s.Sets[name] = table; return nil })
}

// copyUsers fills a table of IDs. Each shard can fill its own part, unless the users are the first of all shards'.
func (s *snapshot) copyUsers(ctx context.Context, table string, selection engine.Export) error {
	e, sc := s.engine, s.scope(ctx, new(chsql.Params), selection.Cond)
	if selection.Limit < 0 {
		where, err := sc.where(selection.Cond)
		if err != nil {
			return err
		}
		return e.fill(ctx, table, statement{fmt.Sprintf("SELECT id, 0 AS place FROM %s WHERE %s", sc.fromShard(), where), sc.Params})
	}
	query, err := sc.choosing("id", selection)
	if err != nil {
		return err
	}
	return e.exec(ctx, statement{fmt.Sprintf("INSERT INTO %s (id) %s", e.table(table), query.sql), sc.Params})
}

// DropSets implements engine.Engine.
func (e *Engine) DropSets(unwanted func(name string) bool) error {
	v, err := e.pin(e.life)
	if err != nil {
		return err
	}
	defer e.unpin(v)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(v.Sets)), unwanted) {
		return nil
	}
	return e.update(e.life, func(_ pgx.Tx, s *state) error {
		maps.DeleteFunc(s.Sets, func(name, _ string) bool { return unwanted(name) })
		return nil
	})
}
