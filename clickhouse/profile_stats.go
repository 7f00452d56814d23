package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
)

func hasStats(t column.Type) bool { return t.Kind.Number() || t.Kind.Time() }

// stats summarises a sorted tally of numbers or times, or is nil.
func (t tally) stats(of column.Type) *engine.Stats {
	if len(t) == 0 {
		return nil
	}
	stats := &engine.Stats{N: t.total(), Min: t[0].value, Max: t[len(t)-1].value, Sum: new(big.Int)}
	for _, group := range t {
		if of.Kind == column.Float {
			stats.FloatSum += column.KeyFloat(group.value.Key) * float64(group.users)
		} else {
			stats.Sum.Add(stats.Sum, new(big.Int).Mul(of.Unscaled(group.value), big.NewInt(int64(group.users))))
		}
	}
	return stats
}

// summarise has ClickHouse count the values, and work out the Stats, of the parts whose tallies do not give them.
func (s *snapshot) summarise(ctx context.Context, cond expr.Cond, parts []*part) error {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.summarised() })
	if len(parts) == 0 {
		return nil
	}
	sc := s.scope(ctx, new(chsql.Params))
	var values []string
	var types []column.Type
	add := func(t column.Type, format string, args ...any) {
		values, types = append(values, fmt.Sprintf(format+" AS c%d", append(args, len(values))...)), append(types, t)
	}
	for _, p := range parts {
		name, t, each := sc.tag(p.Tag), p.t, map[bool]string{true: "Array"}[p.t.List]
		wider := map[string]string{"Int64": "Int128", "Int128": "Int256"}[s.wide.Columns[name].Element]
		if t.List {
			name = "arrayDistinct(" + name + ")"
		}
		if add(integer, "count%s(%s)", each, name); !hasStats(t) {
			continue
		}
		add(t.Element(), "min%s(%s)", each, name)
		add(t.Element(), "max%s(%s)", each, name)
		// ClickHouse adds integers in 64 bits, or in their own type if that is wider, and wraps around.
		switch {
		case t.Kind == column.Float:
			add(t.Element(), "sum%s(%s)", each, name)
		case wider == "":
			add(text, "toString(sum%s(%s))", each, name)
		case t.List:
			add(text, "toString(sumArray(CAST(%s AS Array(%s))))", name, wider)
		default:
			add(text, "toString(sum(to%s(%s)))", wider, name)
		}
	}
	query, err := sc.selecting(strings.Join(values, ", "), cond, "")
	if err != nil {
		return err
	}
	row, err := s.engine.row(ctx, query, types...)
	if err != nil {
		return err
	}
	for _, p := range parts {
		n := int(row[0].Key)
		if row = row[1:]; !p.t.List {
			p.Users.Crowd = n
		}
		if !hasStats(p.t) {
			continue
		}
		if n > 0 {
			sum, _ := new(big.Int).SetString(cmp.Or(row[2].Label, "0"), 10)
			p.Stats = &engine.Stats{N: n, Min: row[0], Max: row[1], Sum: sum, FloatSum: column.KeyFloat(row[2].Key)}
		}
		row = row[3:]
	}
	return nil
}
