package abswitch

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"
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
	name = fmt.Sprintf("%08d.%s", d.store.nextFile.Add(1), kind)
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

// Commit is Store.Commit once the draft's files are durable. The edit must list all of them.
func (d *Draft) Commit(edit func(*Manifest) error) error {
	if err := d.syncing.Wait(); err != nil {
		return err
	}
	s := d.store
	s.committing.Lock()
	defer s.committing.Unlock()
	next := s.current.clone()
	if err := edit(next); err != nil {
		return err
	}
	next.NextFile = int(s.nextFile.Load())
	if err := s.write(next); err != nil {
		// The new manifest may have reached the disk all the same. Unless the old one is safely back, the draft's
		// files stay, for the next start to keep or sweep.
		if s.write(s.current.Manifest) != nil {
			d.names = nil
		}
		return err
	}
	d.names = nil
	s.publish(next)
	return nil
}

// Abandon removes the draft's files, unless they were committed. Any that it cannot, the next start sweeps.
func (d *Draft) Abandon() {
	_ = d.syncing.Wait()
	for _, name := range d.names {
		_ = d.store.dir.Remove(name)
	}
	d.names = nil
}
