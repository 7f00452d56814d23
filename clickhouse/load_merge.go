package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/tagload"
	"profiled/tagstore"
)

// mergedTag says how a tag gets the values that a merge does not replace.
type mergedTag struct {
	// replaced are the users that the input has the last word on, and replacedColumn marks them in its table.
	replaced       *roaring.Bitmap
	replacedColumn string
	// converted has, if the tag's type changes, the other users' old values in the new one. Row i is that of ids[i].
	converted *column.Cells
	ids       []string
}

// planMerge gives the values that were read for a tag a type that also holds its old ones.
func (l *load) planMerge(ctx context.Context, w *loadWorker, i int, clock *column.Clock) error {
	m, old := &l.merging[i], l.Olds[i]
	if m.replaced = l.Placements[i].Members; l.Table.Fields[i].Long {
		m.replaced = tagload.Touched(w.reader, l.users.Ordinals)
	}
	if old.File == "" {
		return nil
	}
	to := tagstore.MergedType(w.cells.Type, old.Type)
	if err := w.cells.Convert(to, clock); err != nil {
		return tagload.Unmergeable(old.Name, err)
	} else if w.cells.Type == old.Type {
		return nil
	}
	// Only package column knows which values another type holds exactly, so the old ones come here to be converted.
	if err := l.readOld(ctx, i); err != nil {
		return err
	}
	if err := column.Unify(w.cells.Type, clock, &w.cells, m.converted); err != nil {
		return tagload.Unmergeable(old.Name, err)
	}
	return nil
}

func (l *load) readOld(ctx context.Context, i int) error {
	m, old, replaced := &l.merging[i], l.Olds[i], map[string]bool{}
	for ordinal := range roaring.Values(m.replaced) {
		replaced[l.users.id(int(ordinal))] = true
	}
	m.converted = &column.Cells{Type: old.Type}
	table := l.table(sourcesOf([]string{old.File}, l.base.Wide)[0].Name)
	return l.query(ctx, statement{sql: fmt.Sprintf("SELECT id, %s FROM %s WHERE %s", old.File, table, present(old.Type, old.File))},
		[]column.Type{text, old.Type}, func(b block) error {
			for row, id := range b.columns[0].Labels {
				if !replaced[id] {
					for at, end := b.columns[1].Span(row); at < end; at++ {
						m.converted.Add(len(m.ids), b.columns[1].Value(at))
					}
					m.ids = append(m.ids, strings.Clone(id))
				}
			}
			return nil
		})
}

// sendConverted makes a table of a tag's converted values, and names their column.
func (l *load) sendConverted(ctx context.Context, m *mergedTag) (w *wide, name string, err error) {
	t := m.converted.Type
	name = l.newColumn("converted")
	w = &wide{Rows: len(m.ids), Columns: map[string]tagColumn{name: {Summary: column.Summary{Type: t}, Element: chsql.Element(t)}}}
	if err := l.createWide(ctx, w, []string{name}); err != nil {
		return nil, "", err
	}
	err = l.insert(ctx, l.table(w.Name), []column.Field{{Name: "id", Type: text}, {Name: name, Type: t}}, func(send func(block) error) (err error) {
		for from := 0; from < len(m.ids) && err == nil; from += bits.BlockRows {
			ids, values := m.ids[from:min(from+bits.BlockRows, len(m.ids))], column.Vector{Type: t}
			for row := range ids {
				for _, value := range m.converted.ValuesOf(from + row) {
					values.Add(value)
				}
				values.Ends = append(values.Ends, uint32(values.Len()))
			}
			err = send(block{len(ids), []column.Vector{{Type: text, Labels: ids}, values}})
		}
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return w, name, l.checkWide(ctx, w)
}

// merge makes a table of the load's tags, with their old values for the users that the input says nothing of.
func (l *load) merge(ctx context.Context, input *wide) (*wide, error) {
	w, tables := &wide{Columns: map[string]tagColumn{}}, append(slices.Clip(l.base.Wide), input)
	formulas, members := map[string]string{}, map[string]string{}
	var tags, needed []string
	for i := range l.Tags {
		tag, old, m := &l.Tags[i], l.Olds[i], &l.merging[i]
		described, value, users := input.Columns[tag.File], tag.File, tag.Members
		if needed = append(needed, tag.File, tag.Members, m.replacedColumn); old.File != "" {
			if m.converted != nil {
				converted, name, err := l.sendConverted(ctx, m)
				if err != nil {
					return nil, err
				}
				tables, old.File = append(tables, converted), name
			}
			described = described.with(sourcesOf([]string{old.File}, tables)[0].Columns[old.File])
			value = fmt.Sprintf("if(%s, CAST(%s AS %s), CAST(%s AS %[3]s))", m.replacedColumn, tag.File, chsql.Type(tag.Type), old.File)
			needed, users = append(needed, old.File, old.Members), "toUInt8("+users+" OR "+old.Members+")"
		}
		if members[users] == "" {
			members[users] = l.newColumn("members")
			w.Members, formulas[members[users]] = append(w.Members, members[users]), users
		}
		tag.File, tag.Members, described.Rows = l.newColumn(tag.Name), members[users], 0
		w.Columns[tag.File], formulas[tag.File], tags = described, value, append(tags, tag.File)
	}
	if len(tags) == 0 {
		return input, nil
	}
	slices.Sort(needed)
	if err := l.join(ctx, w, slices.Concat(w.Members, tags), sourcesOf(slices.Compact(needed), tables), formulas); err != nil {
		return nil, err
	}
	err := l.recount(ctx, w, tags)
	for i, name := range tags {
		l.Tags[i].Summary = w.Columns[name].Summary
	}
	return w, err
}

// with describes a column that has both its own values and those of an older one, of the same type.
func (c tagColumn) with(old tagColumn) tagColumn {
	if c.Few = old.Few; c.Element != old.Element {
		c.Element = chsql.Wider(c.Element, old.Element)
	}
	return c
}
