package tagstore

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/column"
	"profiled/internal/bits"
)

// Placement moves a field's values from the rows of an input to their users' ordinals. Fields that the same rows of
// the input have share one.
type Placement struct {
	// Members are the users that have a row.
	Members *roaring.Bitmap
	// Repeats pairs each row of a user but the one in use with that one.
	Repeats []Repeat

	// place is nil if every row is its ordinal already.
	place []uint32
}

// Repeat is two rows of one user.
type Repeat struct{ Kept, Dropped uint32 }

// Place plans for the given rows. Of a user's rows it keeps the first, or with last set the last.
func (a *Assignment) Place(spans []column.Span, last bool) *Placement {
	p := &Placement{Members: roaring.New()}
	if len(spans) == 1 && spans[0].From == 0 && isIdentity(a.Ordinals[:spans[0].To]) {
		p.Members.AddRange(0, uint64(spans[0].To))
		return p
	}
	words, repeated := make([]uint64, (a.Users+63)/64), uint64(0)
	for _, span := range spans {
		for _, ordinal := range a.Ordinals[span.From:span.To] {
			if ordinal != column.Nowhere {
				repeated |= words[ordinal/64] >> (ordinal % 64) & 1
				words[ordinal/64] |= 1 << (ordinal % 64)
			}
		}
	}
	p.Members, p.place = roaring.FromDense(words, false), a.Ordinals
	if p.Members.RunOptimize(); repeated != 0 {
		p.dropRepeats(spans, a.Users, last)
	}
	return p
}

func isIdentity(ordinals []uint32) bool {
	for row, ordinal := range ordinals {
		if ordinal != uint32(row) {
			return false
		}
	}
	return true
}

func (p *Placement) dropRepeats(spans []column.Span, users int, last bool) {
	p.place = slices.Clone(p.place)
	kept := make([]uint32, users) // the row, plus one
	for _, span := range spans {
		for row := span.From; row < span.To; row++ {
			if ordinal := p.place[row]; ordinal != column.Nowhere && (last || kept[ordinal] == 0) {
				kept[ordinal] = uint32(row) + 1
			}
		}
	}
	for _, span := range spans {
		for row := span.From; row < span.To; row++ {
			if ordinal := p.place[row]; ordinal != column.Nowhere && kept[ordinal]-1 != uint32(row) {
				p.Repeats, p.place[row] = append(p.Repeats, Repeat{kept[ordinal] - 1, uint32(row)}), column.Nowhere
			}
		}
	}
}

// Disagreement finds two rows of one user whose values differ.
func (p *Placement) Disagreement(cells *column.Cells) (Repeat, bool) {
	for _, repeat := range p.Repeats {
		if !slices.Equal(cells.ValuesOf(int(repeat.Kept)), cells.ValuesOf(int(repeat.Dropped))) {
			return repeat, true
		}
	}
	return Repeat{}, false
}

// Apply turns the cells' rows into ordinals. They may be out of order afterwards.
func (p *Placement) Apply(cells *column.Cells) {
	if p.place != nil {
		cells.Move(p.place)
	}
}

// Carry adds to cells, which are by ordinal, the values that an older version of their tag has for other users.
// Both get a type that holds them all.
func Carry(cells *column.Cells, old *column.Column, replaced func(block int) *bits.Block, spare *column.Cells, clock *column.Clock) error {
	old.ReadAll(spare, replaced)
	if err := column.Unify(MergedType(cells.Type, old.Type), clock, cells, spare); err != nil {
		return err
	}
	cells.Append(spare, 0)
	return nil
}

// MergedType is the type that a merge gives a tag, unless a value needs its wide form.
func MergedType(loaded, old column.Type) column.Type {
	if loaded.Kind != old.Kind && (!loaded.Kind.Number() || !old.Kind.Number()) {
		return loaded
	}
	joined, _ := column.Join(loaded, old)
	joined.List = loaded.List
	return joined
}
