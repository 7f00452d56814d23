package tagstore

import (
	"profiled/column"
	"profiled/internal/bits"
)

// Ascending IDs with small gaps get a bitmap once this many have been searched for out of order, as an event log's are.
// It takes at most four bytes an ID, and finds one with a single read.
const (
	searchesBeforeRanks = 20_000
	widestMeanGap       = 16
)

func (s *Segment) buildRanks() *bits.Ranks {
	low := s.Frames[0].Min
	span := uint64(s.Frames[len(s.Frames)-1].Max - low)
	if span/widestMeanGap > uint64(s.Count) {
		return nil
	}
	words, ids := make([]uint64, span/64+1), new(bits.Ints)
	for from := 0; from < s.Count; from += len(ids) {
		packed, some := s.packed(from/bits.BlockRows), ids[:min(len(ids), s.Count-from)]
		packed.Unpack(some, from%bits.BlockRows)
		for _, id := range some {
			words[uint64(id-low)/64] |= 1 << (uint64(id-low) % 64)
		}
	}
	return bits.RanksOf(words)
}

// findByRank is findAll through the bitmap, if the segment has one.
func (s *Segment) findByRank(ids *column.Cells, from int, ordinals []uint32) bool {
	if ids.Type.Kind != column.Int || s.searches.Load() < searchesBeforeRanks || s.ranks() == nil {
		return false
	}
	ranks, low := s.ranks(), s.Frames[0].Min
	for i, id := range ids.Keys[from:][:len(ordinals)] {
		if id >= low && uint64(id-low) < ranks.Span() {
			if rank := ranks.Of(id - low); rank != column.Nowhere {
				ordinals[i] = uint32(s.First) + rank
			}
		}
	}
	return true
}
