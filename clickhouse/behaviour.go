package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	if users, ok := cond.(*expr.ViewUsers); ok {
		ids, err := r.viewUsers(sc.Params, users)
		return "id IN (" + ids + ")", err
	}
	doers, err := r.doers(sc.Params, cond)
	return fmt.Sprintf("%s IN (%s)", r.userKey().ofUser, doers), err
}

// doers is a query for the key, as who, of those for whom a rule holds. With did it may give each several times.
func (r *eventReader) doers(params *chsql.Params, cond expr.Cond) (string, error) {
	switch cond := cond.(type) {
	case *expr.Did:
		from, where, err := r.matching(params, cond.Log, cond.Where)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("SELECT %s AS who %s", r.userKey().ofEvent, from.from(where)), nil
	case *expr.Reached:
		progress, err := r.follow(params, cond.Chain)
		return fmt.Sprintf("SELECT who FROM (%s) WHERE length(times) >= %d", progress, cond.Depth), err
	case *expr.In:
		values, err := r.perUser(params, testedAggregate(cond))
		if err != nil {
			return "", err
		}
		scope := &chsql.Scope{Params: params, Zone: r.zone, Column: func(*expr.Field) (chsql.Column, error) { return chsql.Column{SQL: "value"}, nil }}
		passes, err := scope.Where(cond)
		return fmt.Sprintf("SELECT who FROM (%s) WHERE %s", values, passes), err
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

// Hold implements engine.Snapshot. Nothing is kept between statements, so the condition stands for itself.
func (s *snapshot) Hold(_ context.Context, cond expr.Cond) (expr.Cond, error) { return cond, nil }
