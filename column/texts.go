package column

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"profiled/internal/bits"
	"profiled/internal/radix"
)

// MaxTextBytes is the longest value or ID.
const MaxTextBytes = 1<<20 - 1

// Texts is a list of strings in one buffer, which costs the garbage collector nothing.
type Texts struct {
	data []byte
	ends []int
	// slots is Intern's hash table: half a hash above the text's number plus one.
	slots    []uint64
	repeated int
}

// Len is the number of texts.
func (t *Texts) Len() int { return len(t.ends) }

// At returns text i, which is valid until Reset.
func (t *Texts) At(i int) string {
	start := 0
	if i > 0 {
		start = t.ends[i-1]
	}
	return bits.Text(t.data[start:t.ends[i]])
}

// Reset empties the list and keeps its memory.
func (t *Texts) Reset() { *t = Texts{data: t.data[:0], ends: t.ends[:0]} }

// Expect makes room for n texts in all, of the size of those so far.
func (t *Texts) Expect(n int) {
	if more := n - t.Len(); more > 0 {
		t.grow(more, more*(1+len(t.data)/t.Len()))
	}
}

func (t *Texts) grow(texts, size int) {
	t.data, t.ends = bits.Reserve(t.data, size), bits.Reserve(t.ends, texts)
}

// Add appends a copy of text and returns its number.
func (t *Texts) Add(text string) int64 {
	if len(text) > cap(t.data)-len(t.data) || len(t.ends) == cap(t.ends) {
		t.grow(1, len(text))
	}
	t.data = append(t.data, text...)
	t.ends = append(t.ends, len(t.data))
	return int64(len(t.ends) - 1)
}

// Intern is Add, but returns the number of an equal text if it finds one. It stops looking once nearly all texts
// have proved new, since sorting removes the few repeats more cheaply.
func (t *Texts) Intern(text string) int64 {
	if n := t.Len(); n >= 1<<17 && t.repeated < n/128 {
		t.slots = nil
		return t.Add(text)
	}
	if 2*t.Len() >= len(t.slots) {
		t.growSlots()
	}
	hash := xxh3.HashString(text) >> 32
	for at := hash; ; at++ {
		slot := &t.slots[at&uint64(len(t.slots)-1)]
		switch {
		case *slot == 0:
			*slot = hash<<32 | uint64(t.Len()+1)
			return t.Add(text)
		case *slot>>32 == hash && t.At(int(uint32(*slot))-1) == text:
			t.repeated++
			return int64(uint32(*slot)) - 1
		}
	}
}

func (t *Texts) growSlots() {
	old, size := t.slots, 256
	for size <= 3*t.Len() {
		size *= 2
	}
	t.slots = make([]uint64, size)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := int(slot>>32) & (size - 1)
		for t.slots[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		t.slots[at] = slot
	}
}

// sort orders the items, which are numbers of texts with `depth` bytes in common, by text. It leaves Key 1 on each
// that equals the one before it, and 0 on the others.
func (t *Texts) sort(items, spare []radix.Pair, depth int) {
	for i := range items {
		// Seven bytes, then how many are left: 8 stands for more than those seven.
		var chunk [8]byte
		rest := t.At(int(items[i].Item))[depth:]
		if len(rest) >= 8 {
			items[i].Key = binary.BigEndian.Uint64(bits.TextBytes(rest))&^0xff | 8
		} else {
			copy(chunk[:], rest)
			items[i].Key = binary.BigEndian.Uint64(chunk[:]) | uint64(len(rest))
		}
	}
	radix.Sort(items, spare)
	for len(items) > 0 {
		n := 1
		for n < len(items) && items[n].Key == items[0].Key {
			n++
		}
		if n > 1 && uint8(items[0].Key) == 8 {
			t.sort(items[:n], spare[:n], depth+7)
		} else {
			for i := range n {
				items[i].Key = uint64(min(i, 1))
			}
		}
		items = items[n:]
	}
}
