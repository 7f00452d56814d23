package embedded

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/parallel"
	"profiled/scan"
)

// largestBaseline is the most values for which the population's tally is kept.
const largestBaseline = 1 << 17

func (s *snapshot) Spread(tag string) (spread engine.Spread, err error) {
	c, err := s.column(tag)
	if err != nil || c.Rows == 0 {
		return spread, err
	}
	for bin := range c.Bins {
		spread.Distinct += min(c.RowsIn(bin, bin+1), 1)
	}
	err = parallel.Guard(func() error {
		spread.Low, spread.High = owned(c.Value(c.Quantile(0.01))), owned(c.Value(c.Quantile(0.99)))
		spread.Median = owned(c.Value(c.Quantile(0.5)))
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
		crowd := make([]*scan.Tally, len(requests))
		for i, request := range requests {
			c, err := s.column(request.Tag)
			if err != nil {
				return err
			}
			crowd[i] = &scan.Tally{Column: c, Edges: edgeKeys(c, request.Edges)}
		}
		if size, err = s.tally(ctx, cond, crowd); err != nil {
			return err
		}
		everyone := crowd
		if size < s.size {
			if everyone, err = s.baseline(ctx, requests, crowd); err != nil {
				return err
			}
		}
		out = make([]engine.Distribution, len(requests))
		return parallel.Each(ctx, len(out), func(_, i int) error {
			out[i] = distribution(crowd[i], everyone[i], requests[i].Top)
			return nil
		})
	})
	return size, out, err
}

func edgeKeys(c *column.Column, edges []column.Value) []int64 {
	if len(edges) == 0 {
		return nil
	}
	keys := make([]int64, 1+len(edges))
	for i, edge := range edges {
		if keys[1+i] = edge.Key; c.Type.Labelled() {
			keys[1+i] = int64(c.Labels.Search(edge.Label))
		}
	}
	low, _ := c.Range()
	keys[0] = min(low, keys[1])
	return keys
}

func (s *snapshot) tally(ctx context.Context, cond expr.Cond, tallies []*scan.Tally) (int, error) {
	query, err := s.plan(ctx, s.population, cond)
	if err != nil {
		return 0, err
	}
	return query.Tally(ctx, tallies)
}

// baseline returns the same tallies for the whole population.
func (s *snapshot) baseline(ctx context.Context, requests []engine.Breakdown, crowd []*scan.Tally) ([]*scan.Tally, error) {
	all, keys := make([]*scan.Tally, len(crowd)), make([]string, len(crowd))
	var lacking []*scan.Tally
	for i, t := range crowd {
		keys[i] = fmt.Sprint(t.Edges, requests[i].Tag)
		if kept, ok := s.baselines.Load(keys[i]); ok {
			all[i] = kept.(*scan.Tally)
		} else {
			all[i] = &scan.Tally{Column: t.Column, Edges: t.Edges}
			lacking = append(lacking, all[i])
		}
	}
	if len(lacking) == 0 {
		return all, nil
	}
	if _, err := s.tally(ctx, expr.Const(true), lacking); err != nil {
		return nil, err
	}
	for i, t := range all {
		if len(t.Keys) <= largestBaseline {
			s.baselines.Store(keys[i], t)
		}
	}
	return all, nil
}

func distribution(crowd, everyone *scan.Tally, top int) engine.Distribution {
	d := engine.Distribution{Users: engine.Counts{Crowd: crowd.Rows, Population: everyone.Rows}}
	if stats := &crowd.Stats; stats.N > 0 {
		d.Stats = &engine.Stats{N: stats.N, Min: owned(stats.Min), Max: owned(stats.Max), Sum: &stats.Sum, FloatSum: stats.FloatSum}
	}
	if crowd.Edges != nil {
		for i, n := range crowd.Counts {
			d.Buckets = append(d.Buckets, engine.Counts{Crowd: n, Population: everyone.Counts[i]})
		}
		return d
	}
	if d.Distinct = len(crowd.Keys); top == 0 {
		top = d.Distinct
	}
	commonest := shortlist{limit: top}
	for i, n := range crowd.Counts {
		commonest.offer(^uint64(n), uint32(i))
	}
	for _, pair := range commonest.finish() {
		key := crowd.Keys[pair.Item]
		at, _ := slices.BinarySearch(everyone.Keys, key)
		counts := engine.Counts{Crowd: crowd.Counts[pair.Item], Population: everyone.Counts[at]}
		d.Values = append(d.Values, engine.ValueCounts{Value: owned(crowd.Column.Value(key)), Counts: counts})
	}
	return d
}
