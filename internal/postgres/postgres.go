// Package postgres connects to PostgreSQL without letting a password into an error.
package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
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

// Connect opens one connection.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := Parse(url)
	if err != nil {
		return nil, err
	}
	return pgx.ConnectConfig(ctx, config)
}
