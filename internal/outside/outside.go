// Package outside finds what tests need beyond the repository: data that others made, and real servers.
package outside

import (
	"os"
	"path/filepath"
	"testing"
)

// need returns an environment variable. Without it the test is skipped, except in CI, where a skip would hide that the
// test never runs.
func need(t testing.TB, variable, meaning string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CI") == "true" {
		t.Fatalf("set %s to %s", variable, meaning)
	} else if value == "" {
		t.Skipf("set %s to %s", variable, meaning)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Path returns the absolute path of a file or directory under $PROFILED_TEST_DATA.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(need(t, "PROFILED_TEST_DATA", "the absolute path of the public test data"), name))
	check(t, err)
	_, err = os.Stat(path)
	check(t, err)
	return path
}
