package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/events"
	"profiled/intake"
)

// DeleteBatch implements engine.Engine.
func (e *Engine) DeleteBatch(ctx context.Context, name, key string) (deleted int, err error) {
	err = e.changeEvents(ctx, func(d *draft) error {
		log, err := d.base.Events.log(name)
		if err != nil {
			return err
		}
		found, err := readReceipts(ctx, d.session, log, []int64{events.KeyOf(key)}, false)
		if err != nil {
			return err
		} else if len(found) == 0 {
			return intake.UnknownBatch(log.Name, key)
		} else if err := d.refit(ctx, log.Name); err != nil {
			return err
		}
		w, err := d.beginWrite(ctx, 0, nil)
		if err != nil {
			return err
		}
		defer w.end()
		batches := slices.Collect(maps.Values(found))
		gone, err := w.remove(ctx, log.Name, batches)
		if err != nil {
			return err
		}
		return w.commit(ctx, func(tx pgx.Tx, ev *eventState) error {
			deleted = gone.apply(ev)
			return swapReceipts(ctx, tx, log, batches, nil)
		})
	}, ingesting)
	return deleted, err
}

// removal is what is left to commit once a write has made new cells for the days that lose some batches.
type removal struct {
	log *eventLog
	cut cut
	// losses has the events that each day loses, with the latest of those that stay.
	losses map[int64]logDay
}

// remove prepares to take batches out of a log and its views. It needs the ingesting turn.
func (w *write) remove(ctx context.Context, name string, batches []events.Receipt) (*removal, error) {
	r, err := w.newestEvents(ctx)
	if err != nil {
		return nil, err
	}
	log, _ := r.log(name)
	gone := &removal{log, cut{writes: r.ended(), Log: log.Number}, map[int64]logDay{}}
	for _, batch := range batches {
		gone.cut.Batches = append(gone.cut.Batches, batch.Key)
	}
	theirDay := func(day int64) bool {
		return slices.ContainsFunc(batches, func(b events.Receipt) bool { return b.FirstDay <= day && day <= b.LastDay })
	}
	for _, v := range r.Views {
		for _, day := range r.days(log.Name, v.Name) {
			if !day.Events && theirDay(day.Day) {
				return nil, intake.ExpiredBatch(day.Day)
			}
		}
	}
	days := slices.DeleteFunc(slices.Sorted(maps.Keys(log.Days)), func(day int64) bool { return !theirDay(day) })
	if len(days) == 0 {
		return gone, nil
	}
	theirs := "batch IN " + numbers(gone.cut.Batches)
	rows, err := w.rows(ctx, statement{sql: fmt.Sprintf("SELECT day, countIf(%s) AS n, maxIf(time, NOT %[1]s) FROM %s WHERE %s AND day IN %s GROUP BY day HAVING n > 0",
		theirs, w.table(log.Table), r.visible(log.Cuts), numbers(days))}, integer, integer, integer)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		gone.cut.Days, gone.losses[row[0].Key] = append(gone.cut.Days, row[0].Key), logDay{Rows: int(row[1].Key), Latest: row[2].Key}
	}
	return gone, w.remakeCells(ctx, r, log, gone.cut.Days, "NOT "+theirs)
}

// remakeCells gives each of a log's views new cells for some days, from those of a reader's events that pass a filter.
func (w *write) remakeCells(ctx context.Context, r *eventReader, log *eventLog, days []int64, filter string) error {
	for _, v := range r.Views {
		if v.Feeds[log.Name] != nil {
			if err := w.feed(ctx, r, v, feeding{log: log.Name, rows: r.visible(log.Cuts) + " AND " + filter, days: days, stamped: v}); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply counts the events that it removes.
func (gone *removal) apply(ev *eventState) (removed int) {
	if len(gone.losses) == 0 {
		return 0
	}
	log, _ := ev.log(gone.log.Name)
	for number, loss := range gone.losses {
		log.lose(number, gone.log.Days[number], loss)
		removed += loss.Rows
	}
	log.Cuts, ev.Tagless = append(log.Cuts, gone.cut), nil
	ev.cutCells(log, gone.cut.writes, gone.cut.Days)
	return removed
}

// lose takes some events off a day's figures. The loss has the latest event that is left of the day as it was before.
func (log *eventLog) lose(number int64, before, loss logDay) {
	day := log.Days[number]
	if day.Latest == before.Latest && before.Rows > loss.Rows { // or a later one has come since
		day.Latest = loss.Latest
	}
	day.Rows -= loss.Rows
	if log.Days[number] = day; day.Rows == 0 {
		delete(log.Days, number)
	}
}

// DeleteDays implements engine.Engine.
func (e *Engine) DeleteDays(ctx context.Context, name string, from, to int64) (deleted int, err error) {
	err = e.editEvents(ctx, func(tx pgx.Tx, ev *eventState) error {
		log, err := ev.log(name)
		if err != nil {
			return err
		}
		within, days := func(day int64) bool { return from <= day && day < to }, map[int64]bool{}
		for _, v := range ev.Views {
			for _, day := range ev.days(log.Name, v.Name) {
				if day.Cells && within(day.Day) {
					days[day.Day] = true
				}
			}
		}
		ev.cutCells(log, ev.ended(), slices.Sorted(maps.Keys(days)))
		for _, day := range ev.cutDays(log, within) {
			deleted += day.Rows
		}
		return trimReceipts(ctx, tx, log, from, to)
	})
	return deleted, err
}

// KeepLog implements engine.Engine.
func (e *Engine) KeepLog(ctx context.Context, name string, days int) error {
	return e.editEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		log, err := ev.log(name)
		if err == nil {
			log.Keep = days
			ev.expire(e.today())
		}
		return err
	})
}

// DropLog implements engine.Engine.
func (e *Engine) DropLog(ctx context.Context, name string) error {
	return e.changeEvents(ctx, func(d *draft) error {
		r, err := d.newestEvents(ctx)
		for i := 0; err == nil && i < len(r.Views); i++ {
			err = r.compile(r.Views[i]).Needs(name)
		}
		if err != nil {
			return err
		}
		return d.commitEvents(ctx, func(tx pgx.Tx, ev *eventState) error {
			log, err := ev.log(name)
			if err != nil {
				return err
			}
			ev.Logs, ev.Building, ev.Tagless = slices.DeleteFunc(ev.Logs, func(other *eventLog) bool { return other == log }), nil, nil
			return dropReceipts(ctx, tx, log)
		})
	}, ingesting)
}
