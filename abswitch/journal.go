package abswitch

import (
	"encoding/binary"
	"errors"
	"fmt"

	"profiled/internal/parallel"
	"profiled/internal/pieces"
	"profiled/internal/vfs"
)

// Journal is a file of the write-ahead log, open for appending. Each record is its length, its kind, a checksum of
// those two, a checksum of its content, and the content, padded to eight bytes.
type Journal struct {
	// Size is how much has been appended.
	Size    int
	name    string
	store   *Store
	file    vfs.File
	pending []byte
}

const (
	recordHead = 16
	// joined is set in the kind of a record that shares its sync with the one before.
	joined = 1 << 31
)

// StartJournal adds an empty file to the write-ahead log. A process never appends to one that it did not start, whose
// end may be torn.
func (s *Store) StartJournal() (*Journal, error) {
	name := s.newName("wal")
	file, err := s.dir.Create(name)
	if err != nil {
		return nil, err
	}
	draft := s.Begin()
	draft.names = []string{name}
	defer draft.Abandon()
	if err = file.Sync(); err == nil {
		err = draft.Commit(func(m *Manifest) error { m.Journals = append(m.Journals, name); return nil })
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{name: name, store: s, file: file}, nil
}

// Add queues a record for the next Sync.
func (j *Journal) Add(kind uint32, content []byte) {
	if len(j.pending) > 0 {
		kind |= joined
	}
	head := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(content))), kind)
	head = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(head, pieces.Checksum(head)), pieces.Checksum(content))
	j.pending = append(append(append(j.pending, head...), content...), make([]byte, -len(content)&7)...)
}

// Sync makes the queued records durable. After an error the journal must not be used again.
func (j *Journal) Sync() error {
	j.store.committing.Lock()
	err := j.store.confirm() // the manifest of a checkpoint that failed would not list this file
	if j.store.committing.Unlock(); err != nil {
		return err
	}
	_, err = j.file.Write(j.pending)
	if j.Size, j.pending = j.Size+len(j.pending), j.pending[:0]; err != nil {
		return err
	}
	return j.file.Sync()
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }

// Replay passes on each record of the write-ahead log, in place, and returns the log's size.
func (s *Snapshot) Replay(apply func(path string, kind uint32, content []byte) error) (size int, err error) {
	for _, name := range s.Journals {
		mapping, err := s.store.dir.Map(name)
		if err != nil {
			return 0, err
		}
		size += len(mapping.Data)
		path := s.store.dir.Path(name)
		err = parallel.Guard(func() error { return s.Records(name, path, mapping.Data, apply) })
		if err = errors.Join(err, mapping.Close()); err != nil {
			return 0, err
		}
	}
	return size, nil
}

// Records passes on the records of one journal. If it is not sealed, a bad one among those of its last sync was never
// acknowledged: a disk saves them in any order. Any other is damage. It needs a guard.
func (m *Manifest) Records(name, path string, data []byte, apply func(path string, kind uint32, content []byte) error) error {
	size, sealed := m.Sealed[name]
	if sealed && size != len(data) {
		return &pieces.Damage{Path: path, Cause: fmt.Sprintf("it has %d bytes, and should have %d", len(data), size)}
	}
	rest := data
	for kind, content, ok := record(rest); ok; kind, content, ok = record(rest) {
		if err := apply(path, kind&^joined, content); err != nil {
			return err
		}
		rest = rest[min(recordHead+len(content)+-len(content)&7, len(rest)):]
	}
	for at := 0; at < len(rest); at += 8 {
		if kind, _, ok := record(rest[at:]); ok && kind&joined == 0 || sealed {
			return &pieces.Damage{Path: path, Cause: fmt.Sprintf("the record at byte %d fails its checksum", len(data)-len(rest))}
		}
	}
	return nil
}

func record(data []byte) (kind uint32, content []byte, ok bool) {
	if len(data) < recordHead || binary.LittleEndian.Uint32(data[8:]) != pieces.Checksum(data[:8]) {
		return 0, nil, false
	}
	size := int(binary.LittleEndian.Uint32(data))
	if size > len(data)-recordHead {
		return 0, nil, false
	}
	content = data[recordHead:][:size]
	return binary.LittleEndian.Uint32(data[4:]), content, pieces.Checksum(content) == binary.LittleEndian.Uint32(data[12:])
}
