package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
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
