package scan

import (
	"slices"
	"time"

	"profiled/column"
	"profiled/expr"
)

// MayHold reports whether a condition could hold for a row whose timestamp field is from low to high. It looks only at
// tests of that field, and of monotonic functions of it.
func MayHold(cond expr.Cond, field string, low, high int64, zone *time.Location) bool {
	may := func(c expr.Cond) bool { return MayHold(c, field, low, high, zone) }
	switch cond := cond.(type) {
	case expr.Const:
		return bool(cond)
	case *expr.And:
		return !slices.ContainsFunc(cond.All, func(c expr.Cond) bool { return !may(c) }) && !slices.ContainsFunc(cond.Except, func(c expr.Cond) bool {
			_, all := timeTest(c, field, low, high, zone)
			return all
		})
	case *expr.Or:
		return slices.ContainsFunc(cond.Terms, may)
	}
	some, _ := timeTest(cond, field, low, high, zone)
	return some
}

func timeTest(cond expr.Cond, field string, low, high int64, zone *time.Location) (some, all bool) {
	test, ok := cond.(*expr.In)
	if !ok {
		return true, false
	}
	f, ok := functionOfField(test.Operand, zone)
	if !ok || !f.monotonic || f.field.Of.Name != field {
		return true, false
	}
	first, firstOutcome := f.apply(column.Value{Key: low})
	last, lastOutcome := f.apply(column.Value{Key: high})
	if firstOutcome != expr.OK || lastOutcome != expr.OK {
		return true, false
	}
	keys := new(keySet)
	for _, r := range test.Ranges {
		keys.add(r.Keys())
	}
	return keys.covers(min(first.Key, last.Key), max(first.Key, last.Key))
}
