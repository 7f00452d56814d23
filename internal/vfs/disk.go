package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"profiled/internal/bits"
)

// Disk is the directory at this path.
type Disk string

// Path implements Dir.
func (d Disk) Path(name string) string { return filepath.Join(string(d), name) }

// Create implements Dir. Only the owner can read the file, since it holds personal data.
func (d Disk) Create(name string) (File, error) {
	return os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// Map implements Dir.
func (d Disk) Map(name string) (*Mapping, error) {
	file, err := os.Open(d.Path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return MapFile(file)
}

// MapFile maps an open file. The mapping outlives the file's Close.
func MapFile(file *os.File) (*Mapping, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return &Mapping{Close: func() error { return nil }}, nil
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &fs.PathError{Op: "map", Path: file.Name(), Err: err}
	}
	bits.AdviseHugePages(data)
	span := span{uintptr(unsafe.Pointer(&data[0])), uintptr(len(data))}
	mapped.Store(span, file.Name())
	return &Mapping{data, func() error {
		mapped.Delete(span)
		return unix.Munmap(data)
	}}, nil
}

// mapped has the path of each span of memory that MapFile has mapped.
var mapped sync.Map

type span struct{ start, size uintptr }

// PathAt names the file that is mapped at an address, or gives "".
func PathAt(address uintptr) string {
	for key, path := range mapped.Range {
		if s := key.(span); address-s.start < s.size {
			return path.(string)
		}
	}
	return ""
}

// Rename implements Dir.
func (d Disk) Rename(from, to string) error { return os.Rename(d.Path(from), d.Path(to)) }

// Remove implements Dir.
func (d Disk) Remove(name string) error { return os.Remove(d.Path(name)) }

// List implements Dir.
func (d Disk) List() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Sync implements Dir.
func (d Disk) Sync() error {
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
