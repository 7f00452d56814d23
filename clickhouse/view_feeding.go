package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
	"profiled/expr"
	"profiled/views"
)

// feeding is some events for a view.
type feeding struct {
	log string
	// rows is the condition for them, within some days.
	rows string
	days []int64
	// stamped has stamps that they keep, if it is not nil.
	stamped *view
}

// feedRows is about how many events one statement feeds, since its joins are in memory.
const feedRows = 50_000_000

// feed passes events to a view, on each shard.
func (w *write) feed(ctx context.Context, r *eventReader, v *view, f feeding) error {
	live := r.compile(v)
	if !v.fits(live) {
		return errRaced
	}
	all, err := w.slots(ctx)
	log, _ := r.log(f.log)
	w.written = append(w.written, v.rowTables()...)
	for days := slices.DeleteFunc(slices.Clone(f.days), func(day int64) bool { return !v.keeps(day) }); len(days) > 0 && err == nil; {
		n := 0
		for rows := 0; n < len(days) && rows < feedRows; n++ {
			rows += log.Days[days[n]].Rows
		}
		s := r.source(new(chsql.Params), log, f.rows, "day IN "+numbers(days[:n]))
		s.stamped, s.partly, days = f.stamped, true, days[n:]
		var values []string
		if values, err = v.inputs(s, live); err == nil {
			place := []string{"log", "day", fmt.Sprint(w.number), fmt.Sprintf("%s %% %d", logKey, all.count), "arrival"}
			err = w.fillWith(ctx, v.Feeds[log.Name].Inlet, s.Params, "SELECT "+aliased("o", append(place, values...))+" "+s.from())
		}
	}
	return err
}

// inputs are an event's values for the columns of an inlet, from passes on. One that does not pass has only its stamps.
func (v *view) inputs(s *eventSource, live *views.Live) ([]string, error) {
	f := live.Feed(s.log.Name)
	passes, err := s.Cond(f.Filter)
	values := []string{passes}
	add := func(sql string, problem error) { values, err = append(values, sql), cmp.Or(err, problem) }
	add(s.Scalar(bucketOf(f.Log.Time, live.Grain)))
	for i, c := range layoutOf(live.View) {
		if c.Types = v.Columns[i].Types; c.Reduction != dimension {
			add(c.input(s, f.Filter))
		} else if t := f.Dimensions[i].Type(); f.Filter == expr.Const(true) {
			add(s.scalarAs(f.Dimensions[i], c.Types[0]))
		} else {
			add(s.scalarAs(&expr.If{T: t, When: f.Filter, Then: f.Dimensions[i], Else: &expr.Literal{T: t, Missing: true}}, c.Types[0]))
		}
	}
	for _, stamp := range v.Feeds[s.log.Name].Stamps {
		add(s.scalarAs(f.Stamps[slices.IndexFunc(f.Stamps, func(own *expr.Field) bool { return own.Of.Name == stamp.Name })], stamp.Type))
	}
	return values, err
}

// bucketOf is the moment at which a time's bucket starts.
func bucketOf(time *expr.Field, grain expr.Unit) expr.Scalar {
	bucket := expr.Grain(time, grain, 0)
	if grain < expr.Day {
		return bucket
	}
	return &expr.Call{Fn: expr.FnCast, T: time.Type(), Args: []expr.Scalar{bucket}}
}

// feedViews gives the log's views the new events, and returns their tables. One whose columns cannot hold the input's
// types is rebuilt first.
func (in *ingest) feedViews(ctx context.Context) (fed []string, err error) {
	r, unfit, err := in.reader(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(unfit) > 0 && !in.hasTurn:
		return nil, errNeedsTurn
	case len(unfit) > 0:
		err = in.commitEvents(ctx, func(_ pgx.Tx, ev *eventState) error { _, err := in.declare(ev); return err })
		for i := 0; i < len(unfit) && err == nil; i++ {
			err = in.rebuildView(ctx, unfit[i], "")
		}
		if err != nil {
			return nil, err
		} else if r, _, err = in.reader(ctx); err != nil {
			return nil, err
		}
	}
	for _, v := range r.fed() {
		if v.Feeds[in.Outline.Name] == nil {
			continue
		} else if fed = append(fed, v.Table); in.Report.Events > 0 {
			err = in.feed(ctx, r, v, feeding{log: in.Outline.Name, rows: fmt.Sprint("write = ", in.number), days: slices.Sorted(maps.Keys(in.added.Days))})
		}
		if err != nil {
			return nil, err
		}
	}
	return fed, nil
}

// reader reads the newest state as if it had the input's columns. It also names the views that cannot hold those.
func (in *ingest) reader(ctx context.Context) (r *eventReader, unfit []string, err error) {
	if r, err = in.newestEvents(ctx); err != nil {
		return nil, nil, err
	}
	r.eventState = new(*r.eventState)
	if _, err := in.declare(r.eventState); err != nil {
		return nil, nil, err
	}
	for _, v := range r.fed() {
		if live := r.compile(v); v.Feeds[in.Outline.Name] == nil {
			continue
		} else if live.Problem != nil && v != r.Building {
			return nil, nil, live.Broken()
		} else if !v.fits(live) {
			unfit = append(unfit, v.Name)
		}
	}
	return r, unfit, nil
}
