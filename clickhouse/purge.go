package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"profiled/abswitch"
	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
)

// purge copies each table that has an erased user, without them.
type purge struct {
	*draft
	// wide and sets have the copies, by the name of the table that each replaces.
	wide map[string]*wide
	sets map[string]string
	// traces has the erased users' telling values, and true for those that someone else has too.
	traces map[string]bool
}

// Purge implements engine.Engine. Queries go on meanwhile, and writers wait.
func (e *Engine) Purge(ctx context.Context, scrub func(traces []string) error) (result engine.Purged, err error) {
	d, err := e.begin(ctx, loading, ingesting, writing)
	if err != nil {
		return result, err
	}
	if d.base.Erased != "" {
		p := &purge{d, map[string]*wide{}, map[string]string{}, map[string]bool{}}
		result, err = p.run(ctx, scrub)
	}
	if d.end(); err != nil {
		return result, err
	}
	if err := e.awaitSweep(ctx); err != nil && ctx.Err() == nil {
		return result, fmt.Errorf("the purge is done, but the old tables cannot be dropped yet: %w", err)
	}
	return result, nil
}

func (p *purge) run(ctx context.Context, scrub func([]string) error) (result engine.Purged, err error) {
	ids, err := p.rows(ctx, statement{sql: "SELECT id FROM " + p.distinctIDs(p.everyID(p.base), p.inSet(p.base.Erased))}, text)
	if err != nil {
		return result, err
	}
	if err := p.copyAll(ctx); err != nil {
		return result, err
	}
	for _, row := range ids {
		result.Users, result.Traces = result.Users+1, append(result.Traces, row[0].Label)
	}
	for value, shared := range p.traces {
		if !shared {
			result.Traces = append(result.Traces, value)
		}
	}
	if err := scrub(result.Traces); err != nil {
		return result, err
	}
	if err := p.purgeEvents(ctx); err != nil {
		return result, err
	}
	return result, p.commit(ctx, func(_ pgx.Tx, s *state) error {
		p.replaceTables(s)
		s.Erased, s.Purges = "", s.Purges+1
		return nil
	})
}

// replaceTables lists the copies. Writers have waited, so the only table that the purge has not seen is one that a
// reader has joined for the staged generation, and that can be joined again.
func (p *purge) replaceTables(s *state) {
	tables := slices.Clone(p.base.Wide)
	for i, w := range tables {
		if copied := p.wide[w.Name]; copied != nil {
			tables[i] = copied
		}
	}
	s.keepWide(tables)
	s.EditTags(func(tag *abswitch.Tag) {
		if i := slices.IndexFunc(tables, func(w *wide) bool { return w.has(tag.File) }); i >= 0 {
			tag.Rows = tables[i].Columns[tag.File].Rows
		}
	})
	for name, table := range s.Sets {
		s.Sets[name] = cmp.Or(p.sets[table], table)
	}
}

func (p *purge) copyAll(ctx context.Context) error {
	for _, w := range p.base.Wide {
		if err := p.copyWide(ctx, w); err != nil {
			return err
		}
	}
	for _, table := range p.base.Sets {
		if err := p.copySet(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// countErased counts a table's rows of erased users.
func (p *purge) countErased(ctx context.Context, table string) (int, error) {
	return p.number(ctx, statement{sql: fmt.Sprintf("SELECT count() FROM %s WHERE %s", p.table(table), p.inSet(p.base.Erased))})
}

func (p *purge) copySet(ctx context.Context, table string) error {
	n, err := p.countErased(ctx, table)
	if err != nil || n == 0 {
		return err
	}
	if p.sets[table], err = p.createSet(ctx, "set"); err != nil {
		return err
	}
	if err := p.fill(ctx, p.sets[table], statement{sql: fmt.Sprintf("SELECT id, place FROM %s WHERE %s", p.local(table), p.notErased(p.base))}); err != nil {
		return err
	}
	return p.settle(ctx, p.sets[table])
}

func (p *purge) copyWide(ctx context.Context, old *wide) error {
	n, err := p.countErased(ctx, old.Name)
	if err != nil || n == 0 {
		return err
	}
	tags := slices.Sorted(maps.Keys(old.Columns))
	lost, err := p.countValues(ctx, old, tags, p.inSet(p.base.Erased))
	if err != nil {
		return err
	}
	w := &wide{Rows: old.Rows - n, Integers: old.Integers, Members: old.Members, Columns: map[string]tagColumn{}}
	for i, name := range tags {
		tag := old.Columns[name]
		if tag.Rows -= int(lost[i].Key); lost[i].Key > 0 {
			if err := p.trace(ctx, old.Name, name, tag.Type); err != nil {
				return err
			}
		}
		w.Columns[name] = tag
	}
	order := slices.Concat(w.Members, tags)
	if err := p.createWide(ctx, w, order); err != nil {
		return err
	}
	if err := p.fill(ctx, w.Name, statement{sql: fmt.Sprintf("SELECT id, %s FROM %s WHERE %s", strings.Join(order, ", "), p.local(old.Name), p.notErased(p.base))}); err != nil {
		return err
	}
	if !w.Integers { // the erased may have had the only IDs that are not
		if n, err = p.number(ctx, statement{sql: fmt.Sprintf("SELECT count() FROM %s WHERE %s AND %s", p.table(old.Name), textID, p.notErased(p.base))}); err != nil {
			return err
		}
		w.Integers = n == 0
	}
	p.wide[old.Name] = w
	return p.checkWide(ctx, w)
}

// trace notes the erased users' telling values in a column of a table.
func (p *purge) trace(ctx context.Context, table, name string, t column.Type) error {
	if t.Kind != column.String && t.Kind != column.Int {
		return nil
	}
	if t.List {
		name, t = "arrayJoin("+name+")", t.Element()
	}
	values := func(params *chsql.Params, where string) ([][]column.Value, error) {
		return p.rows(ctx, statement{fmt.Sprintf("SELECT DISTINCT %s AS v FROM %s WHERE v IS NOT NULL AND %s", name, p.table(table), where), params}, t)
	}
	theirs, err := values(nil, p.inSet(p.base.Erased))
	telling := slices.DeleteFunc(slices.Concat(theirs...), func(v column.Value) bool { return !t.Telling(v) })
	for some := range slices.Chunk(telling, idsTogether) {
		params := new(chsql.Params)
		shared, err := values(params, p.notErased(p.base)+" AND v IN "+params.Values(t, some))
		if err != nil {
			return err
		}
		for _, v := range some {
			if text := t.Text(v, nil); !p.traces[text] {
				p.traces[text] = false
			}
		}
		for _, row := range shared {
			p.traces[t.Text(row[0], nil)] = true
		}
	}
	return err
}
