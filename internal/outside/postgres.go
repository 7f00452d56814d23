package outside

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres creates a database that lasts as long as the test, runs some statements in it, and returns its URL.
func Postgres(t testing.TB, statements ...string) string {
	t.Helper()
	server := need(t, "PROFILED_TEST_POSTGRES", "the URL of a PostgreSQL superuser, or run the tests under .ci/with-servers")
	database, err := url.Parse(server)
	check(t, err)
	database.Path = "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE DATABASE "+database.Path)
	t.Cleanup(func() { execute(t, server, "DROP DATABASE "+database.Path+" WITH (FORCE)") })
	for _, statement := range statements {
		execute(t, database.String(), statement)
	}
	return database.String()
}

func execute(t testing.TB, database, statement string) {
	t.Helper()
	ctx := context.Background() // the test's own has ended by its cleanup
	conn, err := pgx.Connect(ctx, database)
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	check(t, err)
}
