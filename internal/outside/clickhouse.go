package outside

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// ClickHouse creates a database that lasts as long as the test, and returns its URL and the name of a cluster.
func ClickHouse(t testing.TB) (database, cluster string) {
	t.Helper()
	server := need(t, "PROFILED_TEST_CLICKHOUSE", "the URL of ClickHouse's HTTP interface, or run the tests under .ci/with-servers")
	cluster = need(t, "PROFILED_TEST_CLICKHOUSE_CLUSTER", "the name of a cluster on that server")
	address, err := url.Parse(server)
	check(t, err)
	address.Path = "/"
	server, name := address.String(), "test_"+strings.ToLower(rand.Text())
	target := name
	if AskClickHouse(t, server, "SELECT countIf(NOT is_local) FROM system.clusters WHERE cluster = {name:String}",
		map[string]string{"param_name": cluster}) != "0" {
		target += " ON CLUSTER `" + cluster + "`"
	}
	AskClickHouse(t, server, "CREATE DATABASE "+target, nil)
	t.Cleanup(func() { AskClickHouse(t, server, "DROP DATABASE "+target+" SYNC", nil) })
	address.Path += name
	return address.String(), cluster
}

// AskClickHouse runs a statement in the database with a URL, and returns the answer as tab-separated text.
func AskClickHouse(t testing.TB, database, statement string, fields map[string]string) string {
	t.Helper()
	answer, err := TryClickHouse(database, statement, fields)
	check(t, err)
	return answer
}

// TryClickHouse is AskClickHouse for a statement that may fail.
func TryClickHouse(database, statement string, fields ...map[string]string) (string, error) {
	address, err := url.Parse(database)
	if err != nil {
		return "", err
	}
	query := url.Values{"database": {cmp.Or(strings.Trim(address.Path, "/"), "default")}}
	for _, some := range fields {
		for name, value := range some {
			query.Set(name, value)
		}
	}
	address.Path, address.RawQuery = "/", query.Encode()
	response, err := http.Post(address.String(), "text/plain", strings.NewReader(statement))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return strings.TrimSuffix(string(answer), "\n"), err
}
