package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/parallel"
	"profiled/internal/radix"
	"profiled/scan"
)

// largestBaseline is the most values for which the population's tally is kept.
const largestBaseline = 1 << 21

// bytesPerListed is about what a value of a distribution takes, on its way to the reply.
const bytesPerListed = 500

func (s *snapshot) Spread(tag string) (spread engine.Spread, err error) {
	field, err := s.field(tag)
	if err != nil {
		return spread, err
	}
	c := field[0].Column
	for _, layer := range field {
		if layer.Rows > c.Rows {
			c = layer.Column
		}
		spread.Distinct, spread.Users = max(spread.Distinct, layer.Distinct()), max(spread.Users, layer.Rows)
	}
	err = parallel.Guard(func() error {
		if c.Rows > 0 {
			spread.Low, spread.Median, spread.High = owned(c.Value(c.Quantile(0.01))), owned(c.Value(c.Quantile(0.5))), owned(c.Value(c.Quantile(0.99)))
		}
		return nil
	})
	return spread, err
}

// owned copies a value out of its mapped file.
func owned(v column.Value) column.Value {
	v.Label = strings.Clone(v.Label)
	return v
}

func (s *snapshot) Profile(ctx context.Context, cond expr.Cond, requests []engine.Breakdown) (size int, out []engine.Distribution, err error) {
	err = parallel.Guard(func() error {
		everyone, err := s.baselines(ctx, requests)
		if err != nil {
			return err
		}
		crowd := make([]*scan.Tally, len(requests))
		for i, b := range everyone {
			if crowd[i] = b.Tally; cond != expr.Const(true) {
				crowd[i] = &scan.Tally{Field: b.Field, Edges: b.Edges}
			}
		}
		if size = s.size; cond != expr.Const(true) {
			if size, err = s.tally(ctx, cond, crowd); err != nil {
				return err
			}
		}
		out = make([]engine.Distribution, len(requests))
		return parallel.Each(ctx, len(out), func(_, i int) error {
			listed := len(crowd[i].Counts)
			admit.MustCharge(ctx, bytesPerListed*min(listed, cmp.Or(requests[i].Top, listed)))
			out[i] = distribution(crowd[i], everyone[i].Tally, requests[i])
			return nil
		})
	})
	return size, out, err
}

func (s *snapshot) tally(ctx context.Context, cond expr.Cond, tallies []*scan.Tally) (int, error) {
	query, err := s.plan(ctx, s.population, cond)
	if err != nil {
		return 0, err
	}
	for _, t := range tallies {
		if c := t.Field[0]; len(t.Edges) == 0 && (c.Exact || c.Type.Labelled()) {
			admit.MustCharge(ctx, c.Distinct()*(16+4*parallel.Workers()))
		} else if len(t.Edges) == 0 { // any row may have a value of its own
			admit.MustCharge(ctx, c.Rows*32)
		}
	}
	return query.Tally(ctx, tallies)
}

// baseline is a tally of the whole population.
type baseline struct {
	*scan.Tally
	population *scan.Set
	// commonest lists the values' places, the commonest first.
	commonest func() []radix.Pair
}

// baselines returns the population's tallies. One is kept while its tag and the population stay the same.
func (s *snapshot) baselines(ctx context.Context, requests []engine.Breakdown) ([]*baseline, error) {
	all, fresh := make([]*baseline, len(requests)), map[string]*baseline{}
	var lacking []*scan.Tally
	for i, request := range requests {
		field, err := s.field(request.Tag)
		if err != nil {
			return nil, err
		}
		key := fmt.Sprint(request.Edges, request.Tag)
		if kept, ok := s.stored.baselines.Load(key); ok {
			if b := kept.(*baseline); b.Field.Same(field) && b.population.Equal(s.population) {
				all[i] = b
				continue
			}
		}
		t := &scan.Tally{Field: field, Edges: request.Edges}
		all[i] = &baseline{t, s.population, sync.OnceValue(func() []radix.Pair { return commonest(t, 0) })}
		fresh[key], lacking = all[i], append(lacking, t)
	}
	if len(lacking) == 0 {
		return all, nil
	}
	if _, err := s.tally(ctx, expr.Const(true), lacking); err != nil {
		return nil, err
	}
	for key, b := range fresh {
		if len(b.Counts) <= largestBaseline {
			s.stored.baselines.Store(key, b)
		}
	}
	return all, nil
}

