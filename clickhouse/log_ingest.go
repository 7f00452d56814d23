package clickhouse

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/events"
	"profiled/intake"
	"profiled/wire"
)

// ingest is one try of an ingest.
type ingest struct {
	intake.Intake
	*write
	// hasTurn says that no other change is under way, except for live batches.
	hasTurn bool
	// before is the log as the ingest found it, or nil.
	before *eventLog
	// added has the log's table, and what the input adds to its columns and days. The intake's lock guards it.
	added eventLog
}

var errNeedsTurn = errors.New("a view must be rebuilt first")

// Ingest implements engine.Engine.
func (e *Engine) Ingest(ctx context.Context, request engine.Ingest) (*wire.IngestReport, error) {
	var in *ingest
	try := func(turns ...turn) error {
		return e.changeEvents(ctx, func(d *draft) error {
			in = &ingest{Intake: intake.Intake{Ingest: request, Now: e.Now, Zone: e.zone}, hasTurn: len(turns) > 0}
			err := in.run(ctx, d)
			if err == nil && in.hasTurn && in.Report.Events >= windowRows {
				_ = d.listTagless(ctx) // it only saves time, and TidyEvents tries again
			}
			return err
		}, turns...)
	}
	err := errNeedsTurn
	if request.Live && !request.Replace {
		err = try()
	}
	if errors.Is(err, errNeedsTurn) {
		err = try(ingesting)
	}
	if err != nil {
		return nil, err
	}
	return &in.Report, nil
}

func (in *ingest) run(ctx context.Context, d *draft) error {
	var defined []abswitch.View
	for _, v := range d.base.Events.fed() {
		defined = append(defined, v.View)
	}
	in.before, _ = d.base.Events.log(in.Log)
	if err := in.ChooseColumns(in.before.outline(), defined); err != nil {
		return err
	} else if err := in.sort(ctx, d.session, in.before); err != nil || len(in.Fresh)+len(in.Outgoing) == 0 {
		return err
	}
	for {
		if err := in.add(ctx, d); !errors.Is(err, intake.ErrRetyped) {
			return err
		}
	}
}

// outline is nil for a log that is nil.
func (log *eventLog) outline() *abswitch.Log {
	if log == nil {
		return nil
	}
	return &log.Log
}

func (in *ingest) sort(ctx context.Context, from querier, log *eventLog) error {
	var keys []int64
	for _, batch := range in.Batches {
		keys = append(keys, events.KeyOf(batch.Key))
	}
	saved, err := readReceipts(ctx, from, log, keys, len(in.Directories) > 0)
	if err != nil {
		return err
	}
	return in.Sort(saved, nil)
}

// add is one write: the events, their cells, and the cells of the days that lose a replaced batch.
func (in *ingest) add(ctx context.Context, d *draft) (err error) {
	in.write, err = d.beginWrite(ctx, in.Table.Rows, func(ev *eventState) {
		if in.hasTurn {
			ev.Building = nil // its builder has died
		}
	})
	if err != nil {
		return err
	}
	defer in.end()
	if err := in.insert(ctx); err != nil {
		return err
	}
	fed, err := in.feedViews(ctx)
	if err != nil {
		return err
	}
	var outgoing *removal
	if len(in.Outgoing) > 0 {
		if outgoing, err = in.remove(ctx, in.Log, in.Outgoing); err != nil {
			return err
		}
	}
	return in.commit(ctx, func(tx pgx.Tx, ev *eventState) error {
		current, _ := ev.log(in.Log)
		fresh := len(in.Fresh)
		if err := in.sort(ctx, tx, current); err != nil {
			return err
		} else if len(in.Fresh) != fresh || slices.ContainsFunc(ev.fed(), func(v *view) bool { return v.Feeds[in.Outline.Name] != nil && !slices.Contains(fed, v.Table) }) {
			return errRaced
		}
		log, err := in.declare(ev)
		if err != nil {
			return err
		} else if outgoing != nil {
			outgoing.apply(ev)
		}
		for number, more := range in.added.Days {
			day := log.Days[number].plus(more)
			day.Writes++
			log.Days[number] = day
		}
		if ev.Ingests++; in.hasTurn {
			ev.expire(in.today())
		}
		return swapReceipts(ctx, tx, log, in.Outgoing, in.Fresh)
	})
}

// declare puts in a state a copy of the log that has the input's columns too.
func (in *ingest) declare(ev *eventState) (*eventLog, error) {
	log := &eventLog{Log: abswitch.Log{Name: in.Outline.Name}, Table: in.added.Table, Number: in.added.Number, Days: map[int64]logDay{}}
	current, _ := ev.log(in.Log)
	if current == nil && in.before != nil || current != nil && current.Table != log.Table {
		return nil, errRaced
	} else if ev.Logs = slices.Clone(ev.Logs); current == nil {
		ev.Logs = append(ev.Logs, log)
	} else {
		*log, ev.Logs[slices.Index(ev.Logs, current)] = *current, log
		log.Fields, log.Untyped = slices.Clone(log.Fields), slices.Clone(log.Untyped)
	}
	stored := maps.Clone(in.added.Stored)
	for name, types := range log.Stored {
		stored[name] = slices.Concat(types, slices.DeleteFunc(slices.Clone(stored[name]), func(t column.Type) bool { return slices.Contains(types, t) }))
	}
	log.Stored, log.TextIDs = stored, log.TextIDs || in.added.TextIDs
	err := intake.Declare(&log.Log, &in.Outline)
	if err != nil && current != nil && in.before != nil && !slices.Equal(current.Fields, in.before.Fields) {
		return nil, errRaced // the next try reads the input as the types that the log has now
	}
	return log, err
}
