package loader

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"profiled/column"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/loader/source"
)

// Origin is one file of a table, or its query.
type Origin struct {
	source.File
	chunks []*chunk
}

// Digests hashes the content of each of the table's Origins.
func (t *Table) Digests(ctx context.Context) ([]uint64, error) {
	digests := make([]uint64, len(t.Origins))
	return digests, parallel.Each(ctx, len(digests), func(_, i int) (err error) {
		hash := xxh3.New()
		if open := t.Origins[i].Open; open == nil {
			err = t.slice(t.Origins[i].chunks).hashValues(ctx, hash)
		} else if file, problem := open(); problem != nil {
			return problem
		} else {
			_, err = io.Copy(hash, file)
			err = errors.Join(err, file.Close())
		}
		digests[i] = hash.Sum64()
		return err
	})
}

func (t *Table) hashValues(ctx context.Context, hash io.Writer) error {
	r, cells := t.NewReader(), new(column.Cells)
	var line []byte
	for _, f := range t.Fields {
		if err := r.Read(ctx, f, column.Type{}, cells); err != nil {
			return err
		}
		for i := range cells.Keys {
			line = cells.Type.AppendJSON(column.AppendInt(append(line[:0], f.Name...), int64(cells.Row(i))), cells.Value(i), r.clock)
			_, _ = hash.Write(line)
		}
	}
	return nil
}

// usualTimes are names of time columns, like usualIDs.
var usualTimes = []string{
	"time", "timestamp", "ts", "eventtime", "eventtimestamp", "datetime", "createdat", "occurredat", "date", "eventdate", "时间", "日期",
}

// ChooseEventColumns finds the user and time columns of a table that was opened with RowIDs, and returns their names.
// Either may be named, or else have a usual name, or be absent. A log's own names are preferred, but need not be there.
func (t *Table) ChooseEventColumns(id, time, logID, logTime string) (_, _ string, err error) {
	choose := func(flag, name, preferred string, usual func(name string) bool) (*Field, error) {
		if name != "" {
			return t.find(flag, name)
		} else if preferred != "" {
			return t.byName[column.Fold(preferred)], nil
		}
		var found []string
		for _, f := range t.Fields {
			if usual(separators.Replace(column.Fold(f.Name))) {
				found = append(found, f.Name)
			}
		}
		if len(found) > 1 {
			return nil, fault.Invalid.Errorf("which column is meant? Name it with %s (candidates: %s)", flag, some(found))
		} else if len(found) == 0 {
			return nil, nil
		}
		return t.find(flag, found[0])
	}
	// In a log, id and uuid are the event's own.
	if t.id, err = choose("--id", id, logID, func(name string) bool { return usualID(name) && name != "id" && name != "uuid" }); err != nil {
		return "", "", err
	}
	t.drop(func(f *Field) bool { return f == t.id })
	when, err := choose("--time", time, logTime, func(name string) bool { return slices.Contains(usualTimes, name) })
	if when == nil {
		return t.IDName(), "", err
	} else if !slices.Contains(t.Fields, when) {
		return "", "", fault.Invalid.Errorf("%s cannot be the time: it is the ID, or is excluded", when.Name)
	}
	when.forced = column.Type{Kind: column.Timestamp}
	return t.IDName(), when.Name, nil
}

// SkipsBadRows reports whether the input asks for that.
func (t *Table) SkipsBadRows() bool { return t.input.SkipBadRows }

// Window is some consecutive rows of a table, as a table of its own. Its rows may lack an ID.
type Window struct {
	*Table
	// Stretches are its rows by origin.
	Stretches []Stretch
}

// Stretch is a number of rows from one of the table's Origins.
type Stretch struct{ Origin, Rows int }

// Windows cuts the wanted origins into tables of about so many rows.
func (t *Table) Windows(rows int, wanted func(origin int) bool) (windows []Window) {
	var chunks []*chunk
	var stretches []Stretch
	n := 0
	flush := func() {
		windows, chunks, stretches, n = append(windows, Window{t.slice(chunks), stretches}), nil, nil, 0
	}
	for i, origin := range t.Origins {
		for k := 0; wanted(i) && k < len(origin.chunks); k++ {
			c := origin.chunks[k]
			if n > 0 && n+c.rows > rows {
				flush()
			}
			chunks, stretches, n = append(chunks, c), append(stretches, Stretch{i, c.rows}), n+c.rows
		}
	}
	if chunks != nil {
		flush()
	}
	return windows
}

func (t *Table) slice(chunks []*chunk) *Table {
	s, moved := &Table{input: t.input, env: t.env, spool: t.spool, whole: t}, map[*chunk]*chunk{}
	s.input.SkipBadRows = true
	for _, c := range chunks {
		moved[c] = &chunk{c.file, s.Rows, c.rows, c.place}
		s.chunks, s.Rows = append(s.chunks, moved[c]), s.Rows+c.rows
	}
	for _, f := range t.wanted() {
		own := *f
		own.parts = nil
		for _, p := range f.parts {
			if c := moved[p.chunk]; c != nil {
				own.parts = append(own.parts, part{c, p.decoder, p.size})
			}
		}
		if own.parts != nil && f == t.id {
			s.id = &own
		} else if own.parts != nil {
			s.Fields = append(s.Fields, &own)
		}
	}
	return s
}
