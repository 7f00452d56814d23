package abswitch

import (
	"sync"

	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/internal/vfs"
)

// Snapshot is one manifest with its files, all of which stay readable until Release.
type Snapshot struct {
	*Manifest
	store   *Store
	files   map[string]*file
	pins    int
	derived sync.Map
}

// file is a data file, mapped and decoded on first use.
type file struct {
	snapshots int
	lazy
	mapping *vfs.Mapping
}

func (f *file) unmap() error {
	if f.mapping == nil {
		return nil
	}
	return f.mapping.Close()
}

// lazy is a value that is made once. Unlike with sync.OnceValue, a failure is tried again.
type lazy struct {
	mu    sync.Mutex
	value any
}

func get[T any](l *lazy, build func() (T, error)) (value T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.value != nil {
		return l.value.(T), nil
	}
	if err = parallel.Guard(func() error { value, err = build(); return err }); err == nil {
		l.value = value
	}
	return value, err
}

// Pin returns the current snapshot.
func (s *Store) Pin() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.pins++
	return s.current
}

// publish makes a durable manifest the current one. The store itself holds one pin on that.
func (s *Store) publish(manifest *Manifest) {
	next, names := &Snapshot{Manifest: manifest, store: s, files: map[string]*file{}, pins: 1}, manifest.Files()
	s.mu.Lock()
	old := s.current
	for name := range names {
		f := new(file)
		if old != nil && old.files[name] != nil {
			f = old.files[name]
		}
		f.snapshots++
		s.files[name] = true
		next.files[name] = f
	}
	s.current = next
	s.mu.Unlock()
	if old != nil {
		old.Release()
	}
}

// Retain adds a pin to a snapshot that has one.
func (s *Snapshot) Retain() {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.pins++
}

// Release ends a Pin.
func (s *Snapshot) Release() {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if s.pins--; s.pins > 0 {
		return
	}
	unused := map[string]*file{}
	for name, f := range s.files {
		if f.snapshots--; f.snapshots == 0 {
			unused[name] = f
		}
	}
	if len(unused) == 0 {
		return
	}
	// Freeing a large file takes a while, which should delay no query.
	s.store.removing.Go(func() {
		for name, f := range unused {
			_, _ = f.unmap(), s.store.remove(name)
			s.store.mu.Lock()
			delete(s.store.files, name)
			s.store.mu.Unlock()
		}
	})
}

// Read returns a file as open decodes it. Every snapshot with the file shares the result.
func Read[T any](s *Snapshot, name string, open func(path string, data []byte) (T, error)) (T, error) {
	f := s.files[name]
	return get(&f.lazy, func() (value T, err error) {
		if f.mapping == nil {
			if f.mapping, err = s.store.dir.Map(name); err != nil {
				return value, err
			}
		}
		path := s.store.dir.Path(name)
		err = pieces.Blame(path, func() (err error) { value, err = open(path, f.mapping.Data); return err })
		return value, err
	})
}

// Derive returns what build makes of the snapshot, and keeps it under a key for as long as the snapshot lasts.
func Derive[T any](s *Snapshot, key any, build func() (T, error)) (T, error) {
	l, ok := s.derived.Load(key)
	if !ok {
		l, _ = s.derived.LoadOrStore(key, new(lazy))
	}
	return get(l.(*lazy), build)
}
