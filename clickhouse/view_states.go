package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/bits"
)

// input is what an event gives, in some types, if it passes a filter too.
func (c cellColumn) input(s *eventSource, also expr.Cond) (string, error) {
	slot := c.slots[s.log.Name]
	if slot == nil {
		return c.nothing(c.inputType()), nil
	}
	where := expr.AllOf(also, slot.Where)
	if c.Reduction == earliest || c.Reduction == latest {
		where = expr.AllOf(where, expr.Present(slot.Inputs[0]))
	}
	passes, err := s.Cond(where)
	values := make([]string, len(slot.Inputs))
	for i := 0; i < len(values) && err == nil && !c.ofUsers(); i++ {
		to := c.Types[i]
		if to.List = c.Reduction == distinct || c.Reduction == allValues; c.Reduction == summing {
			to.Single = slot.Inputs[i].Type().Single // what is added is its value, not its digits
		}
		values[i], err = s.scalarAs(slot.Inputs[i], to)
	}
	switch c.Reduction {
	case intUsers:
		values[0] = "number"
	case textUsers:
		values[0] = "if(number IS NULL, nullIf(id, ''), NULL)"
	case summing:
		values[0] = "ifNull(" + values[0] + ", 0)"
	case earliest, latest:
		values[0] = fmt.Sprintf("(%d, %s)", bits.Bit(c.Reduction == latest), strings.Join(values, ", "))
	}
	sql := fmt.Sprintf("CAST(%s AS %s)", values[0], c.inputType())
	if where != expr.Const(true) {
		sql = fmt.Sprintf("if(%s, %s, %s)", passes, sql, c.nothing(c.inputType()))
	}
	return sql, err
}

func (s *eventSource) scalarAs(scalar expr.Scalar, t column.Type) (string, error) {
	sql, err := s.Scalar(scalar)
	return convert(s.Scope, sql, scalar.Type(), t), err
}

// converted gives this column's types to the states of one that was stored with others.
func (c cellColumn) converted(s *chsql.Scope, sql string, stored cellColumn) string {
	from, to := stored.Types[0], c.Types[0]
	switch {
	case slices.Equal(stored.Types, c.Types):
		return sql
	case c.Reduction == summing:
		from.Wide, to.Wide = from.Kind.Exact(), to.Kind.Exact()
		sql = "ifNull(" + convert(s, sql, from, to) + ", 0)"
	case c.Reduction == earliest || c.Reduction == latest:
		sql = fmt.Sprintf("(%s.1, %s, %[1]s.3, %[3]s)", sql, convert(s, sql+".2", from, to), convert(s, sql+".4", stored.Types[2], c.Types[2]))
	case c.Reduction == distinct || c.Reduction == allValues:
		sql = fmt.Sprintf("arrayFilter(v -> v IS NOT NULL, arrayMap(v -> %s, %s))", convert(s, "v", from, to), sql)
	default:
		sql = convert(s, sql, from, to)
	}
	return fmt.Sprintf("CAST(%s AS %s)", sql, c.stateType())
}

// among keeps those of a set's users who are, or with "NOT IN" are not, among a query's IDs.
func (c cellColumn) among(set, operator, ids string) string {
	if c.Reduction == intUsers {
		ids = fmt.Sprintf("SELECT toInt64OrZero(id) AS n FROM (%s) WHERE toString(n) = id", ids)
	}
	return fmt.Sprintf("arrayFilter(u -> u %s (%s), %s)", operator, ids, set)
}

// result works a metric out from the merged states of its columns, and returns its type: a sum is wide.
func result(s *chsql.Scope, m *expr.Aggregate, columns []cellColumn, states []string) (string, column.Type) {
	t, state, float := columns[0].Types[0], states[0], column.Type{Kind: column.Float}
	if columns[0].Reduction == summing && t.Kind == column.Float {
		state = fmt.Sprintf("if(isNaN(%s), NULL, %[1]s)", state)
	} else if columns[0].Reduction == summing {
		if t.Wide {
			state = narrowed(state, "Int128", tooWide)
		}
		t.Wide = true
	}
	switch m.Fn {
	case "avg":
		return fmt.Sprintf("divideOrNull(%s, %s)", convert(s, state, t, float), states[1]), float
	case "uniq":
		return "toInt64(length(" + state + "))", integer
	case "median", "quantile":
		if t.Kind != column.Float {
			state = fmt.Sprintf("arrayMap(v -> assumeNotNull(%s), %s)", convert(s, "v", t, float), state)
		}
		sorted, at := "arraySort("+state+")", fmt.Sprintf("(%s * (length(%s) - 1))", s.Value(float, column.Value{Key: column.FloatKey(m.Quantile)}), states[0])
		low, high := fmt.Sprintf("%s[toInt64(floor(%s)) + 1]", sorted, at), fmt.Sprintf("%s[toInt64(ceil(%s)) + 1]", sorted, at)
		between := fmt.Sprintf("(%s + (%s - floor(%[2]s)) * (%[3]s - %[1]s))", low, at, high)
		return fmt.Sprintf("multiIf(empty(%s), NULL, %s = %s, %[2]s, isNaN(%[4]s), NULL, %[4]s)", states[0], low, high, between), float
	case "first", "last", "arg_min", "arg_max":
		return state + ".4", columns[0].Types[2]
	}
	return state, t
}
