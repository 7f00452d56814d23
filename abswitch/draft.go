package abswitch

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"profiled/internal/vfs"
)

// Draft is new files on their way into the manifest. It is safe for concurrent use until Commit or Abandon.
type Draft struct {
	store   *Store
	mu      sync.Mutex
	names   []string
	syncing errgroup.Group
}

// Begin starts a draft.
func (s *Store) Begin() *Draft {
	d := &Draft{store: s}
	d.syncing.SetLimit(16)
	return d
}

// Write creates a file, whose name ends in kind. The file is synced in the background while the caller goes on.
func (d *Draft) Write(kind string, fill func(io.Writer) error) (name string, err error) {
	name = d.store.newName(kind)
	d.mu.Lock()
	d.names = append(d.names, name)
	d.mu.Unlock()
	file, err := d.store.dir.Create(name)
	if err != nil {
		return "", err
	}
	defer d.syncing.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	return name, fill(file)
}

func (s *Store) newName(kind string) string { return fmt.Sprintf("%08d.%s", s.nextFile.Add(1), kind) }

// ReadFile returns a copy of a file that Write has finished.
func (d *Draft) ReadFile(name string) ([]byte, error) {
	mapping, err := d.store.dir.Map(name)
	if err != nil {
		return nil, err
	}
	return slices.Clone(mapping.Data), mapping.Close()
}

// Wait returns once the files so far are durable.
func (d *Draft) Wait() error { return d.syncing.Wait() }

// Commit is Store.Commit for an edit that lists the draft's files, and may write more. Abandon removes the rest.
func (d *Draft) Commit(edit func(*Manifest) error) error {
	s := d.store
	s.committing.Lock()
	defer s.committing.Unlock()
	next := s.current.clone()
	if err := edit(next); err != nil {
		return err
	}
	if err := d.Wait(); err != nil {
		return err
	}
	next.NextFile = int(s.nextFile.Load())
	if err := s.write(next); err != nil {
		if errors.Is(err, vfs.ErrUnsure) && s.confirm() != nil { // the manifest on the disk may need the files
			s.addStrays(d.names...)
			d.names = nil
		}
		return err
	}
	s.publish(next)
	d.names = slices.DeleteFunc(d.names, func(name string) bool { return s.current.files[name] != nil })
	_ = s.sweep() // the next commit tries again
	return nil
}

// Abandon removes the draft's files, unless they were committed.
func (d *Draft) Abandon() {
	_ = d.syncing.Wait()
	_ = d.store.remove(d.names...)
	d.names = nil
}
