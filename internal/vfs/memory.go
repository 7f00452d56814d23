package vfs

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// Memory is a Dir for tests. It remembers what has been synced, which is all that is sure to survive a Crash.
type Memory struct {
	// Before, when set, is asked before every change; its error becomes that of the change. A write that fails leaves half
	// its bytes. A file's sync that fails loses what it should have saved, as on Linux: the bytes can still be read, but no
	// later sync saves them. Other changes that fail are not made.
	Before func(op, name string) error

	mu            sync.Mutex
	files, synced map[string]*memoryFile
}

type memoryFile struct {
	dir  *Memory
	name string
	// data is what readers see, and saved what is sure to be on the disk. No sync has tried to save data[flushed:].
	data, saved []byte
	flushed     int
}

// NewMemory returns an empty directory.
func NewMemory() *Memory { return &Memory{files: map[string]*memoryFile{}} }

// attempt asks Before, and then tells apply whether the change is to fail.
func (m *Memory) attempt(op, name string, apply func(failing bool) error) (err error) {
	if m.Before != nil {
		err = m.Before(op, name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err = cmp.Or(err, apply(err != nil)); err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

func (m *Memory) change(op, name string, apply func() error) error {
	return m.attempt(op, name, func(failing bool) error {
		if failing {
			return nil
		}
		return apply()
	})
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
	err := f.dir.attempt("write", f.name, func(failing bool) error {
		if failing {
			p = p[:len(p)/2]
		}
		f.data = append(f.data, p...)
		return nil
	})
	return len(p), err
}

func (f *memoryFile) Sync() error {
	return f.dir.attempt("sync", f.name, func(failing bool) error {
		if !failing {
			f.saved = slices.Concat(f.saved, make([]byte, f.flushed-len(f.saved)), f.data[f.flushed:])
		}
		f.flushed = len(f.data)
		return nil
	})
}

func (f *memoryFile) Close() error { return nil }
