package intake

import (
	"context"
	"errors"
	"slices"
	"strings"

	"profiled/abswitch"
	"profiled/column"
	"profiled/events"
	"profiled/internal/fault"
	"profiled/loader"
)

// ErrRetyped starts an ingest again, because a new column has turned out to be text only in a later window.
var ErrRetyped = errors.New("a column has become text")

// IDColumn carries IDs in a frame.
const IDColumn = "\x00id"

// Read returns a window's events that have a time, with their batches, and their IDs. The log is nil if it is new.
func (in *Intake) Read(ctx context.Context, window loader.Window, log *abswitch.Log) (frame *events.Frame, ids *column.Cells, err error) {
	frame, ids = events.NewFrame(window.Rows), &column.Cells{Type: column.Type{Kind: column.Int}}
	reader := window.NewReader()
	if window.IDName() != "" {
		if err := reader.ReadIDs(ctx, ids); err != nil {
			return nil, nil, err
		}
	}
	for _, f := range window.Fields {
		if err := in.readColumn(ctx, reader, f, frame, log); err != nil {
			return nil, nil, err
		}
	}
	batches := &column.Cells{Type: events.Batch.Type, Keys: make([]int64, 0, window.Rows)}
	for _, stretch := range window.Stretches {
		key := events.KeyOf(in.Batches[stretch.Origin].Key)
		for range stretch.Rows {
			batches.Keys = append(batches.Keys, key)
		}
	}
	frame.Columns[events.Batch.Name] = batches
	times := frame.Cells(in.Outline.Time)
	if len(times.Keys) == frame.Rows {
		return frame, ids, nil
	}
	timed, now := make([]bool, frame.Rows), &column.Cells{Type: column.Type{Kind: column.Timestamp}, Keys: slices.Repeat([]int64{in.Now().UnixMicro()}, frame.Rows)}
	for i, time := range times.Keys {
		timed[times.Row(i)], now.Keys[times.Row(i)] = true, time
	}
	if frame.Columns[in.Outline.Time] = now; in.Live {
		return frame, ids, nil
	} else if !in.Table.SkipsBadRows() {
		return nil, nil, fault.Invalid.Errorf("%s: the time (column %s) is blank; skip such rows with --skip-bad-rows", window.Where(slices.Index(timed, false)), in.Time)
	}
	frame.Columns[IDColumn] = ids
	frame = frame.Where(func(row int) bool { return timed[row] })
	in.Lock()
	defer in.Unlock()
	in.Report.Skipped += window.Rows - frame.Rows
	return frame, frame.Take(IDColumn).Columns[IDColumn], nil
}

func (in *Intake) readColumn(ctx context.Context, reader *loader.Reader, f *loader.Field, frame *events.Frame, log *abswitch.Log) error {
	field, cells := column.Field{Name: f.Name}, new(column.Cells)
	if f.Name == in.Time {
		field.Name = in.Outline.Time
	}
	typeIn := func(log *abswitch.Log) column.Type {
		at := slices.IndexFunc(log.Fields, func(own column.Field) bool { return strings.EqualFold(own.Name, field.Name) })
		if at < 0 || slices.Contains(log.Untyped, log.Fields[at].Name) {
			return column.Type{}
		}
		return log.Fields[at].Type
	}
	var current column.Type
	if log != nil {
		current = typeIn(log)
	}
	isNew := current.Kind == 0
	in.Lock()
	if known := typeIn(&in.Outline); known.Kind == column.String {
		current = known
	}
	in.Unlock()
	if err := reader.Read(ctx, f, current, cells); err != nil {
		return err
	}
	digits := wholeDigits(cells)
	in.Lock()
	defer in.Unlock()
	field.Type = cells.Type
	name, err := widenLog(&in.Outline, field, len(cells.Keys) > 0 || cells.Type.Kind != column.String, digits)
	if err != nil && isNew && name != "" {
		at := slices.IndexFunc(in.Outline.Fields, func(own column.Field) bool { return own.Name == name })
		in.Outline.Fields[at].Type = column.Type{Kind: column.String, List: field.Type.List || in.Outline.Fields[at].Type.List}
		return ErrRetyped
	} else if frame.Columns[name] != nil {
		return fault.Invalid.Errorf("%s is the time column of %s; rename or exclude the input's other column of that name", name, in.Log)
	}
	frame.Columns[name] = cells
	return err
}

// Windows cuts the fresh batches into tables of about so many rows, and starts the report's counts again.
func (in *Intake) Windows(rows int) []loader.Window {
	in.Report.Events, in.Report.Anonymous, in.Report.Skipped, in.Report.Erased = 0, 0, 0, 0
	return in.Table.Windows(rows, func(origin int) bool { return in.Fresh[events.KeyOf(in.Batches[origin].Key)] != nil })
}
