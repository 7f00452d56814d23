// Package tagstore keeps users and their tags. The dictionary gives each user ID a dense ordinal, so that the kind of
// ID costs a query nothing; a tag is a column file whose rows are ordinals; a set of users is a roaring bitmap.
package tagstore

import (
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/bits"
)

// MaxUsers is how many ordinals there are.
const MaxUsers = int(barred)

// Dictionary is segments with consecutive ordinals. It is immutable, and read under parallel.Guard.
type Dictionary []*Segment

// Len is the number of ordinals.
func (d Dictionary) Len() int {
	if len(d) == 0 {
		return 0
	}
	return d[len(d)-1].First + d[len(d)-1].Count
}

// Integers reports whether all IDs are stored as integers.
func (d Dictionary) Integers() bool { return !slices.ContainsFunc(d, (*Segment).isText) }

// Find returns the ordinal of an ID.
func (d Dictionary) Find(id string) (ordinal uint32, found bool) {
	key := textKey(id)
	for _, s := range d {
		if key, possible := s.adapt(key, nil); possible {
			if ordinal = s.find(key, key.hash()); ordinal != column.Nowhere {
				return ordinal, true
			}
		}
	}
	return 0, false
}

// idKey is an ID in one of its two forms.
type idKey struct {
	number int64
	text   string
	isText bool
}

func textKey(id string) idKey { return idKey{text: id, isText: true} }

func (k idKey) String() string {
	if k.isText {
		return k.text
	}
	return strconv.FormatInt(k.number, 10)
}

func (d Dictionary) keys(ordinals *roaring.Bitmap) iter.Seq[idKey] {
	return func(yield func(idKey) bool) {
		for ordinal := range roaring.Values(ordinals) {
			if s := d[d.segmentOf(int(ordinal))]; !yield(s.key(int(ordinal) - s.First)) {
				return
			}
		}
	}
}

// IDs returns copies of some users' IDs.
func (d Dictionary) IDs(ordinals *roaring.Bitmap) (ids []string) {
	for key := range d.keys(ordinals) {
		ids = append(ids, strings.Clone(key.String()))
	}
	return ids
}

// IDReader turns ordinals into IDs. It keeps its scratch space between calls.
type IDReader struct {
	places  []uint16
	numbers []int64
	printed []byte
}

// Fill sets v to the IDs of ascending rows of a block. They are ints if all of them are stored as ints.
func (r *IDReader) Fill(v *column.Vector, d Dictionary, block int, rows []uint16) {
	v.Reset(column.Type{Kind: column.Int})
	base := block * bits.BlockRows
	d = d[d.segmentOf(base+int(rows[0])) : d.segmentOf(base+int(rows[len(rows)-1]))+1]
	if !d.Integers() {
		v.Type.Kind, r.printed = column.String, r.printed[:0]
	}
	for len(rows) > 0 {
		// Take the rows that fall in one block of one segment.
		s := d[d.segmentOf(base+int(rows[0]))]
		shift := base - s.First
		part := (shift + int(rows[0])) / bits.BlockRows
		end := min((part+1)*bits.BlockRows, s.Count)
		n := sort.Search(len(rows), func(i int) bool { return shift+int(rows[i]) >= end })
		r.append(v, s, part, shift, rows[:n])
		rows = rows[n:]
	}
}

func (r *IDReader) append(v *column.Vector, s *Segment, part, shift int, rows []uint16) {
	r.numbers = bits.Resize(r.numbers, len(rows))
	if s.isText() {
		for i, row := range rows {
			r.numbers[i] = int64(shift + int(row))
		}
		v.Labels = s.Texts.Gather(v.Labels, r.numbers)
		return
	}
	if shift%bits.BlockRows != 0 {
		r.places = bits.Resize(r.places, len(rows))
		for i, row := range rows {
			r.places[i] = row + uint16(shift)
		}
		rows = r.places
	}
	packed := s.packed(part)
	if packed.Gather(r.numbers, rows); v.Type.Kind == column.Int {
		v.Keys = append(v.Keys, r.numbers...)
		return
	}
	for _, n := range r.numbers {
		start := len(r.printed)
		r.printed = column.AppendInt(r.printed, n)
		v.Labels = append(v.Labels, bits.Text(r.printed[start:]))
	}
}

func (d Dictionary) segmentOf(ordinal int) int {
	return sort.Search(len(d), func(i int) bool { return d[i].First+d[i].Count > ordinal })
}
