package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// tidyEvery is how often each server calls TidyEvents.
	tidyEvery = time.Minute
	// straggling is how long ClickHouse may go on with the insert of a writer that has died.
	straggling = 6 * time.Hour
	// A day's cells are folded together once it has had foldWrites more writes, and has grown by a quarter.
	foldWrites = 8
)

// tidyEvents runs until ctx ends.
func (e *Engine) tidyEvents(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(tidyEvery):
		}
		if err := e.TidyEvents(ctx); err != nil && ctx.Err() == nil {
			slog.Error("logs and views cannot be tidied for now", "error", err)
		}
	}
}

// errTidy spares a commit, after which every server would work its figures out again.
var errTidy = errors.New("there is nothing to change")

// TidyEvents expires days and batch keys, folds the cells of many small batches together, and deletes the rows that
// nobody can read any more. Every server does it now and then.
func (e *Engine) TidyEvents(ctx context.Context) error {
	return e.changeEvents(ctx, func(d *draft) error {
		if ev := &d.base.Events; len(ev.Logs)+len(ev.Open)+len(ev.Abandoned) == 0 {
			return nil
		}
		drafts, err := e.heldLocks(ctx, draftLock)
		if err != nil {
			return err
		}
		err = d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
			for number, w := range d.base.Events.Open { // these had their locks before the locks were listed
				if !slices.Contains(drafts, w.Draft) {
					ev.abandon(number)
				}
			}
			ev.Building = nil
			if ev.expire(e.today()); reflect.DeepEqual(ev, &d.base.Events) {
				return errTidy
			}
			return nil
		})
		if err != nil && !errors.Is(err, errTidy) {
			return err
		} else if err := cmp.Or(d.expireReceipts(ctx), d.deleteHidden(ctx), d.listTagless(ctx)); err != nil {
			return err
		}
		for _, log := range d.base.Events.Logs {
			if err := d.refit(ctx, log.Name); err != nil {
				return err
			} else if err := d.fold(ctx, log.Name); err != nil {
				return err
			}
		}
		return nil
	}, ingesting)
}

// fold replaces the cells of many writes, which ClickHouse must keep apart, with those of one.
func (d *draft) fold(ctx context.Context, name string) error {
	log, _ := d.base.Events.log(name)
	days, fed := maps.Clone(log.Days), false
	maps.DeleteFunc(days, func(_ int64, day logDay) bool { return day.Writes < foldWrites || day.Rows < day.Folded+day.Folded/4 })
	for _, v := range d.base.Events.Views {
		if f := v.Feeds[log.Name]; f != nil {
			fed = true
			maps.DeleteFunc(days, func(day int64, _ logDay) bool { return f.Orphans[day] > 0 })
		}
	}
	if !fed || len(days) == 0 {
		return nil
	}
	w, err := d.beginWrite(ctx, 0, nil)
	if err != nil {
		return err
	}
	defer w.end()
	r, err := d.newestEvents(ctx)
	if err != nil {
		return err
	}
	log, _ = r.log(name)
	chosen := slices.Sorted(maps.Keys(days))
	if err := w.remakeCells(ctx, r, log, chosen, "1"); err != nil {
		return err
	}
	return w.commit(ctx, func(_ pgx.Tx, ev *eventState) error {
		log, _ := ev.log(name)
		ev.cutCells(log, r.ended(), chosen)
		for _, number := range chosen {
			day := log.Days[number]
			day.Writes, day.Folded = 0, day.Rows
			log.Days[number] = day
		}
		return nil
	})
}

// deleteHidden deletes the rows of abandoned writes, and those of the cuts that every reader knows. The state then
// forgets the cuts. It forgets an abandoned write after deleting its rows again, when no more can arrive.
func (d *draft) deleteHidden(ctx context.Context) error {
	reading, err := d.heldLocks(ctx, readingLock)
	if err = cmp.Or(err, d.await(ctx)); err != nil {
		return err
	}
	ev, now := &d.base.Events, d.Now()
	known := func(c cut) bool { return c.Version <= slices.Min(append(reading, d.base.number)) }
	due := slices.DeleteFunc(slices.Clone(ev.Abandoned), func(a abandoned) bool { return now.Sub(a.Swept) < straggling })
	deleted := len(due) > 0
	ev.eachCuts(func(cuts *[]cut, tables []string) {
		conds := hiddenRows(slices.DeleteFunc(slices.Clone(*cuts), func(c cut) bool { return !known(c) }), due)
		for i := 0; i < len(tables) && conds != nil && err == nil; i++ {
			deleted, err = true, d.deleteRows(ctx, tables[i], conds)
		}
	})
	if err != nil || !deleted {
		return err
	}
	return d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		ev.eachCuts(func(cuts *[]cut, _ []string) { *cuts = slices.DeleteFunc(*cuts, known) })
		for _, done := range due {
			at := slices.IndexFunc(ev.Abandoned, func(a abandoned) bool { return a.From == done.From && a.Before == done.Before })
			if at >= 0 && done.Swept.IsZero() {
				ev.Abandoned[at].Swept = now
			} else if at >= 0 {
				ev.Abandoned = slices.Delete(ev.Abandoned, at, at+1)
			}
		}
		return nil
	})
}

func hiddenRows(cuts []cut, lost []abandoned) (conds []string) {
	for _, c := range cuts {
		conds = append(conds, c.sql())
	}
	for _, a := range lost {
		conds = append(conds, a.sql())
	}
	return conds
}

// deleteRows returns once no replica has the rows that meet any of some conditions. In a large table that takes longer
// than the three minutes that ON CLUSTER would wait.
func (c *cluster) deleteRows(ctx context.Context, table string, conds []string) error {
	sql := fmt.Sprintf("ALTER TABLE %s%s DELETE WHERE %s SETTINGS mutations_sync = 2", c.local(table), c.onCluster(), strings.Join(conds, " OR "))
	return c.execWith(ctx, statement{sql: sql}, settings{"distributed_ddl_task_timeout": "3600"}, nil)
}
