package vfs

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// Clone returns the directory as the next process finds it if this one is killed. What was not synced still is not.
func (m *Memory) Clone() *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	after, copies := new(Memory), map[*memoryFile]*memoryFile{}
	clone := func(names map[string]*memoryFile) map[string]*memoryFile {
		cloned := map[string]*memoryFile{}
		for name, f := range names {
			if copies[f] == nil {
				copies[f] = &memoryFile{after, name, slices.Clip(f.data), f.saved, f.flushed}
			}
			cloned[name] = copies[f]
		}
		return cloned
	}
	after.files, after.synced = clone(m.files), clone(m.synced)
	return after
}

// Crash returns the directory as a power cut could leave it: without unsynced bytes and, unless keepNames, without
// unsynced creations, renames and removals, but for those of the names in ahead.
func (m *Memory) Crash(keepNames bool, ahead ...string) *Memory {
	return m.cut(func(name string) bool { return keepNames || slices.Contains(ahead, name) }, func(f *memoryFile) []byte { return f.saved })
}

// sector is what a disk writes wholly or not at all. A real one is larger, and so are real files.
const sector = 64

// Tear is Crash on a disk that has saved some unsynced changes, in any order: each name is the old or the new, and a file
// may have any length from the synced one on, with zeros for some unsynced sectors.
func (m *Memory) Tear(random *rand.Rand) *Memory {
	return m.cut(func(string) bool { return random.IntN(2) == 0 }, func(f *memoryFile) []byte {
		unsynced := len(f.data) - len(f.saved)
		data := slices.Concat(f.saved, f.data[len(f.saved):][:min(random.IntN(2*unsynced+1), unsynced)])
		for holes := random.IntN(3); holes > 0 && len(data) > len(f.saved); holes-- {
			start := (len(f.saved) + random.IntN(len(data)-len(f.saved))) / sector * sector
			clear(data[max(start, len(f.saved)):min(start+sector, len(data))])
		}
		return data
	})
}

func (m *Memory) cut(keepName func(string) bool, content func(*memoryFile) []byte) *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	after, names := NewMemory(), maps.Clone(m.files)
	maps.Copy(names, m.synced)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		f := m.synced[name]
		if keepName(name) {
			f = m.files[name]
		}
		if f != nil {
			data := slices.Clip(content(f))
			after.files[name] = &memoryFile{after, name, data, data, len(data)}
		}
	}
	after.synced = maps.Clone(after.files)
	return after
}
