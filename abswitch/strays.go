package abswitch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"
)

// confirm makes sure that the manifest on the disk is the current one. It needs the committing lock.
func (s *Store) confirm() error {
	if s.unsure {
		return s.write(s.current.Manifest)
	}
	return nil
}

// remove removes files, and keeps those that it cannot for the next sweep.
func (s *Store) remove(names ...string) (first error) {
	for _, name := range names {
		if err := s.dir.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.addStrays(name)
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (s *Store) addStrays(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.strays = append(s.strays, names...)
}

// sweep removes the strays. It needs the committing lock, and a manifest that is sure.
func (s *Store) sweep() error {
	s.mu.Lock()
	strays := s.strays
	s.strays = nil
	s.mu.Unlock()
	return s.remove(strays...)
}

// AwaitRemovals returns once the files that the manifest has stopped listing are gone, which waits for the requests
// that still read them, or once ctx ends.
func (s *Store) AwaitRemovals(ctx context.Context) error {
	s.mu.Lock()
	var outgoing []string
	for name := range s.files {
		if s.current.files[name] == nil {
			outgoing = append(outgoing, name)
		}
	}
	s.mu.Unlock()
	for ; len(outgoing) > 0 && ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		s.mu.Lock()
		outgoing = slices.DeleteFunc(outgoing, func(name string) bool { return !s.files[name] })
		s.mu.Unlock()
	}
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.confirm(); err != nil {
		return err
	}
	return s.sweep()
}
