package clickhouse

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/internal/vfs"
	"profiled/loader"
	"profiled/scan"
)

// spooledTag is a tag's values by ordinal, in a temporary file. Inputs are read column by column, and ClickHouse takes
// rows, so this keeps a load's memory to that of its workers.
type spooledTag struct {
	*column.Column
	mapping   *vfs.Mapping
	described tagColumn
}

type loadWorker struct {
	reader       *loader.Reader
	cells, spare column.Cells
	writer       column.Writer
}

// fewLabels is about how many texts ClickHouse keeps in one dictionary.
const fewLabels = 8192

func (l *load) spool(ctx context.Context) error {
	l.spooled, l.merging = make([]spooledTag, len(l.Tags)), make([]mergedTag, len(l.Tags))
	order, workers := l.LargestFirst(), make([]*loadWorker, parallel.Workers())
	return parallel.Each(ctx, len(order), func(worker, n int) error {
		if workers[worker] == nil {
			workers[worker] = &loadWorker{reader: l.Table.NewReader(), writer: column.Writer{Plain: true}}
		}
		w, i, clock := workers[worker], order[n], column.NewClock(l.zone)
		if err := w.reader.Read(ctx, l.Table.Fields[i], l.Tags[i].Type, &w.cells); err != nil {
			return err
		}
		if err := l.Admit(i, &w.cells, clock); err != nil {
			return err
		}
		if l.Merge {
			if err := l.planMerge(ctx, w, i, clock); err != nil {
				return err
			}
		}
		w.cells.Sort(&w.spare)
		err := l.spooled[i].write(l.spoolDir, &w.writer, &w.cells)
		l.Tags[i].Summary = l.spooled[i].described.Summary
		return err
	})
}

func (t *spooledTag) write(dir string, writer *column.Writer, cells *column.Cells) error {
	file, err := loader.TempFile(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	values := len(cells.Keys)
	if t.described.Element = chsql.Element(cells.Type); t.described.Element == "Int64" && values > 0 {
		t.described.Element = chsql.Narrowest(bits.MinMax(cells.Keys))
	}
	if t.described.Summary, err = writer.Write(file, cells); err != nil {
		return err
	}
	if t.mapping, err = vfs.MapFile(file); err != nil {
		return err
	}
	if t.Column, err = column.Open("a load's temporary file", t.mapping.Data); err == nil {
		t.described.Few = t.Type.Kind == column.String && t.Labels.Count <= min(fewLabels, values/2)
	}
	return err
}

func (l *load) unspool() {
	for _, tag := range l.spooled {
		if tag.mapping != nil {
			_ = tag.mapping.Close() // nothing was written through it
		}
	}
}

// send makes a table of the input's tags, and names their columns.
func (l *load) send(ctx context.Context) (*wide, error) {
	w := &wide{Rows: l.Result.Users, Integers: l.users.ids.Type.Kind == column.Int, Columns: map[string]tagColumn{}}
	var sets []*roaring.Bitmap
	members := func(users *roaring.Bitmap) string {
		if !slices.Contains(sets, users) {
			sets, w.Members = append(sets, users), append(w.Members, l.newColumn("members"))
		}
		return w.Members[slices.Index(sets, users)]
	}
	var tags []column.Field
	for i := range l.Tags {
		tag := &l.Tags[i]
		if tag.File, tag.Members = l.newColumn(tag.Name), members(l.Placements[i].Members); l.Merge {
			l.merging[i].replacedColumn = members(l.merging[i].replaced)
		}
		w.Columns[tag.File], tags = l.spooled[i].described, append(tags, column.Field{Name: tag.File, Type: tag.Type})
	}
	fields, order := []column.Field{{Name: "id", Type: text}}, slices.Clone(w.Members)
	for _, name := range w.Members {
		fields = append(fields, column.Field{Name: name, Type: integer})
	}
	for _, tag := range tags {
		order = append(order, tag.Name)
	}
	if err := l.createWide(ctx, w, order); err != nil {
		return nil, err
	}
	if err := l.insert(ctx, l.table(w.Name), append(fields, tags...), func(send func(block) error) error { return l.sendRows(sets, send) }); err != nil {
		return nil, err
	}
	return w, l.checkWide(ctx, w)
}

// valuesTogether bounds the memory of a block on its way, however many tags there are.
const valuesTogether = 1 << 21

// sendRows sends each user's ID, whether each set has them, and their tags.
func (l *load) sendRows(sets []*roaring.Bitmap, send func(block) error) error {
	b, reader := block{columns: make([]column.Vector, 1+len(sets)+len(l.spooled))}, new(column.Reader)
	placed, members := scan.SetOf(l.placed), make([]*scan.Set, len(sets))
	for i, set := range sets {
		members[i] = scan.SetOf(set)
	}
	for number := range placed.Blocks() {
		for rows := range slices.Chunk(placed.Block(number).Rows(new(bits.RowList)), max(valuesTogether/len(b.columns), 1)) {
			ids := &b.columns[0]
			ids.Reset(text)
			for _, row := range rows {
				ids.Labels = append(ids.Labels, l.users.id(number*bits.BlockRows+int(row)))
			}
			for i, set := range members {
				flags := &b.columns[1+i]
				flags.Reset(integer)
				for _, row := range rows {
					flags.Keys = append(flags.Keys, int64(bits.Bit(set.Has(uint32(number*bits.BlockRows)+uint32(row)))))
				}
			}
			for i, tag := range l.spooled {
				reader.Seek(tag.Column, number)
				reader.Fill(&b.columns[1+len(sets)+i], rows)
			}
			b.rows = len(rows)
			if err := send(b); err != nil {
				return err
			}
		}
	}
	return nil
}
