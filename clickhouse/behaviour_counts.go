package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/expr"
)

// needsEvents reports whether a condition is a rule that holds only for users with an event, whom doers can list.
func needsEvents(cond expr.Cond) bool {
	switch cond := cond.(type) {
	case *expr.Did, *expr.Reached:
		return true
	case *expr.In:
		return testedAggregate(cond) != nil
	}
	return false
}

// countDoers is the query for a count of those who did some things and not others, or has no SQL if the condition is
// anything else. Everyone with an event is in the population, so it need not read the wide table.
func (s *snapshot) countDoers(cond expr.Cond) (statement, error) {
	and, ok := cond.(*expr.And)
	if !ok {
		and = &expr.And{All: []expr.Cond{cond}}
	}
	terms := slices.Concat(and.All, and.Except)
	if len(and.All) == 0 || slices.ContainsFunc(terms, func(term expr.Cond) bool { return !needsEvents(term) }) {
		return statement{}, nil
	}
	r, params := s.events(), new(chsql.Params)
	var first string
	tests := []string{"true"}
	for i, term := range terms {
		doers, err := r.doers(params, term)
		switch {
		case err != nil:
			return statement{}, err
		case i == 0:
			first = doers
		case i < len(and.All):
			tests = append(tests, "who IN ("+doers+")")
		default:
			tests = append(tests, "who NOT IN ("+doers+")")
		}
	}
	if erased := r.erasedIDs(); erased != "" {
		tests = append(tests, "toString(who) NOT IN ("+erased+")")
	}
	users := "count()"
	if _, repeats := terms[0].(*expr.Did); repeats {
		users = "uniqExact(who)"
	}
	shard := fmt.Sprintf("SELECT %s AS n FROM (%s) WHERE %s", users, first, strings.Join(tests, " AND "))
	return statement{"SELECT sum(n) FROM " + r.eachShard(shard), params}, nil
}
