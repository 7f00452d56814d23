package tagstore

import (
	"profiled/column"
	"profiled/internal/bits"
)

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
