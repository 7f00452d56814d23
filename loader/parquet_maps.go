package loader

import (
	"fmt"

	"profiled/column"
	"profiled/internal/bits"
)

// spoolMap makes a column, like attributes.color, of each key that a row group's map has. Values that are text get
// their types as those of the long form do.
func (r *Reader) spoolMap(s *sheet, c *chunk, keys, values *parquetPart) error {
	var names, entries column.Cells
	names.Reset(keys.Type)
	entries.Reset(values.Type)
	err := keys.read(r, &names, 0)
	if err == nil {
		err = values.readEntries(r, &entries, keys.descriptor.MaxDefinitionLevel(), len(names.Keys))
	}
	if err == nil {
		err = r.narrow(values.leaf.form, &entries)
	}
	if err != nil {
		return fmt.Errorf("column %s: %w", keys.name, err)
	}
	p, known := new(page), traits{bare: true}
	if values.Kind != column.String {
		known.declared = values.Kind
	}
	columns := make([]*textColumn, names.Labels.Len())
	var text []byte
	for i := range entries.Keys {
		entry := int(entries.Row(i))
		col := &columns[names.Keys[entry]]
		if *col == nil {
			*col = p.spelling(keys.name + "." + names.Value(entry).Label)
			(*col).traits = known
		}
		row := int(names.Row(entry))
		if (*col).count > 0 && (*col).row == row {
			return fmt.Errorf("%s: the map has %s twice", c.place(row), (*col).name)
		}
		text = entries.Type.AppendText(text[:0], entries.Value(i), r.clock)
		(*col).add(row, bits.Text(text))
	}
	if err := p.spool(r.table.spool); err != nil {
		return err
	}
	s.addColumns(c, p)
	return nil
}
