package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/events"
	"profiled/intake"
	"profiled/internal/parallel"
	"profiled/tagstore"
)

// The columns that every log has. The ID of an event without a user is ”, and number is the ID if that is an int.
const (
	logColumns = `id String, number Nullable(Int64), time Int64 CODEC(T64, LZ4), day Int32, arrival Int64 CODEC(T64, LZ4),
		write Int64, batch Int64, log Int64, INDEX writes write TYPE minmax`
	logEngine = "MergeTree PARTITION BY day ORDER BY id"
	// logKey spreads the events without a user, which may be all of a log's, over the shards.
	logKey = "if(id = '', toUInt64(arrival), " + shardingKey + ")"
)

// windowRows is about how many rows a worker reads and sends at a time.
const windowRows = 1 << 20

// storedColumn is where a log keeps a field's values of one type. All writers work out the same name.
func storedColumn(field string, t column.Type) string {
	return fmt.Sprintf("c%016x", xxh3.HashString(fmt.Sprint(field, "\x00", t.Kind.String(), t.List, t.Scale, t.Single, t.Wide)))
}

// storedType is chsql.Type, with a dictionary for text.
func storedType(t column.Type) string {
	if t.Kind == column.String && !t.List {
		return "LowCardinality(" + chsql.Type(t) + ")"
	}
	return chsql.Type(t)
}

// insert sends the fresh batches' events to the log's table.
func (in *ingest) insert(ctx context.Context) error {
	if in.added.Stored == nil {
		in.added = eventLog{Number: in.number, Stored: map[string][]column.Type{}}
		if in.before != nil {
			in.added.Table, in.added.Number = in.before.Table, in.before.Number
		}
	}
	in.added.Days = map[int64]logDay{}
	erased, err := in.erased(ctx)
	if err != nil {
		return err
	}
	windows, arrivals := in.Windows(windowRows), []int64{in.number + 1}
	for i, window := range windows {
		arrivals = append(arrivals, arrivals[i]+int64(window.Rows))
	}
	err = parallel.Each(ctx, len(windows), func(_, i int) error {
		frame, ids, err := in.Read(ctx, windows[i], in.before.outline())
		if err != nil {
			return err
		}
		return in.send(ctx, in.admit(frame, ids, erased), arrivals[i])
	})
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = in.addColumns(ctx, nil) // a log without events has a table too
	}
	if err != nil {
		return err
	}
	return in.settle(ctx, in.added.Table) // any replica may be the one to feed the views
}

// admit drops the events of erased users, counts the rest, and adds their IDs to the frame.
func (in *ingest) admit(frame *events.Frame, ids *column.Cells, barred *tagstore.Erased) *events.Frame {
	rows, erased := frame.Rows, map[int]bool{}
	for i := 0; barred.Len() > 0 && i < len(ids.Keys); i++ {
		if barred.Bars(ids.Type.Text(ids.Value(i), nil)) {
			erased[int(ids.Row(i))] = true
		}
	}
	if frame.Columns[intake.IDColumn] = ids; len(erased) > 0 {
		frame = frame.Where(func(row int) bool { return !erased[row] })
	}
	in.Count(frame, rows-frame.Rows, len(frame.Columns[intake.IDColumn].Keys))
	return frame
}

