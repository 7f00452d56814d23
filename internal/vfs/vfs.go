// Package vfs is the store's only way to its files: durable writes and read-only mappings in one directory.
// Tests replace the disk with Memory, which can crash.
package vfs

import (
	"errors"
	"fmt"
	"io"
)

// Dir is a flat directory. A file's bytes are durable after its Sync, and its name after the directory's.
type Dir interface {
	Create(name string) (File, error)
	Map(name string) (*Mapping, error)
	Rename(from, to string) error
	Remove(name string) error
	List() ([]string, error)
	Sync() error
	// Path names a file in messages.
	Path(name string) string
}

// File is a new file, written from start to end.
type File interface {
	io.WriteCloser
	Sync() error
}

// Mapping is a file's content, valid until Close.
type Mapping struct {
	Data  []byte
	Close func() error
}

// Write creates a file with what fill writes, and makes its bytes durable.
func Write(dir Dir, name string, fill func(io.Writer) error) error {
	file, err := dir.Create(name)
	if err != nil {
		return err
	}
	if err := fill(file); err != nil {
		return errors.Join(err, file.Close())
	}
	return errors.Join(file.Sync(), file.Close())
}

// ErrUnsure marks a failure of Replace after which a crash may leave either content. After others it leaves the old.
var ErrUnsure = errors.New("the change may be on the disk all the same")

// Replace gives a file new content, durably: a crash leaves the old or the new. Files created before it are in the
// directory by the time the new content is.
func Replace(dir Dir, name string, content []byte) error {
	next := name + ".next"
	err := Write(dir, next, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	if err == nil {
		err = dir.Sync()
	}
	if err != nil {
		return err
	}
	if err = dir.Rename(next, name); err == nil {
		err = dir.Sync()
	}
	if err != nil {
		return fmt.Errorf("%w; %w", err, ErrUnsure)
	}
	return nil
}
