package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"profiled/internal/fault"
)

// Peers is how servers that answer for one store leave each other what a single one keeps in memory.
type Peers struct {
	db     *sql.DB
	config *pgx.ConnConfig
}

// The shelf has nothing that must outlast a crash, and is kept out of PostgreSQL's own log since it has users' data.
const peersSchema = `
	SELECT pg_advisory_xact_lock(1886547814, 1);
	CREATE UNLOGGED TABLE IF NOT EXISTS profiled_shelf (
		name BYTEA, piece INTEGER, value BYTEA NOT NULL, expires TIMESTAMPTZ NOT NULL, PRIMARY KEY (name, piece)
	);
	CREATE TABLE IF NOT EXISTS profiled_changes AS SELECT 0::BIGINT AS changes`

// Join makes a catalog in PostgreSQL show every other server's changes at once, for a round trip at each use.
func (c *Catalog) Join() *Peers {
	c.peers = &Peers{c.db, c.config}
	return c.peers
}

func unavailable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fault.Unavailable.Errorf("the catalog in PostgreSQL: %w", err)
}

// changes counts those that all servers have made to the authored tables.
func (p *Peers) changes(ctx context.Context) (n int, err error) {
	err = p.db.QueryRowContext(ctx, `SELECT changes FROM profiled_changes`).Scan(&n)
	return n, unavailable(ctx, err)
}

// LockAuthoring waits until no other server is checking and changing the authored tables.
func (p *Peers) LockAuthoring(ctx context.Context) (unlock func(), err error) {
	conn, err := p.db.Conn(ctx)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	unlock = func() {
		if _, err := conn.ExecContext(context.Background(), `SELECT pg_advisory_unlock_all()`); err != nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // ends the session, and so its lock
		}
		_ = conn.Close()
	}
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock(1886547814, 2)`); err != nil {
		unlock()
		return nil, unavailable(ctx, err)
	}
	return unlock, nil
}

// Claim takes some long work for this server, until release or the server's end. Release is nil if another has it.
func (p *Peers) Claim(ctx context.Context, work string) (release func(), err error) {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	release = func() { _ = conn.Close(context.Background()) } // the lock ends either way
	var claimed bool
	if err = conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(1886547815, hashtext($1))`, work).Scan(&claimed); !claimed {
		release()
		return nil, unavailable(ctx, err)
	}
	return release, nil
}

// Put leaves a piece of something under a name, for a while.
func (p *Peers) Put(ctx context.Context, name string, piece int, value []byte, life time.Duration) error {
	_, err := p.db.ExecContext(ctx, `INSERT INTO profiled_shelf VALUES ($1, $2, $3, now() + $4 * interval '1 second')
		ON CONFLICT (name, piece) DO UPDATE SET value = excluded.value, expires = excluded.expires`, []byte(name), piece, value, life.Seconds())
	return unavailable(ctx, err)
}

// Get returns a piece, or nil.
func (p *Peers) Get(ctx context.Context, name string, piece int) ([]byte, error) {
	return p.value(ctx, `SELECT value FROM profiled_shelf WHERE name = $1 AND piece = $2 AND expires > now()`, []byte(name), piece)
}

// Take removes all the pieces of a name. It returns the first, to only one of those who ask.
func (p *Peers) Take(ctx context.Context, name string) ([]byte, error) {
	return p.value(ctx, `WITH taken AS (DELETE FROM profiled_shelf WHERE name = $1 RETURNING *)
		SELECT value FROM taken WHERE piece = 0 AND expires > now()`, []byte(name))
}

func (p *Peers) value(ctx context.Context, query string, args ...any) (value []byte, err error) {
	if err = p.db.QueryRowContext(ctx, query, args...).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, unavailable(ctx, err)
}

// Sweep removes what has expired.
func (p *Peers) Sweep(ctx context.Context) error {
	_, err := p.db.ExecContext(ctx, `DELETE FROM profiled_shelf WHERE expires < now()`)
	return unavailable(ctx, err)
}
