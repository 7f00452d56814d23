package tagstore

import (
	"io"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/pieces"
)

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

// writeSegment writes the distinct IDs of a table as the ordinals from first on.
func writeSegment(out io.Writer, first int, t *idTable) error {
	w, ids := pieces.NewWriter(out), t.ids
	s := Segment{First: first, Count: t.count}
	if ids.Type.Kind == column.String {
		s.Texts = column.WriteTexts(w, s.Count, func(i int) string { return ids.Value(t.row(i)).Label })
	} else {
		var numbers []int64
		var packed []byte
		for from := 0; from < s.Count; from += bits.BlockRows {
			numbers = bits.Resize(numbers, min(s.Count-from, bits.BlockRows))
			for i := range numbers {
				numbers[i] = ids.Keys[t.row(from+i)]
			}
			s.Frames = append(s.Frames, bits.FrameOf(numbers))
			packed = s.Frames[len(s.Frames)-1].Pack(packed[:0], numbers)
			w.Add(packed)
		}
	}
	s.Slots, s.Table = len(t.slots), w.Len()
	for from := 0; from < s.Slots; from += bits.BlockRows {
		w.Add(bits.Bytes(t.slots[from:min(from+bits.BlockRows, s.Slots)]))
	}
	return w.Finish(&s)
}
