package service

import (
	"cmp"
	"context"
	"fmt"

	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

type retention struct {
	*session
	wire.RetentionRequest
	start, back step
	users       among
	periods     calendar
	// active has the users of each expression that has been worked out.
	active map[string]expr.Cond
	sizes  map[string]int
	err    error
}

// Retention answers wire.Retention. Every cohort is followed for as many periods as the first can be, in the log.
func (s *Service) Retention(ctx context.Context, request wire.RetentionRequest) (*wire.RetentionReply, error) {
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	r := &retention{session: q, RetentionRequest: request, active: map[string]expr.Cond{}, sizes: map[string]int{}}
	if r.Unit = cmp.Or(r.Unit, "day"); !isUnit(r.Unit) {
		return nil, fault.Invalid.Errorf("period takes day, week or month")
	} else if r.start, err = q.step(request.Start); err != nil {
		return nil, fmt.Errorf("start: %w", err)
	} else if r.back, err = q.step(*cmp.Or(request.Return, &request.Start)); err != nil {
		return nil, fmt.Errorf("return: %w", err)
	} else if r.users, err = q.checkPeriod(ctx, request.Period); err != nil {
		return nil, err
	}
	var n int
	if r.periods, n, err = q.newCalendar(r.Unit, r.WeekStart, request.Period, r.start.Log); err != nil {
		return nil, err
	}
	reply := &wire.RetentionReply{Cohorts: []wire.Cohort{}}
	follow := max(n, r.periods.until(r.back.Latest.UnixMicro(), s.clock()), 2) - 1
	// earlier is those who started before each cohort. It is unknown if the first days have expired.
	var earlier expr.Cond
	for i := 0; i < n && r.err == nil; i++ {
		from, to := r.periods.within(i, n, request.Period)
		if i == 0 && (r.start.ExpiredBefore == "" || r.FirstTime) {
			earlier = r.of(ctx, r.start.did("", from))
		}
		reply.Cohorts = append(reply.Cohorts, r.cohort(ctx, i, follow, from, to, earlier))
		if earlier != nil && r.err == nil && i < n-1 {
			earlier, r.err = q.Hold(ctx, expr.AnyOf(earlier, r.of(ctx, r.start.did(from, to))))
		}
	}
	reply.Answer = q.answer
	return reply, r.err
}

// of returns the audience's users who did something. After an error it and count do nothing.
func (r *retention) of(ctx context.Context, did string) expr.Cond {
	if r.active[did] == nil && r.err == nil {
		r.active[did], r.err = r.held(ctx, did, r.users.cond)
	}
	if r.err != nil {
		return expr.Const(false)
	}
	return r.active[did]
}

func (r *retention) size(ctx context.Context, did string) int {
	if _, known := r.sizes[did]; !known {
		r.sizes[did] = r.count(ctx, "", r.of(ctx, did)).Users
	}
	return r.sizes[did]
}

func (r *retention) count(ctx context.Context, text string, conds ...expr.Cond) (counted wire.Counted) {
	if counted.Expr = allOf(r.users.text, text); r.err == nil {
		counted.Users, r.err = r.Count(ctx, expr.AllOf(conds...))
	}
	return counted
}

func (r *retention) cohort(ctx context.Context, i, follow int, from, to string, earlier expr.Cond) wire.Cohort {
	now, ever, last := r.start.did(from, to), r.start.did("", from), r.start.did(r.periods.start(i-1), r.periods.start(i))
	text, members := now, r.of(ctx, now)
	if r.FirstTime && r.err == nil {
		text = now + " AND NOT " + ever
		members, r.err = r.Hold(ctx, expr.AllOf(members, expr.Not(earlier)))
	}
	if r.err != nil {
		return wire.Cohort{}
	}
	size := wire.Counted{Users: r.size(ctx, now), Expr: allOf(r.users.text, text)}
	if r.FirstTime {
		size = r.count(ctx, text, members)
	}
	cohort := wire.Cohort{Period: r.periods.start(i), Users: size.Users, Expr: size.Expr, Retained: make([]*int, follow)}
	clock := r.service.clock()
	for k := range follow {
		back := r.back.did(r.periods.start(i+k+1), r.periods.start(i+k+2))
		cohort.RetainedExprs = append(cohort.RetainedExprs, allOf(size.Expr, back))
		if r.periods.begun(i+k+1, r.back.Latest.UnixMicro(), clock) {
			cohort.Retained[k] = new(r.count(ctx, "", members, r.of(ctx, back)).Users)
		} else if r.periods.begun(i+k+1, r.env.Now.UnixMicro(), clock) {
			cohort.Retained[k] = new(0)
		}
	}
	if earlier != nil {
		present, before := r.of(ctx, now), r.of(ctx, last)
		fresh, kept := r.count(ctx, now+" AND NOT "+ever, present, expr.Not(earlier)), r.count(ctx, now+" AND "+last, present, before)
		cohort.Lifecycle = &wire.Lifecycle{
			New: fresh, Retained: kept,
			Returning: wire.Counted{Users: r.size(ctx, now) - fresh.Users - kept.Users, Expr: allOf(r.users.text, now, "NOT "+last, ever)},
			Churned:   wire.Counted{Users: r.size(ctx, last) - kept.Users, Expr: allOf(r.users.text, last, "NOT "+now)},
		}
	}
	return cohort
}
