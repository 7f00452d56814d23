package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
)

// tally is values, or the numbers of buckets, with the users of each.
type tally []valueUsers

type valueUsers struct {
	value column.Value
	users int
}

func (t tally) sort() {
	slices.SortFunc(t, func(a, b valueUsers) int { return a.value.Compare(b.value) })
}

// search finds the first value that is at least v. The tally is sorted.
func (t tally) search(v column.Value) int {
	return sort.Search(len(t), func(i int) bool { return t[i].value.Compare(v) >= 0 })
}

func (t tally) countOf(v column.Value) int {
	if i := t.search(v); i < len(t) && t[i].value == v {
		return t[i].users
	}
	return 0
}

func (t tally) total() (users int) {
	for _, group := range t {
		users += group.users
	}
	return users
}

// grouping asks for a tally.
type grouping struct {
	engine.Breakdown
	// byValue orders it by value, and not the commonest first.
	byValue bool
	// containing keeps only the texts that have this in them, in any case.
	containing string
}

// bytesPerGroup is about what a request holds for a value, from its tally to its reply.
const bytesPerGroup = 300

// tally counts the users that a condition selects, once in each group, and says how many groups there were before Top.
func (s *snapshot) tally(ctx context.Context, cond expr.Cond, g grouping) (groups tally, distinct int, err error) {
	err = s.eachGroup(ctx, cond, g, func(group valueUsers, of int) error {
		groups, distinct = append(groups, group), of
		return admit.Charge(ctx, bytesPerGroup+len(group.value.Label))
	})
	return groups, distinct, err
}

func (s *snapshot) eachGroup(ctx context.Context, cond expr.Cond, g grouping, each func(group valueUsers, distinct int) error) error {
	sc, t := s.scope(ctx, new(chsql.Params)), s.tags[g.Tag].Type
	repeats, err := s.hasRepeats(ctx, g.Tag)
	if err != nil {
		return err
	}
	key, keyType := sc.groupKey(g.Breakdown, repeats)
	rest := "GROUP BY v HAVING v IS NOT NULL"
	if g.Only != nil {
		rest, g.Top = "AND v IN "+sc.Values(t, g.Only)+" "+rest, 0
	}
	if g.containing != "" {
		rest += " AND position(lowerUTF8(v), " + sc.Text(strings.ToLower(g.containing)) + ") > 0"
	}
	if rest += map[bool]string{false: " ORDER BY users DESC, v", true: " ORDER BY v"}[g.byValue]; g.Top > 0 {
		rest += fmt.Sprint(" LIMIT ", g.Top)
	}
	query, err := sc.selecting(key+" AS v, count() AS users, count() OVER ()", cond, rest)
	if err != nil {
		return err
	}
	return s.engine.query(ctx, query, []column.Type{keyType, integer, integer}, func(b block) error {
		for row := range b.rows {
			if err := each(valueUsers{valueAt(&b.columns[0], row), int(b.columns[1].Keys[row])}, int(b.columns[2].Keys[row])); err != nil {
				return err
			}
		}
		return nil
	})
}

// groupKey is the SQL of each distinct value, or bucket, of a user's tag. Repeats says that a list may have a value twice.
func (sc *scope) groupKey(b engine.Breakdown, repeats bool) (string, column.Type) {
	key, t := sc.tag(b.Tag), sc.snapshot.tags[b.Tag].Type
	bucket := func(value string) string {
		tests := make([]string, len(b.Edges))
		for i, edge := range b.Edges {
			tests[i] = fmt.Sprintf("toUInt8(%s >= %s)", value, sc.Value(t, edge))
		}
		return "toUInt8(" + strings.Join(tests, " + ") + ")"
	}
	switch {
	case len(b.Edges) > 0 && t.List:
		return fmt.Sprintf("arrayJoin(arrayDistinct(arrayMap(x -> %s, %s)))", bucket("x"), key), integer
	case len(b.Edges) > 0:
		return bucket(key), integer
	case repeats:
		return "arrayJoin(arrayDistinct(" + key + "))", t.Element()
	case t.List:
		return "arrayJoin(" + key + ")", t.Element()
	}
	return key, t
}
