package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"strings"

	"golang.org/x/sync/errgroup"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
)

// queriesTogether is how many of a profile's queries run at once.
const queriesTogether = 4

func (s *snapshot) Profile(ctx context.Context, cond expr.Cond, requests []engine.Breakdown) (size int, out []engine.Distribution, err error) {
	out = make([]engine.Distribution, len(requests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(queriesTogether)
	group.Go(func() (err error) { size, err = s.summarise(ctx, cond, requests, out); return err })
	for i, request := range requests {
		group.Go(func() error { return s.distribute(ctx, cond, request, &out[i]) })
	}
	tags, err := s.Tags()
	for _, tag := range tags {
		for i, request := range requests {
			if request.Tag == tag.Name {
				out[i].Users.Population = tag.Users
			}
		}
	}
	err = cmp.Or(group.Wait(), err)
	return size, out, err
}

// summarise counts a crowd, and sets how many of it have each tag and their Stats.
func (s *snapshot) summarise(ctx context.Context, cond expr.Cond, requests []engine.Breakdown, out []engine.Distribution) (int, error) {
	sc, more := s.countingScope(ctx, cond)
	var values []string
	var types []column.Type
	add := func(t column.Type, format string, args ...any) {
		values, types = append(values, fmt.Sprintf(format+" AS c%d", append(args, len(values))...)), append(types, t)
	}
	add(integer, "count()")
	for _, request := range requests {
		name, t := sc.tag(request.Tag), s.tags[request.Tag].Type
		if add(integer, "countIf(%s)", present(t, name)); !hasStats(t) {
			continue
		}
		each := map[bool]string{true: "Array"}[t.List]
		add(integer, "count%s(%s)", each, name)
		add(t.Element(), "min%s(%s)", each, name)
		add(t.Element(), "max%s(%s)", each, name)
		// ClickHouse adds integers in 64 bits, or in their own type if that is wider, and wraps around.
		switch wider := map[string]string{"Int64": "Int128", "Int128": "Int256"}[s.wide.Columns[name].Element]; {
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
		return 0, err
	}
	row, err := s.engine.row(ctx, query, types...)
	if err != nil {
		return 0, err
	}
	size, row := int(row[0].Key)+more, row[1:]
	for i, request := range requests {
		if out[i].Users.Crowd, row = int(row[0].Key), row[1:]; hasStats(s.tags[request.Tag].Type) {
			if row[0].Key > 0 {
				out[i].Stats = &engine.Stats{N: int(row[0].Key), Min: row[1], Max: row[2], Sum: new(big.Int), FloatSum: column.KeyFloat(row[3].Key)}
				out[i].Stats.Sum.SetString(cmp.Or(row[3].Label, "0"), 10)
			}
			row = row[4:]
		}
	}
	return size, nil
}

func hasStats(t column.Type) bool { return t.Kind.Number() || t.Kind.Time() }

// distribute sets a distribution's buckets or values.
func (s *snapshot) distribute(ctx context.Context, cond expr.Cond, request engine.Breakdown, d *engine.Distribution) error {
	if len(request.Edges) > 0 {
		return s.fillBuckets(ctx, cond, request, d)
	}
	listed := request.Only
	crowd, distinct, err := s.tally(ctx, cond, grouping{Breakdown: request})
	if err != nil {
		return err
	} else if listed == nil {
		for _, group := range crowd {
			listed = append(listed, group.value)
		}
	}
	everyone, err := s.baseline(ctx, request.Tag)
	if err == nil && everyone == nil && len(listed) > 0 {
		if len(listed) <= idsTogether {
			request.Only = listed
		}
		request.Top = 0
		everyone, _, err = s.tally(ctx, expr.Const(true), grouping{Breakdown: request, byValue: true})
	}
	crowd.sort()
	for _, v := range listed {
		d.Values = append(d.Values, engine.ValueCounts{Value: v, Counts: engine.Counts{Crowd: crowd.countOf(v), Population: everyone.countOf(v)}})
	}
	d.Distinct = distinct
	return err
}

func (s *snapshot) fillBuckets(ctx context.Context, cond expr.Cond, request engine.Breakdown, d *engine.Distribution) error {
	byBucket := grouping{Breakdown: engine.Breakdown{Tag: request.Tag, Edges: request.Edges}, byValue: true}
	count := func(cond expr.Cond) (tally, error) {
		groups, _, err := s.tally(ctx, cond, byBucket)
		return groups, err
	}
	everyone, err := remember(s.facts, fmt.Sprint(request.Edges, s.tags[request.Tag].File), func() (tally, error) { return count(expr.Const(true)) })
	if err != nil {
		return err
	}
	crowd, err := count(cond)
	for i := range int64(len(request.Edges) + 1) {
		d.Buckets = append(d.Buckets, engine.Counts{Crowd: crowd.countOf(column.Value{Key: i}), Population: everyone.countOf(column.Value{Key: i})})
	}
	return err
}
