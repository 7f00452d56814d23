package outside

import (
	"os/exec"
	"testing"
)

// Chromium returns the path of a browser: the one on PATH, or else $PROFILED_TEST_CHROMIUM.
func Chromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return need(t, "PROFILED_TEST_CHROMIUM", "the path of Chromium, or put chromium on PATH")
}
