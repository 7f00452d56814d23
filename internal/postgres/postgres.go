// Package postgres connects to PostgreSQL without letting a password into an error.
package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Parse reads a URL, and takes what it lacks from PGPASSWORD, ~/.pgpass and their kin.
func Parse(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // pgx quotes the URL, and cannot hide the password of one that it could not parse
		return nil, errors.New("this is not a PostgreSQL URL like postgres://user@host:5432/database; percent-encode a password, or put it in PGPASSWORD")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 15 * time.Second
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// Watched has the server end the session of a machine that has vanished, and with it its locks, within half a minute.
func Watched(config *pgx.ConnConfig) *pgx.ConnConfig {
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3").Close()
	}
	return config
}

// Pool returns a pool of at most size connections, which it opens as they are needed.
func Pool(url string, size int32) (*pgxpool.Pool, error) {
	connection, err := Parse(url)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the URL's pool_ options are wrong")
	}
	config.ConnConfig, config.MaxConns = Watched(connection), size
	return pgxpool.NewWithConfig(context.Background(), config)
}

// Connect opens one connection.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := Parse(url)
	if err != nil {
		return nil, err
	}
	return pgx.ConnectConfig(ctx, config)
}
