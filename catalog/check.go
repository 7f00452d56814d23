package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/stdlib"

	"profiled/internal/pieces"
	"profiled/internal/postgres"
)

// Where names the catalog in messages.
func (c *Catalog) Where() string { return c.where }

func (c *Catalog) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.where, err)
}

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
	if err := c.checkAuthored(ctx); err != nil {
		return err
	}
	_, err := c.Jobs(ctx, "", keptJobs)
	return err
}

func (c *Catalog) checkAuthored(ctx context.Context) error {
	c.authored.Store(nil)
	_, err := c.Authored(ctx)
	return err
}

// SQLite has no checksums, and a changed byte in an audience would change who is counted or contacted. So the file's
// user_version is a checksum of the authored tables, which is 0 while they are empty. A migration that changes their rows
// must store it again.
func checksum(ctx context.Context, db querier) (sum int32, err error) {
	for _, table := range authoredTables {
		rows, err := dump(ctx, db, table, "")
		if err != nil {
			return 0, err
		}
		for _, row := range rows {
			sum += int32(pieces.Checksum(fmt.Appendln(nil, row[1:]...)))
		}
	}
	return sum, nil
}

func (c *Catalog) storeChecksum(ctx context.Context, tx *sql.Tx) error {
	if c.shared {
		return nil
	}
	sum, err := checksum(ctx, tx)
	if err == nil {
		_, err = tx.ExecContext(ctx, fmt.Sprint("PRAGMA user_version = ", sum))
	}
	return err
}

func (c *Catalog) matchChecksum(ctx context.Context, db querier) error {
	if c.shared {
		return nil
	}
	sum, err := checksum(ctx, db)
	stored, failed := collect(ctx, db, func(n *int32) []any { return []any{n} }, "PRAGMA user_version")
	if err = errors.Join(err, failed); err == nil && stored[0] != sum {
		return errors.New("its audiences, tokens, notes and settings fail their checksum")
	}
	return err
}

// ErrNewer is for a catalog that a later version of the program has changed.
var ErrNewer = errors.New("upgrade profiled")

// CheckFileVersion returns ErrNewer for a SQLite catalog that OpenFile would refuse so, and leaves any other fault to
// that. Unlike it, it writes nothing and makes no file.
func CheckFileVersion(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return checkVersion(ctx, openSQLite(path, "mode=ro&immutable=1"), path)
}

// CheckURLVersion is CheckFileVersion for OpenURL.
func CheckURLVersion(ctx context.Context, url string) error {
	config, err := postgres.Parse(url)
	if err != nil {
		return fmt.Errorf("the catalog: %w", err)
	}
	return checkVersion(ctx, stdlib.OpenDB(*config), "the catalog")
}

func checkVersion(ctx context.Context, db *sql.DB, where string) error {
	defer db.Close()
	var have int64
	_ = db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+versionTable).Scan(&have)
	if files, _ := migrations.ReadDir("migrations"); have > int64(len(files)) {
		return fmt.Errorf("%s: %w", where, newer(have, int64(len(files))))
	}
	return nil
}

func newer(have, latest int64) error {
	return fmt.Errorf("it has version %d, and this version of profiled reads up to %d; %w", have, latest, ErrNewer)
}
