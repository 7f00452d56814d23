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
	f := finder{Segment: s, ids: ids, printed: make([]byte, 32*min(batchSize, len(ordinals)))}
	for ; len(ordinals) > 0; from, ordinals = from+batchSize, ordinals[min(batchSize, len(ordinals)):] {
		batch := ordinals[:min(batchSize, len(ordinals))]
		done := f.inOrder(from, batch)
		f.together(from+done, batch[done:])
	}
	if s.Slots == 0 {
		s.searches.Add(f.searches)
	}
}

// finder looks up the IDs of an input in one segment, a batch at a time.
type finder struct {
	*Segment
	ids *column.Cells
	// next is the segment's ID after the last that was found.
	next     int
	searches int64

	// These are for each ID of a batch that is still to find.
	places  [batchSize]int
	keys    [batchSize]idKey
	hashes  [batchSize]uint64
	probes  [batchSize][]uint32
	numbers [batchSize]int
	stored  [batchSize]idKey
	printed []byte
}

// inOrder follows the IDs while they come in the segment's order, but for single gaps, and counts those that it has done.
func (f *finder) inOrder(from int, ordinals []uint32) (done int) {
	for lost := false; ; done++ {
		n := f.matchRun(f.ids, from+done, f.next, ordinals[done:])
		if done, f.next = done+n, f.next+n; done == len(ordinals) || n == 0 && lost {
			return done
		}
		lost = n == 0
		f.together(from+done, ordinals[done:done+1])
	}
}

// together takes each step of a search for all the IDs at once, so that their cache misses overlap.
func (f *finder) together(from int, ordinals []uint32) {
	n := 0
	for i, ordinal := range ordinals {
		if ordinal == column.Nowhere {
			var possible bool
			f.keys[n], possible = f.adapt(keyOf(f.ids, from+i), f.printed[32*n:][:32:32])
			f.places[n], f.hashes[n], f.numbers[n] = i, f.keys[n].hash(), unsettled
			n += int(bits.Bit(possible))
		}
	}
	if f.searches += int64(n); f.Slots > 0 {
		f.probe(n)
	}
	for i, number := range f.numbers[:n] {
		ordinal := &ordinals[f.places[i]]
		switch {
		case number >= 0 && f.stored[i] == f.keys[i]:
			*ordinal = uint32(f.First + number)
		case number != absent:
			*ordinal = f.find(f.keys[i], f.hashes[i])
		}
		if *ordinal != column.Nowhere {
			f.next = int(*ordinal) - f.First + 1
		}
	}
}

// What a probe gives instead of a number.
const absent, unsettled = -1, -2

// probe finds the first ID in the table that may be each of n, and reads it.
func (f *finder) probe(n int) {
	for i, hash := range f.hashes[:n] {
		f.probes[i] = f.slotsFrom(f.shape.home(hash))
		bits.Prefetch(bits.Bytes(f.probes[i][:1]))
	}
	shape := f.shape
	for i, slots := range f.probes[:n] {
		for hash := f.hashes[i]; len(slots) > 0; slots = slots[1:] {
			if slots[0] == 0 || shape.mayHold(slots[0], hash) {
				f.numbers[i] = shape.number(slots[0])
				break
			}
		}
	}
	for _, number := range f.numbers[:n] {
		if number >= 0 && !f.isText() {
			part := number / bits.BlockRows
			bits.Prefetch(f.file.Piece(part)[uint64(number%bits.BlockRows)*f.Frames[part].Width/8:][:1])
		}
	}
	for i, number := range f.numbers[:n] {
		if number >= 0 {
			if f.stored[i] = f.key(number); f.stored[i].text != "" {
				bits.Prefetch(bits.TextBytes(f.stored[i].text))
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
