package clickhouse

import (
	"slices"

	"profiled/expr"
)

// verdict is what is known of a condition before any row is read.
type verdict int

const (
	never verdict = iota - 1
	depends
	always
)

// withoutTags judges a condition for a user who has no tags. Most select nobody like that, and need only the wide table.
func withoutTags(cond expr.Cond) verdict {
	needs := func(operands ...expr.Scalar) verdict {
		if slices.ContainsFunc(operands, missingWithoutTags) {
			return never
		}
		return depends
	}
	switch cond := cond.(type) {
	case expr.Const:
		if cond {
			return always
		}
		return never
	case *expr.And:
		all := always
		for _, term := range cond.All {
			all = min(all, withoutTags(term))
		}
		return min(all, -withoutTags(&expr.Or{Terms: cond.Except}))
	case *expr.Or:
		some := never
		for _, term := range cond.Terms {
			some = max(some, withoutTags(term))
		}
		return some
	case *expr.In:
		return needs(cond.Operand)
	case *expr.Like:
		return needs(cond.Operand)
	case *expr.Compare:
		return needs(cond.Left, cond.Right)
	}
	return depends
}

func missingWithoutTags(s expr.Scalar) bool {
	switch s := s.(type) {
	case *expr.Field:
		return s.Derived == nil
	case *expr.Call:
		return slices.ContainsFunc(s.Args, missingWithoutTags)
	}
	return false
}
