package service

import (
	"cmp"
	"context"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

// Crosstab answers wire.Crosstab: a profile by both tags, and then one by the second for each row.
func (s *Service) Crosstab(ctx context.Context, request wire.CrosstabRequest) (*wire.CrosstabReply, error) {
	if request.Top < 0 || request.Top > 200 {
		return nil, fault.Invalid.Errorf("top must be from 1 to 200")
	}
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	tags := make([]column.Field, 2)
	for i, name := range []string{request.Rows, request.Columns} {
		if tags[i], err = c.field(name); err != nil {
			return nil, err
		}
	}
	p, err := c.profile(ctx, tags, cmp.Or(request.Top, defaultTop))
	if err != nil {
		return nil, err
	}
	across := p.breakdowns[1]
	if len(across.Edges) == 0 {
		across.Only = []column.Value{}
		for _, v := range p.distributions[1].Values {
			across.Only = append(across.Only, v.Value)
		}
	}
	reply := &wire.CrosstabReply{CountReply: p.CountReply, Rows: p.Tags[0], Columns: p.Tags[1], Counts: [][]int{}}
	release := admit.Mark(ctx)
	for _, row := range rowRanges(tags[0].Type, p.breakdowns[0].Edges, p.distributions[0].Values) {
		cond := expr.AllOf(c.cond, &expr.In{Operand: &expr.Field{Of: tags[0]}, Ranges: expr.Ranges{row}})
		_, d, err := c.Profile(ctx, cond, []engine.Breakdown{across})
		if release(); err != nil {
			return nil, err
		}
		counts := []int{}
		for _, v := range d[0].Values {
			counts = append(counts, v.Crowd)
		}
		for _, bucket := range d[0].Buckets {
			counts = append(counts, bucket.Crowd)
		}
		reply.Counts = append(reply.Counts, counts)
	}
	return reply, nil
}

func rowRanges(t column.Type, edges []column.Value, values []engine.ValueCounts) (ranges []expr.Range) {
	for _, v := range values {
		ranges = append(ranges, expr.Point(t, v.Value))
	}
	if len(edges) > 0 {
		return expr.Buckets(t, edges)
	}
	return ranges
}
