package outside

import (
	"os"
	"os/exec"
	"testing"
)

// Programs skips a test unless some programs are on PATH. In CI it fails instead.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}
