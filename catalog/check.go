package catalog

import (
	"context"
	"fmt"
	"strings"
)

// Where names the catalog in messages.
func (c *Catalog) Where() string { return c.where }

// Check returns what is wrong with the database: it has SQLite check its file, and reads the tables afresh.
func (c *Catalog) Check(ctx context.Context) error {
	if !c.shared {
		// A connection of its own has nothing cached, and keeps nobody waiting.
		db := openSQLite(c.where, "mode=ro&_pragma=busy_timeout(30000)")
		defer db.Close()
		findings, err := collect(ctx, db, func(line *string) []any { return []any{line} }, "PRAGMA integrity_check(3)")
		if err != nil {
			return err
		} else if all := strings.Join(findings, "; "); all != "ok" {
			return fmt.Errorf("it fails SQLite's check: %s", all)
		}
	}
	c.authored.Store(nil)
	if _, err := c.Authored(ctx); err != nil {
		return err
	}
	if _, err := c.Jobs(ctx, "", keptJobs); err != nil {
		return err
	}
	_, err := c.Audit(ctx, "", 1)
	return err
}
