// Package outside finds the test data that others made, which stays out of the repository.
package outside

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of a file or directory under $PROFILED_TEST_DATA. Without that variable it skips the
// test, except in CI, where a skip would hide that the test never runs.
func Path(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("PROFILED_TEST_DATA")
	if root == "" {
		const message = "set PROFILED_TEST_DATA to the absolute path of the public test data"
		if os.Getenv("CI") == "true" {
			t.Fatal(message)
		}
		t.Skip(message)
	}
	path, err := filepath.Abs(filepath.Join(root, name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
