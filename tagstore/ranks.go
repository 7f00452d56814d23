package tagstore

import (
	mathbits "math/bits"

	"profiled/column"
	"profiled/internal/bits"
)

// rankWord is 64 consecutive integers: which of them are IDs, and how many IDs come before.
type rankWord struct {
	ids    uint64
	before uint32
}

// Ascending IDs with small gaps get a bitmap once this many have been searched for out of order, as an event log's are.
// It takes at most four bytes an ID, and finds one with a single read.
const (
	searchesBeforeRanks = 20_000
	widestMeanGap       = 16
)

func (s *Segment) buildRanks() []rankWord {
	low := s.Frames[0].Min
	span := uint64(s.Frames[len(s.Frames)-1].Max - low)
	if span/widestMeanGap > uint64(s.Count) {
		return nil
	}
	words, ids := bits.Resize([]rankWord{}, int(span/64+1)), new(bits.Ints)
	for from := 0; from < s.Count; from += len(ids) {
		packed, some := s.packed(from/bits.BlockRows), ids[:min(len(ids), s.Count-from)]
		packed.Unpack(some, from%bits.BlockRows)
		for _, id := range some {
			words[uint64(id-low)/64].ids |= 1 << (uint64(id-low) % 64)
		}
	}
	for i := 1; i < len(words); i++ {
		words[i].before = words[i-1].before + uint32(mathbits.OnesCount64(words[i-1].ids))
	}
	return words
}

// findByRank is findAll through the bitmap, if the segment has one.
func (s *Segment) findByRank(ids *column.Cells, from int, ordinals []uint32) bool {
	if ids.Type.Kind != column.Int || s.searches.Load() < searchesBeforeRanks || s.ranks() == nil {
		return false
	}
	words, low := s.ranks(), s.Frames[0].Min
	for i, id := range ids.Keys[from:][:len(ordinals)] {
		if offset := uint64(id - low); id >= low && offset/64 < uint64(len(words)) {
			if w := words[offset/64]; w.ids>>(offset%64)&1 != 0 {
				ordinals[i] = uint32(s.First) + w.before + uint32(mathbits.OnesCount64(w.ids&(1<<(offset%64)-1)))
			}
		}
	}
	return true
}