func commonest(t *scan.Tally, top int) []radix.Pair {
	list := shortlist{limit: top}
	if top == 0 {
		list.limit = len(t.Counts)
	}
	for i, n := range t.Counts {
		list.offer(^uint64(n), uint32(i))
	}
	return list.finish()
}

func distribution(crowd, everyone *scan.Tally, request engine.Breakdown) engine.Distribution {
	d := engine.Distribution{Users: engine.Counts{Crowd: crowd.Rows, Population: everyone.Rows}}
	if stats := &crowd.Stats; stats.N > 0 {
		d.Stats = &engine.Stats{N: stats.N, Min: owned(stats.Min), Max: owned(stats.Max), Sum: &stats.Sum, FloatSum: stats.FloatSum}
	}
	if len(crowd.Edges) > 0 {
		for i, n := range crowd.Counts {
			d.Buckets = append(d.Buckets, engine.Counts{Crowd: n, Population: everyone.Counts[i]})
		}
		return d
	}
	add := func(v column.Value, inCrowd, inAll int) {
		d.Values = append(d.Values, engine.ValueCounts{Value: owned(v), Counts: engine.Counts{Crowd: inCrowd, Population: inAll}})
	}
	for _, v := range request.Only {
		add(v, crowd.CountOf(v), everyone.CountOf(v))
	}
	if d.Distinct = len(crowd.Counts); request.Only == nil {
		top := commonest(crowd, request.Top)
		d.Values = slices.Grow(d.Values, len(top))
		for _, pair := range top {
			add(crowd.Value(int(pair.Item)), crowd.Counts[pair.Item], everyone.CountAt(crowd, int(pair.Item)))
		}
	}
	return d
}

func (s *snapshot) Values(ctx context.Context, page engine.ValuesPage) (values []engine.ValueCounts, total int, err error) {
	err = parallel.Guard(func() error {
		all, err := s.baselines(ctx, []engine.Breakdown{{Tag: page.Tag}})
		if err != nil {
			return err
		}
		t, place := all[0], func(i int) int { return i }
		if !page.ByValue {
			place = func(i int) int { return int(t.commonest()[i].Item) }
		}
		if total = len(t.Counts); page.Search != "" {
			found, err := s.search(ctx, t.Tally, page.Search)
			if err != nil {
				return err
			}
			if !page.ByValue {
				sort.SliceStable(found, func(i, j int) bool { return t.Counts[found[i]] > t.Counts[found[j]] })
			}
			total, place = len(found), func(i int) int { return found[i] }
		}
		for i := page.Offset; i < min(page.Offset+page.Limit, total); i++ {
			n := t.Counts[place(i)]
			values = append(values, engine.ValueCounts{Value: owned(t.Value(place(i))), Counts: engine.Counts{Crowd: n, Population: n}})
		}
		return nil
	})
	return values, total, err
}

// search returns the places of the values whose text contains a part, in any case.
func (s *snapshot) search(ctx context.Context, t *scan.Tally, part string) (found []int, err error) {
	const stretch = 1 << 14
	part = strings.ToLower(part)
	err = parallel.InOrder(ctx, (len(t.Counts)+stretch-1)/stretch, func(_, n int) (parallel.Finish, error) {
		clock, kind := column.NewClock(s.engine.zone), t.Field.Type()
		var places []int
		for i := n * stretch; i < min((n+1)*stretch, len(t.Counts)); i++ {
			value := t.Value(i)
			if kind.Kind != column.String {
				value.Label = kind.Text(value, clock)
			}
			if strings.Contains(strings.ToLower(value.Label), part) {
				places = append(places, i)
			}
		}
		return func() error { found = append(found, places...); return nil }, nil
	})
	return found, err
}
