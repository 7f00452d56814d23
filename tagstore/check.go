package tagstore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
)

// Check reads the whole segment, and panics as a read does unless each of its IDs leads back to its ordinal, and is in
// none of some earlier segments.
func (s *Segment) Check(earlier Dictionary) {
	s.checkLayout()
	var buffer [24]byte
	for i := range s.Count {
		key := s.key(i)
		if s.Slots == 0 && i > 0 && key.number <= s.key(i-1).number || s.find(key, key.hash()) != uint32(s.First+i) {
			s.file.Fail("the ID of ordinal %d does not lead back to it", s.First+i)
		}
		for _, other := range earlier {
			if key, possible := other.adapt(key, buffer[:]); possible && other.find(key, key.hash()) != column.Nowhere {
				s.file.Fail("the ID of ordinal %d has an earlier ordinal too", s.First+i)
			}
		}
	}
}

func (s *Segment) checkLayout() {
	if s.isText() && (s.Texts.Count != s.Count || s.Count > 0 && s.Slots == 0) || !s.isText() && len(s.Frames) != bits.Blocks(s.Count) {
		s.file.Fail("it does not have the %d IDs that its header says", s.Count)
	}
	var ids []int64
	for part := range s.Frames {
		packed := s.packed(part)
		if ids = bits.Resize(ids, min(s.Count-part*bits.BlockRows, bits.BlockRows)); !packed.Holds(len(ids)) {
			s.file.Fail("the IDs of piece %d disagree with their frame", part)
		}
		packed.Unpack(ids, 0)
		if low, high := bits.MinMax(ids); low != packed.Min || high != packed.Max {
			s.file.Fail("the IDs of piece %d disagree with their range", part)
		}
	}
	used := 0
	for at := range uint64(s.Slots) {
		if slot := s.slotsFrom(at)[0]; slot != 0 {
			used++
		}
	}
	if s.Slots > 0 && (used != s.Count || used == s.Slots) { // a search ends at a free slot
		s.file.Fail("its table has %d IDs in %d slots, and should have %d", used, s.Slots, s.Count)
	}
}

// CheckMembers returns what is wrong with a stored set, in a store with some number of ordinals.
func CheckMembers(members *roaring.Bitmap, ordinals int) error {
	last, count := -1, uint64(0)
	for ordinal := range roaring.Values(members) {
		if int(ordinal) <= last || int(ordinal) >= ordinals {
			return fmt.Errorf("its ordinal %d is out of order, or not among the dictionary's %d", ordinal, ordinals)
		}
		last, count = int(ordinal), count+1
	}
	if count != members.GetCardinality() {
		return errors.New("its users disagree with their count")
	}
	return nil
}

// Check returns what is wrong with a patch from a file, in a store with some number of ordinals.
func (p *Patch) Check(ordinals int) error {
	if p.Name == "" || len(p.Uses) != len(p.Types) || slices.ContainsFunc(p.Types, func(t column.Type) bool { return !t.Valid() }) {
		return errors.New("its name or its types are impossible")
	}
	var last *Op
	for op := range p.All {
		switch {
		case int(op.Ordinal) >= ordinals:
			return fmt.Errorf("its ordinal %d is not among the dictionary's %d", op.Ordinal, ordinals)
		case op.Kind > engine.Remove || int(op.Type) >= len(p.Types) || op.Time > p.Uses[op.Type].Latest:
			return fmt.Errorf("an update of ordinal %d is impossible", op.Ordinal)
		case last != nil && (op.Ordinal < last.Ordinal || op.Ordinal == last.Ordinal && op.Time < last.Time):
			return fmt.Errorf("the updates of ordinal %d are out of order", op.Ordinal)
		}
		last = op
	}
	return nil
}

// CheckUpdates returns what is wrong with a record that WriteUpdates wrote.
func CheckUpdates(path string, record []byte) error {
	updates, _, err := ReadUpdates(path, record)
	if err != nil {
		return err
	}
	for _, tag := range updates.Tags {
		impossible := func(op engine.Op) bool { return op.Kind > engine.Remove || int(op.User) >= len(updates.IDs) }
		if tag.Name == "" || !tag.Type.Valid() || slices.ContainsFunc(tag.Ops, impossible) {
			return fmt.Errorf("an update of %q is impossible", tag.Name)
		}
	}
	return nil
}
