// Package catalog keeps what people author, and the record of what they did: tag notes, audiences, tokens, jobs and
// the audit trail. It is one SQL implementation, on SQLite or on PostgreSQL, and holds no ordinals.
package catalog

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"profiled/internal/postgres"
)

//go:embed migrations
var migrations embed.FS

const versionTable = "profiled_version"

// Catalog is safe for concurrent use.
type Catalog struct {
	db *sql.DB
	// log takes jobs and the audit trail. On SQLite it does not wait for the disk, so that an export need not: its last
	// rows survive the end of the process, but not of the machine.
	log *sql.DB
	// shared says that other servers may write too.
	shared bool
	// peers is set once they are known to.
	peers  *Peers
	config *pgx.ConnConfig
	// where is the file, or else words for the database.
	where string

	// loading guards changes.
	loading  sync.Mutex
	changes  int
	authored atomic.Pointer[Authored]
}

// OpenFile opens or creates a catalog in a SQLite file.
func OpenFile(ctx context.Context, path string) (*Catalog, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) // SQLite would let everyone read it
	if err != nil {
		return nil, err
	}
	c := &Catalog{where: path}
	open := func(synchronous string) *sql.DB {
		options := "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=secure_delete(on)&_pragma=synchronous("
		return openSQLite(path, options+synchronous+")")
	}
	c.db, c.log = open("full"), open("normal")
	if err := errors.Join(file.Close(), c.migrate(ctx, goose.DialectSQLite3)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Join(err, c.Close()))
	}
	return c, nil
}

func openSQLite(absolutePath, options string) *sql.DB {
	db, _ := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: absolutePath, RawQuery: options}).String()) // it connects later
	db.SetMaxOpenConns(1)
	return db
}

// OpenURL opens or creates a catalog in a PostgreSQL database.
func OpenURL(ctx context.Context, url string) (*Catalog, error) {
	config, err := postgres.Parse(url)
	if err != nil {
		return nil, fmt.Errorf("the catalog: %w", err)
	}
	c := &Catalog{db: stdlib.OpenDB(*postgres.Watched(config)), shared: true, config: config, where: "the PostgreSQL database " + config.Database}
	c.log = c.db
	c.db.SetMaxOpenConns(8)
	c.db.SetMaxIdleConns(8)
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 60))
	if err == nil {
		err = c.migrate(ctx, goose.DialectPostgres, goose.WithSessionLocker(locker))
	}
	if err == nil {
		_, err = c.db.ExecContext(ctx, peersSchema)
	}
	if err != nil {
		return nil, fmt.Errorf("the catalog: %w", errors.Join(err, c.Close()))
	}
	return c, nil
}

func (c *Catalog) migrate(ctx context.Context, dialect goose.Dialect, options ...goose.ProviderOption) error {
	files, _ := fs.Sub(migrations, "migrations")
	provider, err := goose.NewProvider(dialect, c.db, files, append(options, goose.WithTableName(versionTable))...)
	if err != nil {
		return err
	}
	have, latest, err := provider.GetVersions(ctx)
	if err == nil && have > latest {
		return newer(have, latest)
	} else if err == nil && have == latest {
		return nil
	}
	if _, err = provider.Up(ctx); err == nil && !c.shared {
		_, err = c.db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)") // CheckFileVersion reads only the main file
	}
	return err
}

// Close closes the database.
func (c *Catalog) Close() error { return errors.Join(c.log.Close(), c.db.Close()) }

// NewID returns a name that is unique, and sorts by time.
func NewID(now time.Time) string { return fmt.Sprintf("%013x%s", now.UnixMicro(), rand.Text()[:4]) }

// collect runs a query, and scans each row into the places that fields gives for a T.
func collect[T any](ctx context.Context, db querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// micros scans a stored time.
type micros struct{ *time.Time }

func (m micros) Scan(value any) error {
	n, ok := value.(int64)
	if *m.Time = time.UnixMicro(n); !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	return nil
}

// statement is SQL and its arguments.
type statement []any

// change runs statements in one transaction, and has the authored tables read again.
func (c *Catalog) change(ctx context.Context, statements ...statement) error {
	c.loading.Lock()
	defer c.loading.Unlock()
	defer c.authored.Store(nil)
	if c.changes++; c.peers != nil {
		statements = append([]statement{{`UPDATE profiled_changes SET changes = changes + 1`}}, statements...)
	}
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	err = c.named(c.matchChecksum(ctx, tx)) // or the new one would vouch for damage
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = tx.ExecContext(ctx, statements[i][0].(string), statements[i][1:]...)
	}
	if err == nil {
		err = c.storeChecksum(ctx, tx)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// IsFull reports whether an error is that the catalog's file cannot grow.
func IsFull(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlitecodes.SQLITE_FULL
}
