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

// convert gives values of one type another, which is mostly wider. A tag can also change its kind under a view: its
// values are then text, or are read from text, or are missing.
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
	case from.List || to.List:
	case to.Kind == column.String:
		return asText(sql, from)
	case from.Kind == column.String && to == integer:
		return "toInt64OrNull(" + sql + ")"
	case from.Kind == column.String && to.Kind == column.Float:
		return "ifNotFinite(toFloat64OrNull(" + sql + "), NULL)"
	}
	return missing(to)
}

// asText prints values as column.Type.Text does, except that it has no text for floats and timestamps.
func asText(sql string, t column.Type) string {
	switch t.Kind {
	case column.Int, column.Decimal:
		if t.Scale == 0 {
			return "toString(" + sql + ")"
		}
		digits := fmt.Sprintf("toString(abs(toInt256(%s)))", sql)
		padded := fmt.Sprintf("concat(repeat('0', greatest(%d - toInt64(length(%s)), 0)), %[2]s)", t.Scale+1, digits)
		return fmt.Sprintf("concat(if(%s < 0, '-', ''), left(%s, -%d), '.', right(%[2]s, %[3]d))", sql, padded, t.Scale)
	case column.Bool:
		return fmt.Sprintf("multiIf(%s = 1, 'true', %[1]s = 0, 'false', NULL)", sql)
	case column.Date:
		return fmt.Sprintf("fromModifiedJulianDayOrNull(toInt32(%s + 40587))", sql)
	}
	return missing(text)
}

// What narrowed can fail with.
const (
	tooLong  = "too long"
	tooLarge = "too large"
	tooWide  = "too wide"
)

var narrowings = map[string]error{
	tooLong:  aggregate.ErrTooLong,
	tooLarge: fault.Invalid.Errorf("a sum is beyond 64 bits, too large to calculate with"),
	tooWide:  aggregate.ErrOverflow,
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
