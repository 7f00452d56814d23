package abswitch

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"profiled/internal/vfs"
)

// Store is an open store. Its caller holds the directory's lock.
type Store struct {
	dir      vfs.Dir
	nextFile atomic.Int64
	// committing lets one commit run at a time; mu guards current and all counts of references.
	committing, mu sync.Mutex
	current        *Snapshot
	// files are all that any snapshot has listed, until they are removed.
	files    map[string]bool
	removing sync.WaitGroup
	// unsure, under committing, says that a commit has failed so late that its manifest may be the one on the disk.
	unsure bool
	// strays, under mu, are files that nothing needs but such a manifest, or that could not be removed.
	strays []string
}

var dataFile = regexp.MustCompile(`^\d{8,}\.[a-z]+$`)

// Open opens the store in dir, or creates it in the given zone, and removes what interrupted work left behind.
func Open(dir vfs.Dir, zone string) (*Store, error) {
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !dataFile.MatchString(name) })
	s := &Store{dir: dir, files: map[string]bool{}}
	manifest, err := s.read()
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(names) > 0:
		return nil, fmt.Errorf("%s is missing, though the store has data; restore it from a backup", dir.Path(ManifestName))
	case errors.Is(err, fs.ErrNotExist):
		manifest = &Manifest{Zone: zone}
		err = s.write(manifest)
	case err == nil:
		// The manifest may be one whose commit never finished. It must last before anything goes on its word.
		err = dir.Sync()
	}
	if err != nil {
		return nil, err
	}
	s.nextFile.Store(int64(manifest.NextFile))
	s.publish(manifest)
	for _, name := range names {
		if s.current.files[name] == nil {
			if err := dir.Remove(name); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *Store) read() (*Manifest, error) {
	mapping, err := s.dir.Map(ManifestName)
	if err != nil {
		return nil, err
	}
	manifest, err := decodeManifest(s.dir.Path(ManifestName), mapping.Data)
	return manifest, errors.Join(err, mapping.Close())
}

func (s *Store) write(manifest *Manifest) error {
	encoded, err := manifest.encode()
	if err != nil {
		return err
	}
	if err = vfs.Replace(s.dir, ManifestName, encoded); err == nil || errors.Is(err, vfs.ErrUnsure) {
		s.unsure = err != nil
	}
	return err
}

// Commit edits a copy of the manifest and makes it durable and current. If edit fails, nothing changes.
func (s *Store) Commit(edit func(*Manifest) error) error { return s.Begin().Commit(edit) }

// NeedRoom is vfs.NeedRoom for the store's directory.
func (s *Store) NeedRoom(bytes int64, work string) error { return vfs.NeedRoom(s.dir, bytes, work) }

// Close releases the store's files. Every snapshot must have been released.
func (s *Store) Close() error {
	s.removing.Wait()
	var err error
	for _, f := range s.current.files {
		err = errors.Join(err, f.unmap())
	}
	return err
}
