package tagstore

import (
	"profiled/column"
	"profiled/internal/bits"
)

// findAll fills in those of the ordinals, for the IDs from `from` on, that the segment has.
func (s *Segment) findAll(ids *column.Cells, from int, ordinals []uint32) {
	if s.findByRank(ids, from, ordinals) {
		return
	}
	buffer, next, searches := make([]byte, 32), 0, int64(0)
	if s.Slots == 0 && len(s.Frames) > 0 {
		defer func() { s.searches.Add(searches) }()
	}
	for ; len(ordinals) > 0; from, ordinals = from+batchSize, ordinals[min(batchSize, len(ordinals)):] {
		fetched := s.Slots < 1<<17 // none, or few enough to be in the cache
		batch := ordinals[:min(batchSize, len(ordinals))]
		known := s.matchRun(ids, from, next, batch)
		next += known
		for i := known; i < len(batch); i++ {
			if batch[i] != column.Nowhere {
				continue
			}
			key, possible := s.adapt(keyOf(ids, from+i), buffer)
			if !possible {
				continue
			}
			if next < s.Count && s.key(next) == key {
				batch[i] = uint32(s.First + next)
				next++
				continue
			}
			if !fetched && i > 8 && key.isText == (ids.Type.Kind == column.String) && batch[i-1] != batch[i-2]+1 {
				s.prefetch(ids, from+i, len(batch)-i)
				fetched = true
			}
			searches++
			if batch[i] = s.find(key, key.hash()); batch[i] != column.Nowhere {
				next = int(batch[i]) - s.First + 1
			}
		}
	}
}

// matchRun fills in ordinals while the IDs are the segment's own from next on, and counts those. Rows mostly come in the
// order of an earlier load, which needs no search.
func (s *Segment) matchRun(ids *column.Cells, from, next int, ordinals []uint32) (n int) {
	most := min(len(ordinals), s.Count-next, bits.BlockRows-next%bits.BlockRows)
	if most == 0 || s.key(next) != keyOf(ids, from) {
		return 0
	}
	var numbers [batchSize]int64
	if s.isText() {
		for i := range most {
			numbers[i] = int64(next + i)
		}
		var space [batchSize]string
		for own := s.Texts.Gather(space[:0], numbers[:most]); n < most && own[n] == ids.Labels.At(int(ids.Keys[from+n])); {
			n++
		}
	} else {
		packed := s.packed(next / bits.BlockRows)
		for packed.Unpack(numbers[:most], next%bits.BlockRows); n < most && numbers[n] == ids.Keys[from+n]; {
			n++
		}
	}
	for i := range n {
		ordinals[i] = uint32(s.First + next + i)
	}
	return n
}

// prefetch reads what finding n IDs is likely to need, in loops without a dependent branch.
func (s *Segment) prefetch(ids *column.Cells, from, n int) {
	var homes, hashes [batchSize]uint64
	for i := range n {
		hashes[i] = keyOf(ids, from+i).hash()
		homes[i] = s.shape.home(hashes[i])
	}
	var slots [batchSize]uint32
	for i := range n {
		slots[i] = s.slot(homes[i])
	}
	for i := range n {
		for at := homes[i]; slots[i] != 0 && !s.shape.mayHold(slots[i], hashes[i]); slots[i] = s.slot(at) {
			at = s.shape.next(at)
		}
	}
	var keys [batchSize]idKey
	for i := range n {
		keys[i] = s.key(max(s.shape.number(slots[i]), 0))
	}
	var sum byte
	for _, key := range keys[:n] {
		if sum += byte(key.number); key.text != "" {
			sum += key.text[0]
		}
	}
	bits.Keep(uint64(sum))
}
