package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
	"profiled/internal/fault"
)

// batchOf lists the values that make a batch with some tags.
func (sc *scope) batchOf(tags []column.Field) string {
	values := []string{"id"}
	if sc.snapshot.integers {
		values[0] = "n"
	}
	for _, tag := range tags {
		values = append(values, sc.tag(tag.Name))
	}
	return strings.Join(values, ", ")
}

// batches runs a query of batchOf.
func (s *snapshot) batches(ctx context.Context, query statement, tags []column.Field, each func(*column.Batch) error) error {
	types := []column.Type{text}
	if s.integers {
		types[0] = integer
	}
	for _, tag := range tags {
		types = append(types, tag.Type)
	}
	return s.engine.query(ctx, query, types, func(b block) error { return each(&column.Batch{IDs: b.columns[0], Columns: b.columns[1:]}) })
}

// choosing is a query of some values of the users that an export keeps. The IDs settle ties, so that it always keeps the same.
func (sc *scope) choosing(values string, export engine.Export) (statement, error) {
	var keys []string
	for _, order := range export.Order {
		keys = append(keys, sc.tag(order.Tag)+map[bool]string{true: " DESC"}[order.Descending]+" NULLS LAST")
	}
	if len(keys) == 0 && export.Limit < 0 {
		return sc.selecting(values, export.Cond, "")
	} else if len(keys) == 0 && !export.Paged {
		keys = append(keys, sc.Draw(export.Seed))
	}
	if keys = append(keys, "n"); !sc.snapshot.integers {
		keys = append(keys, "id")
	}
	rest := "ORDER BY " + strings.Join(keys, ", ")
	if export.After != "" {
		n, isInt := column.IntID(export.After)
		if !isInt {
			n = 0
		}
		rest = fmt.Sprintf("AND (n > %s OR n = %[1]s AND id > %s) %s", sc.Int(n), sc.Text(export.After), rest)
	}
	if export.Limit >= 0 {
		rest += fmt.Sprint(" LIMIT ", export.Limit)
	}
	return sc.selecting(values, export.Cond, rest)
}

func (s *snapshot) Export(ctx context.Context, export engine.Export, sink engine.Sink) error {
	if export.After != "" {
		if err := s.checkCursor(ctx, export.After); err != nil {
			return err
		}
	}
	sc := s.scope(ctx, new(chsql.Params), export.Cond)
	query, err := sc.choosing(sc.batchOf(export.Columns), export)
	if err != nil {
		return err
	}
	if rows := valuesTogether / (1 + len(export.Columns)); rows < bits.BlockRows {
		query.sql += fmt.Sprint(" SETTINGS max_block_size = ", rows)
	}
	return s.batches(ctx, query, export.Columns, func(batch *column.Batch) error {
		finish, err := sink(batch)
		if err != nil {
			return err
		}
		return finish()
	})
}

// checkCursor refuses to go on after somebody whom no page can have ended with.
func (s *snapshot) checkCursor(ctx context.Context, id string) error {
	p := new(chsql.Params)
	lists := []string{"SELECT '' AS id WHERE false"}
	for _, w := range s.Wide {
		lists = append(lists, fmt.Sprintf("SELECT id FROM %s WHERE %s", s.engine.local(w.Name), idsAmong(p, []string{id})))
	}
	if users := s.engine.eventUsers(s.version); users != "" {
		lists = append(lists, users)
	}
	n, err := s.engine.number(ctx, statement{"SELECT count() FROM " + s.engine.distinctIDs(lists, "id = "+p.Text(id)), p})
	if err == nil && n == 0 {
		return fault.NotFound.Errorf("there is no user %q to go on after; start from the first page", id)
	}
	return err
}
