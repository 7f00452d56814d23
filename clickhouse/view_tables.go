package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/expr"
	"profiled/views"
)

// The columns that cells and stamps start with. A row stays on the shard of its events, which slot names.
const (
	placeColumns = "log Int64, day Int32, write Int64, slot UInt32"
	placeNames   = "log, day, write, slot"
)

// createView creates the tables of a view: one for its cells, and a feed for each log.
func (d *draft) createView(ctx context.Context, live *views.Live) (*view, error) {
	v := &view{View: live.Stored, Table: d.newName("view"), Columns: layoutOf(live.View), Feeds: map[string]*feed{}}
	v.ExpiredBefore, v.Stamps = v.keptFrom(d.today()), nil
	columns := []string{placeColumns, "time Int64"}
	for i, c := range v.Columns {
		if c.Reduction == dimension {
			columns = append(columns, cellName(i)+" "+c.stateType())
		} else {
			columns = append(columns, fmt.Sprintf("%s SimpleAggregateFunction(%s, %s)", cellName(i), c.merge(), c.stateType()))
		}
	}
	err := d.createPair(ctx, v.Table, strings.Join(columns, ", "),
		"AggregatingMergeTree PARTITION BY day ORDER BY ("+v.keys()+") SETTINGS allow_nullable_key = 1", "slot")
	for i := 0; i < len(live.Feeds) && err == nil; i++ {
		f := &feed{Stamps: stampsOf(live.Feeds[i]), Orphans: map[int64]int{}}
		v.Feeds[live.Feeds[i].Log.Name], v.Stamps = f, append(v.Stamps, f.Stamps...)
		err = d.createFeed(ctx, v, f)
	}
	return v, err
}

// keys are the columns that tell cells apart. The write is one, so that a cell counts wholly or not at all.
func (v *view) keys() string {
	keys := "day, time"
	for i, c := range v.Columns {
		if c.Reduction == dimension {
			keys += ", " + cellName(i)
		}
	}
	return keys + ", log, write, slot"
}

func (d *draft) createFeed(ctx context.Context, v *view, f *feed) error {
	var inputs, reduced, stamps []string
	for i, c := range v.Columns {
		if c.Reduction == dimension {
			inputs = append(inputs, cellName(i)+" "+c.inputType())
		} else {
			inputs, reduced = append(inputs, fmt.Sprintf("i%d %s", i, c.inputType())), append(reduced, fmt.Sprintf("%s(i%d) AS %s", c.reduce(), i, cellName(i)))
		}
	}
	for i, name := range f.stampColumns() {
		stamps = append(stamps, name+" "+chsql.Type(f.Stamps[i].Type))
	}
	f.Inlet = d.newName("inlet")
	pipe := func(to, query string) error {
		f.Pipes = append(f.Pipes, d.newName("pipe"))
		return d.define(ctx, "CREATE MATERIALIZED VIEW %s%s TO %s AS %s", d.table(f.Pipes[len(f.Pipes)-1]), d.onCluster(), d.local(to), query)
	}
	columns := slices.Concat([]string{placeColumns, "arrival Int64, passes UInt8, time Int64"}, inputs, stamps)
	if err := d.createPair(ctx, f.Inlet, strings.Join(columns, ", "), "Null", "slot"); err != nil {
		return err
	}
	err := pipe(v.Table, fmt.Sprintf("SELECT %s FROM %s WHERE passes GROUP BY %s", strings.Join(append([]string{v.keys()}, reduced...), ", "), d.local(f.Inlet), v.keys()))
	if err != nil || len(stamps) == 0 {
		return err
	}
	f.StampTable = d.newName("stamps")
	if err := d.createPair(ctx, f.StampTable, placeColumns+", arrival Int64, "+strings.Join(stamps, ", "), "MergeTree PARTITION BY day ORDER BY tuple()", "slot"); err != nil {
		return err
	}
	return pipe(f.StampTable, fmt.Sprintf("SELECT %s, arrival, %s FROM %s", placeNames, strings.Join(f.stampColumns(), ", "), d.local(f.Inlet)))
}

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

// aliased lists values under a prefix and their numbers.
func aliased(prefix string, values []string) string {
	named := make([]string, len(values))
	for i, value := range values {
		named[i] = fmt.Sprintf("%s AS %s%d", value, prefix, i)
	}
	return strings.Join(named, ", ")
}

func (c *cluster) fillWith(ctx context.Context, table string, params *chsql.Params, query string) error {
	return cause(params, c.fill(ctx, table, statement{query, params}))
}
