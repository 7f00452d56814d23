package host

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"profiled/internal/vfs"
)

// Token returns the admin token that the data directory keeps, and makes one the first time.
func (h *Host) Token() (string, error) {
	stored, err := os.ReadFile(filepath.Join(h.dir, tokenFile))
	if token := strings.TrimSpace(string(stored)); token != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	token := rand.Text()
	return token, vfs.Replace(vfs.Disk(h.dir), tokenFile, []byte(token+"\n"))
}
