package tagstore

import (
	mathbits "math/bits"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// Segment is a dictionary file: the IDs of consecutive ordinals, all as integers or all as text, and a hash table
// back to the ordinals. Integers that ascend need no table.
type Segment struct {
	First int `json:"first"`
	Count int `json:"count"`
	// Frames describe the packed integers, a piece for each 65,536 from piece 0 on.
	Frames []bits.Frame       `json:"frames,omitempty"`
	Texts  column.StoredTexts `json:"texts"`
	// Slots is the size of the table, whose pieces of 65,536 slots start at Table.
	Slots int `json:"slots"`
	Table int `json:"table"`

	file  *pieces.File
	shape tableShape
	// searches counts those among ascending integers, until ranks takes over.
	searches atomic.Int64
	ranks    func() *bits.Ranks
}

// OpenSegment opens a dictionary file.
func OpenSegment(path string, data []byte) (s *Segment, err error) {
	s = new(Segment)
	if s.file, err = pieces.Open(path, data, s); err != nil {
		return nil, err
	} else if min(s.First, s.Count, s.Slots) < 0 || s.Count > MaxUsers-s.First || max(s.Count/8, s.Slots) > len(data) {
		s.file.Fail("it cannot have %d IDs from ordinal %d on", s.Count, s.First)
	}
	s.Texts.Bind(s.file)
	s.shape, s.ranks = shapeOf(s.Slots), sync.OnceValue(s.buildRanks)
	return s, nil
}

func (s *Segment) isText() bool { return s.Frames == nil }

func (s *Segment) packed(part int) bits.Packed {
	return bits.Packed{Frame: s.Frames[part], Data: s.file.Piece(part)}
}

// key returns the segment's ID number i.
func (s *Segment) key(i int) idKey {
	if s.isText() {
		return textKey(s.Texts.At(i))
	}
	packed := s.packed(i / bits.BlockRows)
	return idKey{number: packed.At(i % bits.BlockRows)}
}

// adapt puts an ID in the segment's form, if it has one. The text may be in buffer.
func (s *Segment) adapt(key idKey, buffer []byte) (_ idKey, possible bool) {
	switch {
	case key.isText == s.isText():
		return key, true
	case key.isText:
		n, ok := column.IntID(key.text)
		return idKey{number: n}, ok
	default:
		return textKey(bits.Text(column.AppendInt(buffer[:0], key.number))), true
	}
}

// hash is part of the file format.
func (k idKey) hash() uint64 {
	if k.isText {
		return xxh3.HashString(k.text)
	}
	h := uint64(k.number) * 0x9e3779b97f4a7c15
	return (h ^ h>>32) * 0xd6e8feb86659fd93
}

// tableShape is the arithmetic of a table with linear probing. A slot is 0, or an ID's number plus one in its low
// bits and, to spare most comparisons, bits of the ID's hash in the rest.
type tableShape struct {
	slots      uint64
	numberMask uint32
}

func shapeOf(slots int) tableShape {
	return tableShape{uint64(slots), uint32(1<<mathbits.Len(uint(slots)) - 1)}
}

func slotsFor(ids int) int { return ids + ids/3 + 1 }

func (t tableShape) home(hash uint64) uint64 {
	at, _ := mathbits.Mul64(hash, t.slots)
	return at
}

func (t tableShape) next(at uint64) uint64 {
	if at+1 == t.slots {
		return 0
	}
	return at + 1
}

func (t tableShape) slot(hash uint64, number int) uint32 {
	return uint32(hash)&^t.numberMask | uint32(number+1)
}

func (t tableShape) mayHold(slot uint32, hash uint64) bool {
	return (slot^uint32(hash))&^t.numberMask == 0
}

func (t tableShape) number(slot uint32) int { return int(slot&t.numberMask) - 1 }

// slotsFrom is the table from a slot to the end of its piece.
func (s *Segment) slotsFrom(at uint64) []uint32 {
	return bits.Cast[uint32](s.file.Piece(s.Table + int(at/bits.BlockRows)))[at%bits.BlockRows:]
}

// find returns the ordinal of an adapted key, or column.Nowhere.
func (s *Segment) find(key idKey, hash uint64) uint32 {
	if s.Slots == 0 {
		return s.search(key.number)
	}
	for at := s.shape.home(hash); ; at = s.shape.next(at) {
		switch slot := s.slotsFrom(at)[0]; {
		case slot == 0:
			return column.Nowhere
		case s.shape.mayHold(slot, hash) && s.key(s.shape.number(slot)) == key:
			return uint32(s.First + s.shape.number(slot))
		}
	}
}

// search finds an ID among ascending integers. It takes turns at guessing the place from the values, which is right
// at once for sequential IDs, and halving, which bounds the worst case.
func (s *Segment) search(id int64) uint32 {
	part, end := 0, len(s.Frames)
	for part < end {
		if middle := (part + end) / 2; s.Frames[middle].Max < id {
			part = middle + 1
		} else {
			end = middle
		}
	}
	if part == len(s.Frames) || id < s.Frames[part].Min {
		return column.Nowhere
	}
	packed := s.packed(part)
	low, high := 0, min(s.Count-part*bits.BlockRows, bits.BlockRows)-1
	lowID, highID := packed.Min, packed.Max
	for step := 0; lowID != id; step++ {
		if highID == id {
			low = high
			break
		}
		if high-low < 2 {
			return column.Nowhere
		}
		at := (low + high) / 2
		if step%3 != 2 {
			share := float64(uint64(id-lowID)) / float64(uint64(highID-lowID))
			at = min(max(low+int(share*float64(high-low)+0.5), low+1), high-1)
		}
		if found := packed.At(at); found <= id {
			low, lowID = at, found
		} else {
			high, highID = at, found
		}
	}
	return uint32(s.First + part*bits.BlockRows + low)
}
