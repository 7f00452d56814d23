package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"profiled/clickhouse/chsql"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/views"
)

// All of a user's events are on the user's shard, so each rule is a query of local tables.

// userKey is how the rules of a statement match users to their events.
type userKey struct{ ofUser, ofEvent, present string }

// userKey is the ID as a number if all IDs are ints, which is several times quicker.
func (r *eventReader) userKey() userKey {
	if r.textIDs() || !r.tags.wide.Integers || slices.ContainsFunc(r.tags.Wide, func(w *wide) bool { return !w.Integers }) {
		return userKey{"id", "id", "id != ''"}
	}
	return userKey{"n", "assumeNotNull(number)", "number IS NOT NULL"}
}

// behaviour writes the conditions that are about events.
func (sc *scope) behaviour(cond expr.Cond) (string, error) {
	r := sc.snapshot.events()
	key := r.userKey()
	switch cond := cond.(type) {
	case *expr.Did:
		from, where, err := r.matching(sc.Params, cond.Log, cond.Where)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s IN (SELECT %s %s)", key.ofUser, key.ofEvent, from.from(where)), nil
	case *expr.Reached:
		progress, err := r.follow(sc.Params, cond.Chain)
		return fmt.Sprintf("id IN (SELECT id FROM (%s) WHERE length(times) >= %d)", progress, cond.Depth), err
	case *expr.ViewUsers:
		ids, err := r.viewUsers(sc.Params, cond)
		return "id IN (" + ids + ")", err
	}
	return "", fault.Internal.Errorf("the ClickHouse engine cannot answer %T", cond)
}

// matching reads the users' events that pass a filter, which must not reach into expired days.
func (r *eventReader) matching(params *chsql.Params, name string, filter expr.Cond) (from *eventSource, where string, err error) {
	log, err := r.log(name)
	if err != nil {
		return nil, "", err
	} else if err := views.RefuseExpired(&log.Log, filter, r.zone); err != nil {
		return nil, "", err
	}
	from = r.kept(params, log, filter)
	where, err = from.Where(filter)
	return from, where + " AND " + r.userKey().present, err
}

func (r *eventReader) viewUsers(params *chsql.Params, cond *expr.ViewUsers) (string, error) {
	live, query, err := r.scope().PrepareUsers(cond, r.viewNamed)
	if err != nil {
		return "", err
	}
	g, set := r.grouped(params, live, query), query.Results[0].(*expr.Field).Derived.(*views.SetExpr)
	if from, late := g.knownFrom(set.Metrics(nil)); late && slices.ContainsFunc(g.cellDays(), func(day int64) bool {
		return day < from && views.MayHold(query.Sides[0].Where, query.Sides[0].Time, day, r.zone)
	}) {
		return "", views.ErrTooNew
	}
	arrays := g.users(set)
	arrays[0] = "arrayMap(u -> toString(u), " + arrays[0] + ")"
	rows, err := g.rows()
	return fmt.Sprintf("SELECT arrayJoin(arrayConcat(%s)) AS id FROM (%s)", strings.Join(arrays, ", "), rows), err
}

// perUser joins an aggregate of each user's events to the users.
func (sc *scope) perUser(of *expr.PerUser) (chsql.Column, error) {
	name := fmt.Sprintf("u%x", xxh3.HashString(of.Log+"\x00"+of.Fn+of.Text))
	value := chsql.Column{SQL: name + "_value"}
	if of.Fn == "count" || of.Fn == "sum" || of.Fn == "uniq" {
		value.SQL = fmt.Sprintf("if(%s_found = 1, %s, 0)", name, value.SQL)
	}
	if slices.ContainsFunc(sc.joins, func(join string) bool { return strings.Contains(join, name) }) {
		return value, nil
	}
	r := sc.snapshot.events()
	from, where, err := r.matching(sc.Params, of.Log, of.Where)
	if err != nil {
		return value, err
	}
	unfiltered := *of.Aggregate
	unfiltered.Where = expr.Const(true)
	columns := metricColumns(views.MetricOf(&unfiltered, from.log.Name))
	states := make([]string, len(columns))
	for i, c := range columns {
		input, err := c.input(from, expr.Const(true))
		if states[i] = c.reduce() + "(" + input + ")"; err != nil {
			return value, err
		}
	}
	sql, t := result(from.Scope, of.Aggregate, columns, states)
	if t.Wide && !of.T.Wide {
		sql = narrowed(sql, "Int64", tooLarge)
	}
	key := r.userKey()
	sc.joins = append(sc.joins, fmt.Sprintf("LEFT ANY JOIN (SELECT %s AS %s_key, toNullable(1) AS %[2]s_found, CAST(%s AS %s) AS %[2]s_value %[5]s GROUP BY %[2]s_key) AS %[2]s ON %[6]s = %[2]s_key",
		key.ofEvent, name, sql, chsql.Type(of.T), from.from(where), key.ofUser))
	return value, nil
}

// Hold implements engine.Snapshot. Nothing is kept between statements, so the condition stands for itself.
func (s *snapshot) Hold(_ context.Context, cond expr.Cond) (expr.Cond, error) { return cond, nil }
