package clickhouse

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
	"profiled/internal/fault"
)

// errRaced starts a change again, because another has altered what it relied on.
var errRaced = fault.Conflict.Errorf("the log or its views kept changing meanwhile; try again")

// changeEvents runs a change in a draft with some turns, and again if it has raced with another.
func (e *Engine) changeEvents(ctx context.Context, change func(*draft) error, turns ...turn) error {
	const tries = 10
	for try := 1; ; try++ {
		d, err := e.begin(ctx, turns...)
		if err != nil {
			return err
		}
		func() {
			defer d.end()
			err = change(d)
		}()
		if !errors.Is(err, errRaced) || try == tries {
			return err
		}
	}
}

// editEvents commits a change that writes no rows.
func (e *Engine) editEvents(ctx context.Context, edit func(pgx.Tx, *eventState) error) error {
	return e.changeEvents(ctx, func(d *draft) error { return d.commitEvents(ctx, edit) }, ingesting)
}

// commitEvents commits an edit, and notes in its cuts from which version on they hold.
func (d *draft) commitEvents(ctx context.Context, edit func(pgx.Tx, *eventState) error) error {
	return d.commit(ctx, func(tx pgx.Tx, s *state) (err error) {
		if err := edit(tx, &s.Events); err != nil {
			return err
		}
		s.Events.eachCuts(func(cuts *[]cut, _ []string) {
			for i := range *cuts {
				if c := &(*cuts)[i]; c.Version == 0 && err == nil {
					err = catalogError(ctx, tx.QueryRow(ctx, `SELECT version + 1 FROM profiled_cluster`).Scan(&c.Version))
				}
			}
		})
		return err
	})
}

// eachCuts passes on the cuts of each log and view, with the tables that they apply to.
func (ev *eventState) eachCuts(visit func(cuts *[]cut, tables []string)) {
	for _, log := range ev.Logs {
		visit(&log.Cuts, []string{log.Table})
	}
	for _, v := range ev.fed() {
		visit(&v.Cuts, v.rowTables())
	}
}

// write is rows on their way into tables that others are reading. None of them counts before its commit.
type write struct {
	*draft
	number int64
	// earlier are the writes that had ended when it began. Any other commits after that, if at all.
	earlier writes
	// written are the tables that it has added to.
	written   []string
	committed bool
}

// beginWrite takes a number for a write, and as many more as it has events. What prepare does is part of the same
// commit, and the draft's base is then at least as new. The caller ends the write.
func (d *draft) beginWrite(ctx context.Context, events int, prepare func(*eventState)) (*write, error) {
	w := &write{draft: d}
	err := d.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		if prepare != nil {
			prepare(ev)
		}
		if ev.Open == nil {
			ev.Open = map[int64]openWrite{}
		}
		w.number, w.earlier = ev.Next, ev.ended()
		ev.Next += 1 + int64(events)
		ev.Open[w.number] = openWrite{d.serial, ev.Next}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return w, d.await(ctx)
}

// commit makes the write's rows count, along with an edit.
func (w *write) commit(ctx context.Context, edit func(pgx.Tx, *eventState) error) error {
	for _, table := range slices.Compact(slices.Sorted(slices.Values(w.written))) {
		if err := w.settle(ctx, table); err != nil {
			return err
		}
	}
	err := w.commitEvents(ctx, func(tx pgx.Tx, ev *eventState) error {
		if _, open := ev.Open[w.number]; !open {
			return errRaced
		}
		delete(ev.Open, w.number)
		return edit(tx, ev)
	})
	w.committed = err == nil
	return err
}

// end abandons the write unless it has been committed.
func (w *write) end() {
	if w.committed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), catalogPatience)
	defer cancel()
	_ = w.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error { // if this fails, Tidy does it
		ev.abandon(w.number)
		return nil
	})
}

// slots are the remainders of the sharding key: there are count, and first has each shard's first. Rows that have no
// user's ID, such as cells, name their shard by one.
type slots struct {
	count int64
	first []int64
}

func (e *Engine) slots(ctx context.Context) (slots, error) {
	return remember(&e.layout, "slots", func() (s slots, _ error) {
		p := new(chsql.Params)
		weights, err := e.rows(ctx, statement{"SELECT any(shard_weight) FROM system.clusters WHERE cluster = " + p.Text(e.name) + " GROUP BY shard_num ORDER BY shard_num", p}, integer)
		for _, weight := range weights {
			if weight[0].Key > 0 {
				s.first, s.count = append(s.first, s.count), s.count+weight[0].Key
			}
		}
		return s, err
	})
}