func (in *ingest) send(ctx context.Context, frame *events.Frame, arrival int64) error {
	if frame.Rows == 0 {
		return nil
	}
	var fields []column.Field
	b := block{rows: frame.Rows}
	add := func(name string, v column.Vector) {
		fields, b.columns = append(fields, column.Field{Name: name, Type: v.Type}), append(b.columns, v)
	}
	ints := func(name string, of func(row int) int64) {
		v := column.Vector{Type: integer, Keys: make([]int64, frame.Rows)}
		for row := range v.Keys {
			v.Keys[row] = of(row)
		}
		add(name, v)
	}
	texts, ofInts := idVectors(frame.Columns[intake.IDColumn], frame.Rows)
	times, batches, clock, days := frame.Columns[in.Outline.Time].Keys, frame.Columns[events.Batch.Name].Keys, column.NewClock(in.zone), map[int64]logDay{}
	add("id", texts)
	add("number", ofInts)
	ints("time", func(row int) int64 { return times[row] })
	ints("batch", func(row int) int64 { return batches[row] })
	ints("arrival", func(row int) int64 { return arrival + int64(row) })
	ints("write", func(int) int64 { return in.number })
	ints("log", func(int) int64 { return in.added.Number })
	ints("day", func(row int) int64 {
		day := clock.Date(times[row])
		days[day] = days[day].plus(logDay{Rows: 1, Latest: times[row]})
		return day
	})
	var own []column.Field
	for name, cells := range frame.Columns {
		if name != intake.IDColumn && name != events.Batch.Name && name != in.Outline.Time && len(cells.Keys) > 0 {
			own = append(own, column.Field{Name: name, Type: cells.Type})
			add(storedColumn(name, cells.Type), vectorOf(cells, frame.Rows))
		}
	}
	in.Lock()
	for day, more := range days {
		in.added.Days[day] = in.added.Days[day].plus(more)
	}
	in.added.TextIDs = in.added.TextIDs || len(ofInts.Keys) < len(frame.Columns[intake.IDColumn].Keys)
	err := in.addColumns(ctx, own)
	if in.Unlock(); err != nil {
		return err
	}
	return in.conn.insert(ctx, in.table(in.added.Table), fields, func(send func(block) error) error { return send(b) })
}

func (d logDay) plus(more logDay) logDay {
	if d.Rows == 0 || more.Latest > d.Latest {
		d.Latest = more.Latest
	}
	d.Rows += more.Rows
	return d
}

// idVectors gives each row's ID as text, and as a number if it is one.
func idVectors(ids *column.Cells, rows int) (texts, ints column.Vector) {
	texts, ints = column.Vector{Type: text, Labels: make([]string, rows)}, column.Vector{Type: integer, Ends: make([]uint32, rows)}
	for i := range ids.Keys {
		texts.Labels[ids.Row(i)] = ids.Type.Text(ids.Value(i), nil)
	}
	for row, id := range texts.Labels {
		if number, ok := column.IntID(id); ok {
			ints.Keys = append(ints.Keys, number)
		}
		ints.Ends[row] = uint32(len(ints.Keys))
	}
	return texts, ints
}

// addColumns makes sure that the log has a table, with columns for some fields.
func (in *ingest) addColumns(ctx context.Context, fields []column.Field) (err error) {
	var lacking []string
	for _, f := range fields {
		if !slices.Contains(in.added.Stored[f.Name], f.Type) && (in.before == nil || !slices.Contains(in.before.Stored[f.Name], f.Type)) {
			lacking = append(lacking, storedColumn(f.Name, f.Type)+" "+storedType(f.Type))
		}
	}
	if in.added.Table == "" {
		in.added.Table = in.newName("log")
		err = in.createPair(ctx, in.added.Table, strings.Join(append(lacking, logColumns), ", "), logEngine, logKey)
	} else if len(lacking) > 0 {
		const add = " ADD COLUMN IF NOT EXISTS "
		for _, table := range []string{in.local(in.added.Table), in.table(in.added.Table)} {
			if err == nil {
				err = in.define(ctx, "ALTER TABLE %s%s%s SETTINGS alter_sync = 2", table, in.onCluster(), add+strings.Join(lacking, ","+add))
			}
		}
	}
	for _, f := range fields {
		if err == nil && !slices.Contains(in.added.Stored[f.Name], f.Type) {
			in.added.Stored[f.Name] = append(in.added.Stored[f.Name], f.Type)
		}
	}
	return err
}

// vectorOf lays cells out by row.
func vectorOf(cells *column.Cells, rows int) column.Vector {
	v := column.Vector{Type: cells.Type, Ends: make([]uint32, rows)}
	for row, i := 0, 0; row < rows; row++ {
		for ; i < len(cells.Keys) && int(cells.Row(i)) == row; i++ {
			v.Add(cells.Value(i))
		}
		v.Ends[row] = uint32(i)
	}
	return v
}
