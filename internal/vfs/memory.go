package vfs

import (
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// Memory is a Dir for tests. It remembers what has been synced, which is all that is sure to survive a Crash.
type Memory struct {
	// Before, when set, is asked before every change; its error becomes that of the change, which is not made.
	Before func(op, name string) error

	mu            sync.Mutex
	files, synced map[string]*memoryFile
}

type memoryFile struct {
	dir    *Memory
	name   string
	data   []byte
	synced int
}

// NewMemory returns an empty directory.
func NewMemory() *Memory { return &Memory{files: map[string]*memoryFile{}} }

// Crash returns the directory as a power cut could leave it: without unsynced bytes and, unless keepNames, without
// unsynced creations, renames and removals.
func (m *Memory) Crash(keepNames bool) *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	after, names := NewMemory(), m.synced
	if keepNames {
		names = m.files
	}
	for name, f := range names {
		after.files[name] = &memoryFile{after, name, slices.Clone(f.data[:f.synced]), f.synced}
	}
	after.synced = maps.Clone(after.files)
	return after
}

func (m *Memory) change(op, name string, apply func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	if m.Before != nil {
		err = m.Before(op, name)
	}
	if err == nil {
		err = apply()
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// Path implements Dir.
func (m *Memory) Path(name string) string { return name }

// Create implements Dir.
func (m *Memory) Create(name string) (File, error) {
	f := &memoryFile{dir: m, name: name}
	return f, m.change("create", name, func() error { m.files[name] = f; return nil })
}

// Map implements Dir. Close scrambles the data, so that use after it shows.
func (m *Memory) Map(name string) (*Mapping, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := m.files[name]
	if f == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	data := slices.Clone(f.data)
	return &Mapping{data, func() error { clear(data); return nil }}, nil
}

// Rename implements Dir.
func (m *Memory) Rename(from, to string) error {
	return m.change("rename", from, func() error {
		if m.files[from] == nil {
			return fs.ErrNotExist
		}
		m.files[to] = m.files[from]
		delete(m.files, from)
		return nil
	})
}

// Remove implements Dir.
func (m *Memory) Remove(name string) error {
	return m.change("remove", name, func() error { delete(m.files, name); return nil })
}

// List implements Dir.
func (m *Memory) List() ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.files)), nil
}

// Sync implements Dir.
func (m *Memory) Sync() error {
	return m.change("sync", ".", func() error { m.synced = maps.Clone(m.files); return nil })
}

func (f *memoryFile) Write(p []byte) (int, error) {
	if err := f.dir.change("write", f.name, func() error { f.data = append(f.data, p...); return nil }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *memoryFile) Sync() error {
	return f.dir.change("sync", f.name, func() error { f.synced = len(f.data); return nil })
}

func (f *memoryFile) Close() error { return nil }
