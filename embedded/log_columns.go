package embedded

import (
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/scan"
	"profiled/views"
)

// Log implements engine.Snapshot.
func (s *snapshot) Log(name string) (*expr.Log, error) { return s.scope().Log(name) }

// derive works out a stamp or the IDs for some events, given their stored columns.
func (s *snapshot) derive(field *expr.Field, rows int, stored func(name string) *column.Cells) (cells *column.Cells, err error) {
	cells = &column.Cells{Type: field.Type()}
	switch derived := field.Derived.(type) {
	case views.UserTag:
		if tag, exists := s.schema[derived.Name]; exists && !tag.Type.List {
			values, err := s.field(tag.Name)
			if err != nil {
				return nil, err
			}
			cells = byUser(stored(aggregate.User.Of.Name), s.stored.erased, values.At)
			if _, ok := column.Join(cells.Type, field.Type()); !ok && field.Type().Kind != column.String {
				convert := cells.Type.Converter(field.Type(), column.NewClock(s.engine.zone))
				cells.Keep(func(i int) bool { _, fits := convert(cells.Value(i)); return fits })
			}
		}
	case views.LookupValue:
		if cells, err = s.lookUp(derived, rows, stored(derived.Key)); err != nil {
			return nil, err
		}
	case views.UserID:
		dictionary, err := s.dictionary()
		if err != nil {
			return nil, err
		}
		cells = byUser(stored(aggregate.User.Of.Name), s.stored.erased, func(ordinals []uint32) *column.Cells {
			distinct := roaring.BitmapOf(ordinals...)
			ranks, ids := bits.RanksOf(distinct.ToDense()), &column.Cells{Type: column.Type{Kind: column.String}}
			for _, id := range dictionary.IDs(distinct) {
				ids.Labels.Add(id)
			}
			for _, ordinal := range ordinals {
				ids.Keys = append(ids.Keys, int64(ranks.Of(int64(ordinal))))
			}
			return ids
		})
	}
	return cells, cells.Convert(field.Type(), column.NewClock(s.engine.zone))
}

// byUser gives events their users' values.
func byUser(users *column.Cells, erased *scan.Set, valuesOf func(ordinals []uint32) *column.Cells) *column.Cells {
	ordinals := make([]uint32, len(users.Keys))
	for i, user := range users.Keys {
		ordinals[i] = uint32(user)
	}
	cells := valuesOf(ordinals)
	if erased.Count() > 0 {
		cells.Keep(func(i int) bool { return !erased.Has(ordinals[cells.Row(i)]) })
	}
	if len(users.Rows) > 0 {
		cells.SpellRows()
		for i, row := range cells.Rows {
			cells.Rows[i] = users.Rows[row]
		}
	}
	return cells
}

// stampName is the column in which a view keeps a stamp.
func stampName(view string, field *expr.Field) string { return stampPrefix(view) + field.Of.Name }
func stampPrefix(view string) string                  { return "\x00stamp " + view + "\x00" }

// eventsTable lets the evaluator read a part's events. A view has its stamps as they were; others have today's.
func (s *snapshot) eventsTable(p *part, view string) scan.Table {
	var derived sync.Map
	return scan.Table{Rows: scan.AllRows(p.Rows), Zone: s.engine.zone, Field: func(field *expr.Field) (scan.Field, error) {
		clock := column.NewClock(s.engine.zone)
		file, err := s.file(p, p.File)
		if err != nil {
			return nil, err
		} else if field.Derived == nil {
			return scan.Field{{Column: file.As(field.Of, clock)}}, nil
		}
		if name := p.Views[view].Stamps; name != "" {
			if stamps, err := s.file(p, name); err != nil {
				return nil, err
			} else if stamp := (column.Field{Name: stampName(view, field), Type: field.Type()}); stamps.Has(stamp.Name) {
				return scan.Field{{Column: stamps.As(stamp, clock)}}, nil
			}
		}
		once, _ := derived.LoadOrStore(field.Of, sync.OnceValues(func() (*column.Column, error) {
			cells, err := s.derive(field, p.Rows, file.Cells)
			if err != nil {
				return nil, err
			}
			return column.InMemory(cells)
		}))
		c, err := once.(func() (*column.Column, error))()
		return scan.Field{{Column: c}}, err
	}}
}

func (s *snapshot) cellsTable(p *part, cells abswitch.Cells) scan.Table {
	return scan.Table{Rows: scan.AllRows(cells.Rows), Zone: s.engine.zone, Field: func(field *expr.Field) (scan.Field, error) {
		file, err := s.file(p, cells.File)
		if err != nil {
			return nil, err
		}
		return scan.Field{{Column: file.As(field.Of, column.NewClock(s.engine.zone))}}, nil
	}}
}

// ofUsers narrows a part's table to the events that wanted reports by their user, which is column.Nowhere for none.
func (s *snapshot) ofUsers(p *part, table scan.Table, wanted func(user uint32) bool) (scan.Table, error) {
	file, err := s.file(p, p.File)
	if err != nil {
		return table, err
	}
	words := make([]bits.Block, bits.Blocks(p.Rows))
	marks := bits.Cast[uint64](words)
	for row, user := range events.UsersByRow(file.Cells(aggregate.User.Of.Name), p.Rows) {
		marks[row/64] |= bits.Bit(wanted(user)) << (row % 64)
	}
	table.Rows = scan.SetOfWords(words)
	return table, nil
}
