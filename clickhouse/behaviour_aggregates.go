package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"profiled/clickhouse/chsql"
	"profiled/expr"
	"profiled/views"
)

// perUser is a query for who has a matching event, and the value of an aggregate of theirs.
func (r *eventReader) perUser(params *chsql.Params, of *expr.PerUser) (string, error) {
	from, where, err := r.matching(params, of.Log, of.Where)
	if err != nil {
		return "", err
	}
	unfiltered := *of.Aggregate
	unfiltered.Where = expr.Const(true)
	columns := metricColumns(views.MetricOf(&unfiltered, from.log.Name))
	states := make([]string, len(columns))
	for i, c := range columns {
		input, err := c.input(from, expr.Const(true))
		if states[i] = c.reduce() + "(" + input + ")"; err != nil {
			return "", err
		}
	}
	sql, t := result(from.Scope, of.Aggregate, columns, states)
	if t.Wide && !of.T.Wide {
		sql = narrowed(sql, "Int64", tooLarge)
	}
	return fmt.Sprintf("SELECT %s AS who, CAST(%s AS %s) AS value %s GROUP BY who", r.userKey().ofEvent, sql, chsql.Type(of.T), from.from(where)), nil
}

// zeroWithoutEvents tells the aggregates that are 0 for a user with no matching event from those that are missing.
func zeroWithoutEvents(of *expr.PerUser) bool {
	return of.Fn == "count" || of.Fn == "sum" || of.Fn == "uniq"
}

// perUser joins an aggregate of each user's events to the users.
func (sc *scope) perUser(of *expr.PerUser) (chsql.Column, error) {
	name := fmt.Sprintf("u%x", xxh3.HashString(of.Log+"\x00"+of.Fn+of.Text))
	value := chsql.Column{SQL: name + "_value"}
	if zeroWithoutEvents(of) {
		value.SQL = fmt.Sprintf("if(%s_found = 1, %s, 0)", name, value.SQL)
	}
	if slices.ContainsFunc(sc.joins, func(join string) bool { return strings.Contains(join, name) }) {
		return value, nil
	}
	r := sc.snapshot.events()
	values, err := r.perUser(sc.Params, of)
	sc.joins = append(sc.joins, fmt.Sprintf("LEFT ANY JOIN (SELECT who AS %s_key, toNullable(1) AS %[1]s_found, value AS %[1]s_value FROM (%s)) AS %[1]s ON %[3]s = %[1]s_key",
		name, values, r.userKey().ofUser))
	return value, err
}

// testedAggregate is the aggregate that a test is of, if only users with a matching event can pass it.
func testedAggregate(test *expr.In) *expr.PerUser {
	field, ok := test.Operand.(*expr.Field)
	if !ok {
		return nil
	}
	of, _ := field.Derived.(*expr.PerUser)
	if of == nil || !zeroWithoutEvents(of) {
		return of
	} else if zero, _ := of.T.Parse("0", nil); test.Ranges.Contain(zero) {
		return nil
	}
	return of
}
