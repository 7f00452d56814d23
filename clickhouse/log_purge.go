package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/column"
)

// purgeEvents deletes the erased users' events, and takes them out of the cells whose events have expired. It makes
// commits of its own. If it or the rest of the purge fails, both can be run again.
func (p *purge) purgeEvents(ctx context.Context) error {
	if len(p.base.Events.Logs) == 0 {
		return nil
	}
	d := *p.draft // whose base moves on, while the purge's stays
	d.base = nil
	if err := d.await(ctx); err != nil {
		return err
	}
	defer func() {
		p.named = d.named
		d.unpin(d.base)
	}()
	return d.deleteUsers(ctx, "SELECT id FROM "+p.local(p.base.Erased))
}

func (d *draft) deleteUsers(ctx context.Context, ids string) error {
	err := d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		for number := range ev.Open { // they may have let these users in; they start again
			ev.abandon(number)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, v := range d.base.Events.Views {
		if err := d.rebuildView(ctx, v.Name, ids); err != nil {
			return err
		}
	}
	for _, log := range d.base.Events.Logs {
		if log.ID == "" {
			continue
		} else if err := d.deleteEvents(ctx, log, ids); err != nil {
			return err
		} else if err := d.recountDays(ctx, log.Name); err != nil {
			return err
		}
	}
	return nil
}

// arrivalsTogether keeps a mutation within what Keeper stores.
const arrivalsTogether = 40_000

// deleteEvents names some users' events by their numbers. ClickHouse keeps the text of a mutation, so that must have no
// ID; and it goes on with one whose client has gone, so that must read no table that could be swept.
func (d *draft) deleteEvents(ctx context.Context, log *eventLog, ids string) error {
	var arrivals []int64
	query := fmt.Sprintf("SELECT arrival FROM %s WHERE id IN (%s) ORDER BY arrival", d.table(log.Table), ids)
	err := d.query(ctx, statement{sql: query}, []column.Type{integer}, func(b block) error {
		arrivals = append(arrivals, b.columns[0].Keys...)
		return nil
	})
	for some := range slices.Chunk(arrivals, arrivalsTogether) {
		if err == nil {
			err = d.deleteRows(ctx, log.Table, []string{"arrival IN " + numbers(some)})
		}
	}
	return err
}

// recountDays brings a log's figures into line with its table. Live batches that come meanwhile are added to what it finds.
func (d *draft) recountDays(ctx context.Context, name string) error {
	if err := d.await(ctx); err != nil {
		return err
	}
	before, _ := d.base.Events.log(name)
	rows, err := d.rows(ctx, statement{sql: fmt.Sprintf("SELECT day, count(), max(time) FROM %s WHERE %s GROUP BY day",
		d.table(before.Table), d.base.Events.visible(before.Cuts))}, integer, integer, integer)
	if err != nil {
		return err
	}
	left := map[int64]logDay{}
	for _, row := range rows {
		left[row[0].Key] = logDay{Rows: int(row[1].Key), Latest: row[2].Key}
	}
	return d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		log, _ := ev.log(name)
		ev.Tagless = nil
		for number, day := range before.Days {
			log.lose(number, day, logDay{Rows: day.Rows - left[number].Rows, Latest: left[number].Latest})
		}
		return nil
	})
}
