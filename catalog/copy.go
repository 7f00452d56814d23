package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// All tables are in one of these. Those of the history grow without bound, and start with an id.
var (
	authoredTables = []string{"profiled_tag_notes", "profiled_audiences", "profiled_tokens", "profiled_settings"}
	sizesTable     = "profiled_audience_sizes"
	historyTables  = []string{"profiled_jobs", "profiled_audit"}
)

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// dump returns a table's rows as the statements that would insert them.
func dump(ctx context.Context, db querier, table, clauses string, args ...any) (inserts []statement, err error) {
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+table+" "+clauses, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	marks, places := make([]string, len(columns)), make([]any, len(columns))
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
	}
	insert := "INSERT INTO " + table + " VALUES (" + strings.Join(marks, ", ") + ")"
	for err == nil && rows.Next() {
		row := append(statement{insert}, make([]any, len(columns))...)
		for i := range places {
			places[i] = &row[1+i]
		}
		inserts, err = append(inserts, row), rows.Scan(places...)
	}
	return inserts, cmp.Or(err, rows.Err())
}

// CopyAuthored copies all but the history, as it is at one moment, into an empty catalog.
func (c *Catalog) CopyAuthored(ctx context.Context, to *Catalog) error {
	if err := c.checkAuthored(ctx); err != nil {
		return err
	}
	tx, err := c.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return c.named(err)
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	var inserts []statement
	for _, table := range append(slices.Clip(authoredTables), sizesTable) {
		rows, err := dump(ctx, tx, table, "")
		if err != nil {
			return c.named(err)
		}
		inserts = append(inserts, rows...)
	}
	return to.change(ctx, inserts...)
}

// CopyHistory copies the jobs and the audit trail into a catalog that has neither. It takes a page at a time, so that
// nobody waits for long to add to them.
func (c *Catalog) CopyHistory(ctx context.Context, to *Catalog) error {
	for _, table := range historyTables {
		for last := any(""); ; {
			page, err := dump(ctx, c.log, table, "WHERE id > $1 ORDER BY id LIMIT 5000", last)
			if err != nil {
				return c.named(err)
			} else if len(page) == 0 {
				break
			} else if err := to.change(ctx, page...); err != nil {
				return err
			}
			last = page[len(page)-1][1]
		}
	}
	return nil
}

// Empty reports whether no table has a row.
func (c *Catalog) Empty(ctx context.Context) (bool, error) {
	for _, table := range slices.Concat(authoredTables, historyTables, []string{sizesTable}) {
		if rows, err := dump(ctx, c.db, table, "LIMIT 1"); err != nil || len(rows) > 0 {
			return false, err
		}
	}
	return true, nil
}
