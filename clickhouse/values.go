package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
)

// largestBaseline is about the most values for which the population's tally is kept.
const largestBaseline = 50_000

type (
	distinctKey string
	baselineKey string
	spreadKey   string
	repeatsKey  string
)

// distinct is about how many values a tag has.
func (s *snapshot) distinct(ctx context.Context, tag string) (int, error) {
	return remember(s.facts, distinctKey(s.tags[tag].File), func() (int, error) {
		sc := s.scope(ctx, new(chsql.Params))
		key, _ := sc.groupKey(engine.Breakdown{Tag: tag}, false)
		query, err := sc.selecting("uniq("+key+")", expr.Const(true), "")
		if err != nil {
			return 0, err
		}
		return s.engine.number(ctx, query)
	})
}

// baseline is the population's tally of a tag, by value, or nil if it has too many.
func (s *snapshot) baseline(ctx context.Context, tag string) (tally, error) {
	return remember(s.facts, baselineKey(s.tags[tag].File), func() (tally, error) {
		if n, err := s.distinct(ctx, tag); err != nil || n > largestBaseline {
			return nil, err
		}
		groups, _, err := s.tally(admit.Exempt(ctx), expr.Const(true), grouping{Breakdown: engine.Breakdown{Tag: tag}, byValue: true})
		return append(tally{}, groups...), err
	})
}

// bucketBaseline is the population's tally of a tag, by bucket.
func (s *snapshot) bucketBaseline(ctx context.Context, tag string, edges []column.Value) (tally, error) {
	return remember(s.facts, baselineKey(fmt.Sprint(edges, s.tags[tag].File)), func() (tally, error) {
		groups, _, err := s.tally(admit.Exempt(ctx), expr.Const(true), grouping{Breakdown: engine.Breakdown{Tag: tag, Edges: edges}, byValue: true})
		return append(tally{}, groups...), err
	})
}

// hasRepeats reports whether anybody has a value twice in a tag. Most lists have none, and are tallied faster for it.
func (s *snapshot) hasRepeats(ctx context.Context, tag string) (bool, error) {
	if !s.tags[tag].Type.List {
		return false, nil
	}
	return remember(s.facts, repeatsKey(s.tags[tag].File), func() (bool, error) {
		n, err := s.engine.number(ctx, statement{sql: fmt.Sprintf("SELECT countIf(arrayUniq(%s) < length(%[1]s)) FROM %s", s.tags[tag].File, s.engine.table(s.wide.Name))})
		return n > 0, err
	})
}

// Absent passes over the tags with too many values for a baseline: looking would take as long as the query itself.
func (s *snapshot) Absent(ctx context.Context, mentions []expr.Mention) (absent []expr.Mention, err error) {
	for _, m := range mentions {
		values, err := s.baseline(ctx, m.Field.Name)
		if err != nil {
			return nil, err
		}
		i := values.search(m.Range.Low.Value)
		if m.Range.Empty() || values != nil && (i == len(values) || !(expr.Ranges{m.Range}).Contain(values[i].value)) {
			absent = append(absent, m)
		}
	}
	return absent, nil
}

func (s *snapshot) Spread(tag string) (engine.Spread, error) {
	ctx := s.engine.life
	return remember(s.facts, spreadKey(s.tags[tag].File), func() (spread engine.Spread, err error) {
		values, err := s.baseline(ctx, tag)
		if spread.Distinct, spread.Users = len(values), s.tags[tag].Rows; err == nil && values == nil {
			if spread.Distinct, err = s.distinct(ctx, tag); err == nil {
				values, err = s.sample(ctx, tag)
			}
		}
		spread.Low, spread.Median, spread.High = values.quantile(0.01), values.quantile(0.5), values.quantile(0.99)
		return spread, err
	})
}

// sampleSize is how many users' values stand for those of a tag that has many.
const sampleSize = 16_384

// sample is the tally of the same users on every server.
func (s *snapshot) sample(ctx context.Context, tag string) (tally, error) {
	share := &expr.Arm{To: min(sampleSize*expr.ArmSlots/max(s.tags[tag].Rows, 1)+1, expr.ArmSlots)}
	values, _, err := s.tally(ctx, share, grouping{Breakdown: engine.Breakdown{Tag: tag}, byValue: true})
	return values, err
}

// quantile is the value that has this share of the users below it.
func (t tally) quantile(share float64) (value column.Value) {
	total := t.total()
	for i, below := 0, 0; i < len(t) && below <= int(share*float64(total)); i++ {
		value, below = t[i].value, below+t[i].users
	}
	return value
}

func (s *snapshot) Values(ctx context.Context, page engine.ValuesPage) (values []engine.ValueCounts, total int, err error) {
	t, clock, part := s.tags[page.Tag].Type, column.NewClock(s.engine.zone), strings.ToLower(page.Search)
	g := grouping{Breakdown: engine.Breakdown{Tag: page.Tag}, byValue: page.ByValue}
	// ClickHouse has only the keys of numbers and times, so their text is searched here.
	searchHere := part != "" && t.Kind != column.String
	if !searchHere {
		g.Top, g.containing = max(page.Offset+page.Limit, 1), part
	}
	seen := 0
	err = s.eachGroup(ctx, expr.Const(true), g, func(group valueUsers, distinct int) error {
		if searchHere && !strings.Contains(strings.ToLower(t.Text(group.value, clock)), part) {
			return nil
		}
		if seen++; seen > page.Offset && len(values) < page.Limit {
			values = append(values, engine.ValueCounts{Value: group.value, Counts: engine.Counts{Crowd: group.users, Population: group.users}})
		}
		if total = distinct; searchHere {
			total = seen
		}
		return nil
	})
	return values, total, err
}
