package embedded

import (
	"context"
	"io"
	"slices"

	"profiled/abswitch"
	"profiled/column"
	"profiled/events"
	"profiled/intake"
	"profiled/loader"
	"profiled/views"
	"profiled/wire"
)

// LoadLookup implements engine.Engine.
func (e *Engine) LoadLookup(ctx context.Context, name string, table *loader.Table) error {
	lookup, frame, err := intake.ReadLookup(ctx, name, table)
	if err != nil {
		return err
	}
	return e.changeEvents(ctx, func(c *eventsChange) (err error) {
		lookup.File, err = c.draft.Write("lookup", func(out io.Writer) error { return frame.Write(out, func(string) bool { return false }) })
		return err
	}, func(next *snapshot, _ *abswitch.Draft) error {
		next.lookups = views.WithLookup(next.lookups, lookup)
		return nil
	})
}

// DropLookup implements engine.Engine.
func (e *Engine) DropLookup(ctx context.Context, name string) error {
	return e.changeEvents(ctx, nil, func(next *snapshot, _ *abswitch.Draft) (err error) {
		next.lookups, err = views.WithoutLookup(next.lookups, name)
		return err
	})
}

func (s *snapshot) Lookups() []wire.Lookup { return views.DescribeLookups(s.lookups) }

type lookupKey struct{ file, column string }

// lookUp matches keys by their text, as IDs are. A table or a column that is gone has no values.
func (s *snapshot) lookUp(value views.LookupValue, rows int, keys *column.Cells) (*column.Cells, error) {
	lookup, field, _ := s.scope().LookupColumn(value.Table, value.Column)
	if lookup == nil {
		return &column.Cells{Type: column.Type{Kind: column.String}}, nil
	}
	file, err := abswitch.Read(s.pin, lookup.File, events.OpenFile)
	if err != nil {
		return nil, err
	}
	index, err := abswitch.Derive(s.pin, lookupKey{lookup.File, intake.LookupKeys}, func() (map[string]uint32, error) {
		own, index := file.Cells(intake.LookupKeys), make(map[string]uint32, lookup.Rows)
		for i := range own.Keys {
			index[own.Type.Text(own.Value(i), nil)] = own.Row(i)
		}
		return index, nil
	})
	if err != nil {
		return nil, err
	}
	values, err := abswitch.Derive(s.pin, lookupKey{lookup.File, field.Name}, func() (*column.Cells, error) { return file.Cells(field.Name), nil })
	if err != nil {
		return nil, err
	}
	found, known, clock := slices.Repeat([]uint32{column.Nowhere}, rows), map[int64]uint32{}, column.NewClock(s.engine.zone)
	for i, key := range keys.Keys {
		row, ok := known[key]
		if !ok {
			if row, ok = index[keys.Type.Text(keys.Value(i), clock)]; !ok {
				row = column.Nowhere
			}
			known[key] = row
		}
		found[keys.Row(i)] = row
	}
	cells := new(column.Cells)
	cells.Pick(values, found)
	return cells, nil
}
