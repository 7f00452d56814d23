package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/abswitch"
	"profiled/clickhouse/chsql"
	"profiled/views"
	"profiled/wire"
)

// ApplyView implements engine.Engine.
func (e *Engine) ApplyView(ctx context.Context, request wire.ApplyRequest) (*wire.View, error) {
	now := e.Now()
	return e.putView(ctx, request.DryRun, func(r *eventReader) (abswitch.View, error) {
		scope := r.scope()
		scope.Now = now
		old, _ := r.viewNamed(request.Name)
		return scope.Define(request, old)
	})
}

// RefreshView implements engine.Engine.
func (e *Engine) RefreshView(ctx context.Context, name string) (*wire.View, error) {
	return e.putView(ctx, false, func(r *eventReader) (stored abswitch.View, err error) {
		v, err := r.findView(name)
		if err == nil {
			stored = v.View
			stored.Refreshes++
		}
		return stored, err
	})
}

// DropView implements engine.Engine.
func (e *Engine) DropView(ctx context.Context, name string) error {
	return e.editEvents(ctx, func(_ pgx.Tx, ev *eventState) error {
		v, err := ev.findView(name)
		ev.Views = slices.DeleteFunc(ev.Views, func(other *view) bool { return other == v })
		return err
	})
}

func (e *Engine) putView(ctx context.Context, dryRun bool, define func(*eventReader) (abswitch.View, error)) (described *wire.View, err error) {
	err = e.changeEvents(ctx, func(d *draft) error {
		r, err := d.newestEvents(ctx)
		if err != nil {
			return err
		}
		stored, err := define(r)
		if err != nil {
			return err
		} else if described = new(r.scope().Compile(stored).Describe(e.zone)); dryRun {
			return nil
		} else if err := d.buildView(ctx, r, stored, ""); err != nil {
			return err
		}
		if r, err = d.newestEvents(ctx); err == nil {
			v, _ := r.findView(stored.Name)
			described = new(r.describe(v))
		}
		return err
	}, ingesting)
	return described, err
}

// refit rebuilds those of a log's views whose tables are too narrow, as they become when a tag gets a wider type.
func (d *draft) refit(ctx context.Context, log string) error {
	r, err := d.newestEvents(ctx)
	for i := 0; err == nil && i < len(r.Views); i++ {
		if v := r.Views[i]; v.Feeds[log] != nil && !v.fits(r.compile(v)) {
			err = d.rebuildView(ctx, v.Name, "")
		}
	}
	return cmp.Or(err, d.await(ctx))
}

// rebuildView is buildView for a definition that has not changed.
func (d *draft) rebuildView(ctx context.Context, name string, without string) error {
	r, err := d.newestEvents(ctx)
	if err != nil {
		return err
	}
	v, _ := r.findView(name)
	return d.buildView(ctx, r, v.View, without)
}

// buildView builds a view beside the live one, and switches. It leaves out the users that a query gives, if there is
// one. It needs the ingesting turn.
//
// One commit makes the view known and begins the backfill. A batch that committed earlier is in the backfill, and any
// other cannot commit without feeding the view itself.
func (d *draft) buildView(ctx context.Context, r *eventReader, stored abswitch.View, without string) error {
	live := r.scope().Compile(stored)
	if live.Problem != nil {
		return live.Broken()
	}
	v, err := d.createView(ctx, live)
	if err != nil {
		return err
	}
	w, err := d.beginWrite(ctx, 0, func(ev *eventState) {
		ev.expire(d.today())
		ev.Building = v
	})
	if err != nil {
		return err
	}
	defer w.end()
	if r, err = d.newestEvents(ctx); err != nil {
		return err
	}
	for _, f := range live.Feeds {
		if err := w.backfill(ctx, r, v, f.Log.Name, without); err != nil {
			return err
		}
	}
	return w.commit(ctx, func(_ pgx.Tx, ev *eventState) error {
		if old, _ := ev.findView(v.Name); old != nil {
			ev.Views[slices.Index(ev.Views, old)] = v
		} else {
			ev.Views = append(ev.Views, v)
		}
		ev.Building = nil
		return nil
	})
}

// backfill gives a new view a log's earlier events, and the old view's cells for those that have expired.
func (w *write) backfill(ctx context.Context, r *eventReader, v *view, name string, without string) error {
	log, _ := r.log(name)
	old, _ := r.findView(v.Name)
	orphans := v.Feeds[name].Orphans
	if old != nil && old.Feeds[name] != nil {
		maps.Copy(orphans, old.Feeds[name].Orphans)
		maps.DeleteFunc(orphans, func(day int64, _ int) bool { return !v.keeps(day) })
	}
	f := feeding{log: name, rows: r.visible(log.Cuts) + " AND " + w.earlier.sql()}
	f.days = slices.DeleteFunc(slices.Sorted(maps.Keys(log.Days)), func(day int64) bool { return orphans[day] > 0 })
	if old != nil && old.Refreshes == v.Refreshes {
		f.stamped = old
	}
	if without != "" {
		f.rows += " AND id NOT IN (" + without + ")"
	}
	if err := w.feed(ctx, r, v, f); err != nil || len(orphans) == 0 {
		return err
	}
	return w.carry(ctx, r, old, v, log, without)
}

// carry copies the cells whose events have expired. What the old view did not keep is missing.
func (w *write) carry(ctx context.Context, r *eventReader, old, v *view, log *eventLog, without string) error {
	scope := cellScope(new(chsql.Params), r.zone, old, nil)
	bucket, err := scope.Scalar(bucketOf(views.CellTime, r.compile(v).Grain))
	if err != nil {
		return err
	}
	values := []string{"log", "day", fmt.Sprint(w.number), "slot", bucket}
	for _, c := range v.Columns {
		at := slices.IndexFunc(old.Columns, func(had cellColumn) bool {
			return had.Reduction == c.Reduction && c.Meanings[log.Name] != "" && had.Meanings[log.Name] == c.Meanings[log.Name]
		})
		switch {
		case at < 0:
			values = append(values, c.nothing(c.stateType()))
		case without != "" && c.ofUsers():
			values = append(values, c.among(cellName(at), "NOT IN", without))
		default:
			values = append(values, c.converted(scope, cellName(at), old.Columns[at]))
		}
	}
	w.written = append(w.written, v.Table)
	return w.fillWith(ctx, v.Table, scope.Params, fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s AND log = %d AND day IN %s", aliased("o", values),
		r.local(old.Table), r.visible(old.Cuts), w.earlier.sql(), log.Number, numbers(slices.Sorted(maps.Keys(v.Feeds[log.Name].Orphans)))))
}
