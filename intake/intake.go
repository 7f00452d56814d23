// Package intake is the part of an ingest that every engine shares: it tells new batches from repeated ones, reads their
// events, and settles the types of the log's columns.
package intake

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/events"
	"profiled/internal/fault"
	"profiled/views"
	"profiled/wire"
)

// Intake is one ingest in progress.
type Intake struct {
	engine.Ingest
	Now  func() time.Time
	Zone *time.Location
	// Fresh are the batches that the log lacks, and Outgoing those that they replace.
	Fresh    map[int64]*events.Receipt
	Outgoing []events.Receipt

	// The lock is for what follows, and for the days of Fresh.
	sync.Mutex
	// Outline has the log's columns with those of the input.
	Outline abswitch.Log
	Report  wire.IngestReport
}

// ChooseColumns settles the user and the time. The log is nil if it is new.
func (in *Intake) ChooseColumns(log *abswitch.Log, defined []abswitch.View) error {
	if log != nil {
		in.Outline = *log
	}
	own := &in.Outline
	own.Name, own.Fields, own.Untyped = cmp.Or(own.Name, in.Log), slices.Clone(own.Fields), slices.Clone(own.Untyped)
	id, time, err := in.Table.ChooseEventColumns(in.ID, in.Time, own.ID, own.Time)
	switch {
	case err != nil:
		return err
	case time == "" && !in.Live && own.Time != "":
		return fault.Invalid.Errorf("the input has no column %s, which is the time in %s; name its own with --time", own.Time, own.Name)
	case time == "" && !in.Live:
		return fault.Invalid.Errorf("which column is the event's time? Name it with --time")
	case id == "" && own.ID != "" && !in.Live:
		return fault.Invalid.Errorf("the input has no column %s, which is the user in %s; name its own with --id", own.ID, own.Name)
	}
	in.ID, in.Time, own.ID, own.Time = id, time, cmp.Or(own.ID, id), cmp.Or(own.Time, time, "time")
	_, err = widenLog(own, column.Field{Name: own.Time, Type: column.Type{Kind: column.Timestamp}}, true, 0)
	return cmp.Or(err, in.refuseShadows(defined))
}

// refuseShadows keeps a new column from taking a name by which a view means the event's time or a user's tag.
func (in *Intake) refuseShadows(defined []abswitch.View) error {
	for _, f := range in.Table.Fields {
		name := column.Fold(f.Name)
		if name != "time" && !strings.HasPrefix(name, "user.") || f.Name == in.Time ||
			slices.ContainsFunc(in.Outline.Fields, func(own column.Field) bool { return column.Fold(own.Name) == name }) {
			continue
		}
		for _, view := range defined {
			if definition, err := views.Parse(view.Definition); err == nil && definition.Mentions(in.Log, name) {
				return fault.Conflict.Errorf("the new column %s would change what view %s means by that name; rename or exclude it. Nothing changed", f.Name, view.Name)
			}
		}
	}
	return nil
}
