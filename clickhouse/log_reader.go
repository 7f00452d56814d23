package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"profiled/abswitch"
	"profiled/clickhouse/chsql"
	"profiled/expr"
	"profiled/views"
	"profiled/wire"
)

// eventReader reads logs, views and lookup tables, with the tags of a snapshot.
type eventReader struct {
	*Engine
	*eventState
	tags *snapshot
}

func (s *snapshot) events() *eventReader { return &eventReader{s.engine, &s.Events, s} }

// newestEvents brings the draft's base up to date, and reads it.
func (d *draft) newestEvents(ctx context.Context) (*eventReader, error) {
	if err := d.await(ctx); err != nil {
		return nil, err
	}
	s, err := d.uncounted(d.base, "")
	if err != nil {
		return nil, err
	}
	return s.events(), nil
}

func (r *eventReader) scope() *views.Scope {
	scope := &views.Scope{Lookups: r.Lookups, Tags: r.tags.schema, Days: r.days, Now: r.Now(), Zone: r.zone}
	scope.IntegerIDs = func() (bool, error) { return r.tags.wide.Integers && !r.textIDs(), nil }
	for _, log := range r.Logs {
		scope.Logs = append(scope.Logs, &log.Log)
	}
	return scope
}

// textIDs reports whether any event or cell may have an ID that is not an int.
func (ev *eventState) textIDs() bool {
	return slices.ContainsFunc(ev.Logs, func(log *eventLog) bool { return log.TextIDs })
}

// erasedIDs is a query for those who have been erased and not yet purged, or "".
func (r *eventReader) erasedIDs() string {
	if r.tags.Erased == "" {
		return ""
	}
	return "SELECT id FROM " + r.local(r.tags.Erased)
}

// selectIDs is a query for the users that a condition selects.
func (r *eventReader) selectIDs(ctx context.Context, params *chsql.Params, cond expr.Cond) (string, error) {
	sc := r.tags.scope(ctx, params, cond)
	where, err := sc.where(cond)
	return fmt.Sprintf("SELECT id FROM %s WHERE %s", sc.fromShard(), where), err
}

func (r *eventReader) compile(v *view) *views.Live { return r.scope().Compile(v.View) }

func (r *eventReader) viewNamed(name string) (*views.Live, error) {
	v, err := r.findView(name)
	if err != nil {
		return nil, err
	}
	return r.compile(v), nil
}

// describe leaves the number of cells 0 if ClickHouse is away.
func (r *eventReader) describe(v *view) wire.View {
	described := r.compile(v).Describe(r.zone)
	described.Cells, _ = remember(&r.tags.known, v, func() (int, error) {
		return r.number(r.life, statement{sql: fmt.Sprintf("SELECT count() FROM %s WHERE %s", r.table(v.Table), r.visible(v.Cuts))})
	})
	return described
}

// Log implements engine.Snapshot.
func (s *snapshot) Log(name string) (*expr.Log, error) { return s.events().scope().Log(name) }

// Logs implements engine.Snapshot. Each day counts as a part.
func (s *snapshot) Logs() []wire.Log {
	all := []wire.Log{}
	for _, log := range s.Events.Logs {
		all = append(all, views.DescribeLog(&log.Log, s.engine.zone, func(yield func(abswitch.Part) bool) {
			for number, day := range log.Days {
				if !yield(abswitch.Part{Day: number, Rows: day.Rows, Latest: day.Latest}) {
					return
				}
			}
		}))
	}
	return all
}

// Views implements engine.Snapshot.
func (s *snapshot) Views() []wire.View {
	all := []wire.View{}
	for _, v := range s.Events.Views {
		all = append(all, s.events().describe(v))
	}
	return all
}

// Lookups implements engine.Snapshot.
func (s *snapshot) Lookups() []wire.Lookup { return views.DescribeLookups(s.Events.Lookups) }
