package clickhouse

import (
	"errors"
	"fmt"
	"strings"

	"profiled/aggregate"
	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/internal/fault"
)

func missing(t column.Type) string {
	if t.List {
		return "CAST([] AS " + chsql.Type(t) + ")"
	}
	return "CAST(NULL AS " + chsql.Type(t) + ")"
}

// holds reports whether one type has room for all values of another.
func holds(t, other column.Type) bool {
	joined, ok := column.Join(t, other)
	return ok && joined == t
}

// convert gives values of one type another, which is mostly wider. A stamp that has changed its kind under a view is
// text. Any other change fails the statement at the first value.
func convert(s *chsql.Scope, sql string, from, to column.Type) string {
	wide := to
	wide.Wide = true
	switch {
	case from == to:
		return sql
	case from.Kind.Exact() && to.Kind.Exact() && !to.Wide && !to.List && holds(wide, from) && (from.Wide || from.Scale < to.Scale):
		return narrowed(convert(s, sql, from, wide), "Int64", tooLong)
	case holds(to, from):
		return s.Convert(chsql.Column{SQL: sql}, from, to)
	case to == text && !from.List:
		return s.Print(chsql.Column{SQL: sql}, from)
	}
	present := sql + " IS NOT NULL"
	if from.List {
		present = "notEmpty(" + sql + ")"
	}
	return fmt.Sprintf("[%s][1 + throwIf(%s, '%s')]", missing(to), present, otherKind)
}

// What convert and narrowed can fail with.
const (
	tooLong   = "too long"
	tooLarge  = "too large"
	tooWide   = "too wide"
	otherKind = "other kind"
)

var narrowings = map[string]error{
	tooLong:   aggregate.ErrTooLong,
	tooLarge:  fault.Invalid.Errorf("a sum is beyond 64 bits, too large to calculate with"),
	tooWide:   aggregate.ErrOverflow,
	otherKind: fault.Unsupported.Errorf("the ClickHouse engine cannot convert what a view has kept to its new type; apply the view under a new name"),
}

// narrowed gives integers a narrower type, and fails the statement if one does not fit.
func narrowed(sql, to, problem string) string {
	return fmt.Sprintf("to%s(%s + throwIf(ifNull(%[2]s != to%[1]s(%[2]s), 0), '%[3]s'))", to, sql, problem)
}

// cause finds the mistake behind a statement's failure, if there is one.
func cause(params *chsql.Params, err error) error {
	if e, ok := errors.AsType[*exception](err); ok {
		for problem, mistake := range narrowings {
			if strings.Contains(e.message, "DB::Exception: "+problem) {
				return mistake
			}
		}
	}
	return params.Cause(err)
}
