// Package backup is the form of a backup: a tar archive of plain files. Its last entry has a digest of all the others,
// since an archive that is cut between two files is a valid one.
package backup

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// The entries are those of a data directory.
const (
	Catalog     = "catalog.db"
	StorePrefix = "store/"
)

// A backup ends with one of these.
const (
	wholeEntry  = "WHOLE"
	failedEntry = "FAILED"
)

// Writer writes a backup.
type Writer struct {
	archive *tar.Writer
	digest  *xxh3.Hasher
}

// NewWriter starts a backup.
func NewWriter(out io.Writer) *Writer { return &Writer{tar.NewWriter(out), xxh3.New()} }

// Add writes a file.
func (w *Writer) Add(name string, data []byte) error {
	err := w.archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o600, ModTime: time.Now()})
	if err == nil {
		_, _ = fmt.Fprintln(w.digest, name, len(data))
		_, err = io.MultiWriter(w.digest, w.archive).Write(data)
	}
	return err
}

// Finish marks the backup as whole or, given a failure, tells the reader of that and returns it.
func (w *Writer) Finish(failure error) error {
	if failure != nil {
		_ = w.Add(failedEntry, []byte(failure.Error())) // the failure may be the reader's
		return failure
	}
	return errors.Join(w.Add(wholeEntry, digestOf(w.digest)), w.archive.Close())
}

func digestOf(h *xxh3.Hasher) []byte { return fmt.Appendf(nil, "xxh3 %016x\n", h.Sum64()) }

// Read gives each file of a backup to take, which must not trust its name. Without an error, the backup was whole.
func Read(in io.Reader, take func(name string, size int64, content io.Reader) error) error {
	archive, digest := tar.NewReader(in), xxh3.New()
	for {
		entry, err := archive.Next()
		switch {
		case err != nil:
			return broken(err)
		case !plain(entry):
			return fmt.Errorf("this is no backup: %.80q is not a plain file", entry.Name)
		case entry.Name == wholeEntry || entry.Name == failedEntry:
			return readEnd(archive, entry.Name, digestOf(digest))
		}
		_, _ = fmt.Fprintln(digest, entry.Name, entry.Size)
		content := io.TeeReader(archive, digest)
		if err = take(entry.Name, entry.Size, content); err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return broken(err)
		} else if err != nil {
			return err
		}
	}
}

// plain excludes links and devices, and sparse files, of which a small archive could fill a disk.
func plain(entry *tar.Header) bool {
	for key := range entry.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return false
		}
	}
	return entry.Typeflag == tar.TypeReg
}

func readEnd(archive *tar.Reader, name string, digest []byte) error {
	text, err := io.ReadAll(io.LimitReader(archive, 4096))
	switch {
	case err != nil:
		return broken(err)
	case name == failedEntry:
		return fmt.Errorf("the backup failed: %s", strings.Trim(fmt.Sprintf("%q", text), `"`))
	case string(text) != string(digest):
		return errors.New("the backup is damaged: it fails its checksum")
	}
	if _, err := archive.Next(); err == nil {
		return errors.New("this is no backup: it goes on after its end")
	} else if !errors.Is(err, io.EOF) {
		return broken(err)
	}
	return nil
}

func broken(cause error) error { return fmt.Errorf("the backup is cut short or damaged: %w", cause) }
