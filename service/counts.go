package service

import (
	"context"
	"fmt"
	"slices"

	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

// Count answers wire.Count.
func (s *Service) Count(ctx context.Context, request wire.CountRequest) (*wire.CountReply, error) {
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	count, err := c.Count(ctx, c.cond)
	if err != nil {
		return nil, err
	}
	reply, err := c.reply(ctx, count)
	return &reply, err
}

// counter counts one condition after another, and keeps the first error.
type counter struct {
	ctx context.Context
	err error
}

func (c *counter) count(q *session, cond expr.Cond) (n int) {
	if c.err == nil {
		defer admit.Mark(c.ctx)()
		n, c.err = q.Count(c.ctx, cond)
	}
	return n
}

// Counts answers wire.Counts.
func (s *Service) Counts(ctx context.Context, request wire.CountsRequest) (*wire.CountsReply, error) {
	if len(request.Exprs) > 1000 {
		return nil, fault.Invalid.Errorf("one call takes at most 1,000 expressions")
	} else if len(request.Exprs) > quickCounts {
		if err := admit.Demote(ctx); err != nil {
			return nil, err
		}
	}
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	c, counts := counter{ctx: ctx}, make([]int, len(request.Exprs))
	release := admit.Mark(ctx)
	for i, text := range request.Exprs {
		cond, err := q.check(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("expression %d: %w", i+1, err)
		}
		if counts[i] = c.count(q, cond); c.err != nil {
			return nil, c.err
		}
		release()
	}
	return &wire.CountsReply{Counts: counts, Total: q.Population(), Answer: q.answer}, nil
}

// Overlap answers wire.Overlap.
func (s *Service) Overlap(ctx context.Context, request wire.OverlapRequest) (*wire.OverlapReply, error) {
	if n := len(request.Audiences); n < 2 || n > 20 {
		return nil, fault.Invalid.Errorf("name from 2 to 20 audiences")
	}
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	conds := make([]expr.Cond, len(request.Audiences))
	for i, name := range request.Audiences {
		if conds[i], err = q.audience(name); err != nil {
			return nil, err
		}
	}
	c := counter{ctx: ctx}
	reply := &wire.OverlapReply{Audiences: request.Audiences, Any: c.count(q, expr.AnyOf(conds...)), All: c.count(q, expr.AllOf(conds...)), Answer: q.answer}
	for i, cond := range conds {
		reply.Only = append(reply.Only, c.count(q, expr.AllOf(cond, expr.Not(expr.AnyOf(slices.Concat(conds[:i], conds[i+1:])...)))))
		reply.Both = append(reply.Both, make([]int, len(conds)))
		for j := range i + 1 {
			n := c.count(q, expr.AllOf(cond, conds[j]))
			reply.Both[i][j], reply.Both[j][i] = n, n
		}
	}
	return reply, c.err
}

// Changes answers wire.Changes.
func (s *Service) Changes(ctx context.Context, request wire.ChangesRequest) (*wire.ChangesReply, error) {
	if request.Since == "" {
		all, err := s.engine.Generations()
		for _, g := range all {
			if g.Previous {
				request.Since = g.Name
			}
		}
		if err != nil {
			return nil, err
		} else if request.Since == "" {
			return nil, fault.Conflict.Errorf("there is no earlier generation to compare with")
		}
	}
	now, err := s.open(ctx, wire.Crowd{Expr: request.Expr, At: request.At, EnteredSince: request.Since})
	if err != nil {
		return nil, err
	}
	defer now.Release()
	then, err := now.at(request.Since)
	if err != nil {
		return nil, err
	}
	left, err := then.onlyHere(ctx, request.Expr, now.Generation())
	if err != nil {
		return nil, err
	}
	all, err := now.check(ctx, request.Expr)
	c := counter{ctx, err}
	reply := &wire.ChangesReply{Since: request.Since, Entered: c.count(now.session, now.cond), Left: c.count(then, left), Answer: now.answer}
	reply.Stayed = c.count(now.session, all) - reply.Entered
	return reply, c.err
}
