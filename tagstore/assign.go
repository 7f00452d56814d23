package tagstore

import (
	"context"
	"io"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
)

// Assignment is the ordinals of an input's rows.
type Assignment struct {
	// Ordinals has each row's, or column.Nowhere if the row has no ID.
	Ordinals []uint32
	// Users counts all ordinals, with the new ones.
	Users int
	// Erased counts the rows of erased users, which get no ordinal either.
	Erased int

	dictionary Dictionary
	added      *idTable
}

// batchSize is how many hash tables' slots are fetched together, so that their cache misses overlap.
const batchSize = 128

func keyOf(ids *column.Cells, i int) idKey {
	if ids.Type.Kind == column.String {
		return textKey(ids.Labels.At(int(ids.Keys[i])))
	}
	return idKey{number: ids.Keys[i]}
}

// Assign finds the ordinals of a column of IDs, ints or strings, with this many rows. New users get the next ones, in
// the order of their rows: the first load, and later ones in the same order, then move no value.
func (d Dictionary) Assign(ctx context.Context, ids *column.Cells, rows int, erased *Erased) (*Assignment, error) {
	a := &Assignment{Ordinals: bits.Resize([]uint32{}, rows), dictionary: d}
	found := a.Ordinals[:len(ids.Keys)]
	err := parallel.Each(ctx, bits.Blocks(len(found)), func(_, block int) error {
		from := block * bits.BlockRows
		part := found[from:min(from+bits.BlockRows, len(found))]
		for i := range part {
			part[i] = column.Nowhere
		}
		for _, s := range d {
			s.findAll(ids, from, part)
		}
		if erased.Len() > 0 {
			erased.bar(ids, from, part)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	a.added = newIDTable(ids, found, d.Len())
	if a.Users = d.Len() + a.added.count; a.Users > MaxUsers {
		return nil, fault.Invalid.Errorf("a store holds at most %d users", MaxUsers)
	}
	for i := 0; erased.Len() > 0 && i < len(found); i++ {
		if found[i] == barred {
			found[i], a.Erased = column.Nowhere, a.Erased+1
		}
	}
	for i, row := len(found)-1, rows-1; row > i; row-- { // spread them out, if some rows have no ID
		if a.Ordinals[row] = column.Nowhere; i >= 0 && int(ids.Row(i)) == row {
			a.Ordinals[row] = found[i]
			i--
		}
	}
	return a, nil
}

// barred marks an erased user's row while the others are numbered.
const barred = column.Nowhere - 1

func (e *Erased) bar(ids *column.Cells, from int, ordinals []uint32) {
	digits := make([]byte, 0, 32)
	for i, ordinal := range ordinals {
		if ordinal == column.Nowhere && e.Bars(bits.Text(ids.Type.AppendText(digits, ids.Value(from+i), nil))) ||
			ordinal != column.Nowhere && e.Ordinals.Contains(ordinal) {
			ordinals[i] = barred
		}
	}
}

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

// idTable is the distinct IDs of a new segment, and its hash table.
type idTable struct {
	ids         *column.Cells
	count, room int
	// rows has where each is first found in ids. It is nil if every row has a new one.
	rows  []uint32
	slots []uint32
}

func (t *idTable) row(number int) int {
	if t.rows == nil {
		return number
	}
	return int(t.rows[number])
}

// add numbers the ID of a row.
func (t *idTable) add(row int) {
	if t.rows == nil && row != t.count {
		t.rows = bits.Reserve(t.rows, t.room)[:t.count]
		for i := range t.rows {
			t.rows[i] = uint32(i)
		}
	}
	if t.count++; t.rows != nil {
		t.rows = append(t.rows, uint32(row))
	}
}

// newIDTable numbers the IDs that have no ordinal, from first on.
func newIDTable(ids *column.Cells, ordinals []uint32, first int) *idTable {
	t := &idTable{ids: ids}
	unknown, ascending, last := 0, ids.Type.Kind == column.Int, 0
	for i, ordinal := range ordinals {
		if ordinal == column.Nowhere {
			ascending = ascending && (unknown == 0 || ids.Keys[last] <= ids.Keys[i])
			unknown, last = unknown+1, i
		}
	}
	if t.room = unknown; ascending {
		for i, ordinal := range ordinals {
			if ordinal == column.Nowhere {
				if t.count == 0 || ids.Keys[i] != ids.Keys[t.row(t.count-1)] {
					t.add(i)
				}
				ordinals[i] = uint32(first + t.count - 1)
			}
		}
		return t
	}
	t.slots = bits.Resize(t.slots, slotsFor(unknown))
	var batch [batchSize]uint32
	for i := 0; i < len(ordinals); {
		n := 0
		for ; n < batchSize && i < len(ordinals); i++ {
			batch[n] = uint32(i)
			n += int(bits.Bit(ordinals[i] == column.Nowhere))
		}
		t.insert(batch[:n], func(row uint32, number int) { ordinals[row] = uint32(first + number) })
	}
	if t.count < unknown/2 { // IDs repeated, so a smaller table will do
		smaller := &idTable{ids: ids, room: t.count, slots: make([]uint32, slotsFor(t.count))}
		for from := 0; from < t.count; from += batchSize {
			rows := batch[:min(batchSize, t.count-from)]
			for i := range rows {
				rows[i] = uint32(t.row(from + i))
			}
			smaller.insert(rows, func(uint32, int) {})
		}
		return smaller
	}
	return t
}

func (t *idTable) insert(rows []uint32, numbered func(row uint32, number int)) {
	shape := shapeOf(len(t.slots))
	var hashes [batchSize]uint64
	for i, row := range rows {
		hashes[i] = keyOf(t.ids, int(row)).hash()
	}
	var sum uint32
	for _, hash := range hashes[:len(rows)] {
		sum += t.slots[shape.home(hash)]
	}
	bits.Keep(uint64(sum))
	for i, row := range rows {
		at := shape.home(hashes[i])
		for slot := t.slots[at]; slot != 0; slot = t.slots[at] {
			if shape.mayHold(slot, hashes[i]) && keyOf(t.ids, t.row(shape.number(slot))) == keyOf(t.ids, int(row)) {
				break
			}
			at = shape.next(at)
		}
		if t.slots[at] == 0 {
			t.slots[at] = shape.slot(hashes[i], t.count)
			t.add(int(row))
		}
		numbered(row, shape.number(t.slots[at]))
	}
}

// Added counts the new users.
func (a *Assignment) Added() int { return a.added.count }

// WriteSegment writes the new users' segment, and returns how many of the dictionary's segments come before it. It
// takes in the last ones while they are no larger than itself, so that a dictionary has few, but it does not turn
// many integers into text.
func (a *Assignment) WriteSegment(out io.Writer) (kept int, err error) {
	d, table := a.dictionary, a.added
	text := table.ids.Type.Kind == column.String
	for kept = len(d); kept > 0 && d[kept-1].Count <= a.Users-d[:kept].Len(); kept-- {
		if last := d[kept-1]; last.isText() != text && a.Users-last.First > bits.BlockRows {
			break
		}
		text = text || d[kept-1].isText()
	}
	if kept < len(d) {
		all := newIDList(text)
		for _, s := range d[kept:] {
			for i := range s.Count {
				all.add(s.key(i))
			}
		}
		for i := range table.count {
			all.add(keyOf(table.ids, table.row(i)))
		}
		table = all.table()
	}
	return kept, writeSegment(out, d[:kept].Len(), table)
}

// WriteOnly writes some of the dictionary's users as a first segment.
func (d Dictionary) WriteOnly(out io.Writer, ordinals *roaring.Bitmap) error {
	text := false
	for key := range d.keys(ordinals) {
		if _, isInt := column.IntID(key.text); key.isText && !isInt {
			text = true
			break
		}
	}
	all := newIDList(text)
	for key := range d.keys(ordinals) {
		all.add(key)
	}
	return writeSegment(out, 0, all.table())
}

// idList collects distinct IDs in one form.
type idList struct{ column.Cells }

func newIDList(text bool) *idList {
	if text {
		return &idList{column.Cells{Type: column.Type{Kind: column.String}}}
	}
	return &idList{column.Cells{Type: column.Type{Kind: column.Int}}}
}

func (l *idList) add(key idKey) {
	if l.Type.Kind == column.String {
		key.number = l.Labels.Add(key.String())
	} else if key.isText {
		key.number, _ = column.IntID(key.text)
	}
	l.Keys = append(l.Keys, key.number)
}

func (l *idList) table() *idTable {
	return newIDTable(&l.Cells, slices.Repeat([]uint32{column.Nowhere}, len(l.Keys)), 0)
}
