package clickhouse

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/internal/parallel"
	"profiled/tagstore"
)

// notErased is the SQL that keeps erased users out of a result until a purge has removed their rows.
func (e *Engine) notErased(v *version) string {
	if v.Erased == "" {
		return "true"
	}
	return "NOT " + e.inSet(v.Erased)
}

// erased reads who must stay out of all input.
func (d *draft) erased(ctx context.Context) (erased *tagstore.Erased, err error) {
	var stored []byte
	if err := d.session.QueryRow(ctx, `SELECT erased FROM profiled_cluster`).Scan(&stored); err != nil || stored == nil {
		return tagstore.NoneErased(), catalogError(ctx, err)
	}
	err = parallel.Guard(func() error {
		erased, err = tagstore.OpenErased("the catalog's list of erased users", stored)
		return err
	})
	return erased, err
}

// bar commits an edit, and with it that some IDs must stay out, or need not. The draft has the writing turn.
func (d *draft) bar(ctx context.Context, ids []string, barred bool, edit func(*state)) error {
	erased, err := d.erased(ctx)
	if err != nil {
		return err
	}
	var stored bytes.Buffer
	if err := erased.With(ids, barred, erased.Ordinals).Write(&stored); err != nil {
		return err
	}
	return d.commit(ctx, func(tx pgx.Tx, s *state) error {
		edit(s)
		_, err := tx.Exec(ctx, `UPDATE profiled_cluster SET erased = $1`, stored.Bytes())
		return catalogError(ctx, err)
	})
}

// everyID lists, in queries of local tables, all the IDs that a version has anything of.
func (e *Engine) everyID(v *version) []string {
	lists, tables := []string{"SELECT '' AS id WHERE false"}, slices.Sorted(maps.Values(v.Sets))
	for _, w := range v.Wide {
		tables = append(tables, w.Name)
	}
	for _, table := range tables {
		lists = append(lists, "SELECT id FROM "+e.local(table))
	}
	if users := e.eventUsers(v); users != "" {
		lists = append(lists, users)
	}
	return lists
}

// Erase implements engine.Engine. It lists even the IDs that it does not know: a running load may be about to bring them in.
func (e *Engine) Erase(ids []string) (known int, err error) {
	ctx := e.life
	d, err := e.begin(ctx, writing)
	if err != nil {
		return 0, err
	}
	defer d.end()
	users, err := numberIDs(ctx, column.IDCells(ids), len(ids), tagstore.NoneErased())
	if err != nil {
		return 0, err
	}
	table, err := d.upload(ctx, "erased", users)
	if err != nil {
		return 0, err
	}
	if known, err = e.countIDs(ctx, e.everyID(d.base), e.inSet(table)+" AND "+e.notErased(d.base)); err != nil {
		return 0, err
	}
	if earlier := d.base.Erased; earlier != "" {
		if err := e.fill(ctx, table, statement{sql: "SELECT DISTINCT id, 0 AS place FROM " + e.local(earlier)}); err != nil {
			return 0, err
		}
		if err := e.settle(ctx, table); err != nil {
			return 0, err
		}
	}
	return known, d.bar(ctx, ids, true, func(s *state) { s.Erased = table })
}

// Readmit implements engine.Engine.
func (e *Engine) Readmit(ctx context.Context, id string) (was, unpurged bool, err error) {
	d, err := e.begin(ctx, writing)
	if err != nil {
		return false, false, err
	}
	defer d.end()
	erased, err := d.erased(ctx)
	if err != nil || !erased.Bars(id) {
		return false, false, err
	}
	if d.base.Erased != "" {
		p := new(chsql.Params)
		n, err := e.number(ctx, statement{fmt.Sprintf("SELECT count() FROM %s WHERE id = %s", e.table(d.base.Erased), p.Text(id)), p})
		if err != nil || n > 0 {
			return true, n > 0, err
		}
	}
	return true, false, d.bar(ctx, []string{id}, false, func(*state) {})
}
