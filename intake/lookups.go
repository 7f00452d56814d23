package intake

import (
	"context"

	"profiled/abswitch"
	"profiled/column"
	"profiled/events"
	"profiled/internal/fault"
	"profiled/loader"
)

// LookupKeys is the column with a lookup table's keys. A row without one is not part of the table.
const LookupKeys = "\x00key"

// ReadLookup reads a lookup table.
func ReadLookup(ctx context.Context, name string, table *loader.Table) (abswitch.Lookup, *events.Frame, error) {
	lookup, frame, reader := abswitch.Lookup{Name: name, Key: table.IDName()}, events.NewFrame(table.Rows), table.NewReader()
	keys := new(column.Cells)
	if err := reader.ReadIDs(ctx, keys); err != nil {
		return lookup, nil, err
	}
	rows := map[string]uint32{}
	for i := range keys.Keys {
		key := keys.Type.Text(keys.Value(i), nil)
		if earlier, seen := rows[key]; seen && table.Agree() {
			return lookup, nil, fault.Invalid.Errorf("%s repeats the key %.60q of %s; choose a row with --on-duplicate first or last",
				table.Where(int(keys.Row(i))), key, table.Where(int(earlier)))
		} else if !seen || table.KeepLast() {
			rows[key] = keys.Row(i)
		}
	}
	keys.Keep(func(i int) bool { return rows[keys.Type.Text(keys.Value(i), nil)] == keys.Row(i) })
	frame.Columns[LookupKeys], lookup.Rows = keys, len(rows)
	for _, f := range table.Fields {
		cells := new(column.Cells)
		if err := reader.Read(ctx, f, column.Type{}, cells); err != nil {
			return lookup, nil, err
		}
		frame.Columns[f.Name], lookup.Fields = cells, append(lookup.Fields, column.Field{Name: f.Name, Type: cells.Type})
	}
	return lookup, frame, nil
}
