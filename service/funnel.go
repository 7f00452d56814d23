package service

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

type funnel struct {
	*session
	wire.FunnelRequest
	steps []step
	// window is the last argument of sequence, if it has one.
	window string
}

// reached is how far some users came: a condition and an expression for each step.
type reached struct {
	conds []expr.Cond
	texts []string
	chain *expr.Chain
}

var (
	windowPattern = regexp.MustCompile(`^(\d{1,9}) ?([smhdw])$`)
	windowUnits   = map[string]string{"s": "SECOND", "m": "MINUTE", "h": "HOUR", "d": "DAY", "w": "WEEK"}
)

// mostGroups limits a breakdown by a tag, to its commonest values.
const mostGroups = 50

// Funnel answers wire.Funnel.
func (s *Service) Funnel(ctx context.Context, request wire.FunnelRequest) (*wire.FunnelReply, error) {
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	f := &funnel{session: q, FunnelRequest: request}
	if err := f.checkSteps(); err != nil {
		return nil, err
	}
	users, err := q.checkPeriod(ctx, request.Period)
	if err != nil {
		return nil, err
	}
	whole, err := f.reach(ctx, f.From, f.To)
	if err != nil {
		return nil, err
	}
	reply := new(wire.FunnelReply)
	if reply.Steps, err = f.count(ctx, whole, users); err == nil && len(f.GroupBy) > 0 {
		if by := f.GroupBy[0]; isUnit(by) {
			reply.Groups, err = f.byPeriod(ctx, by, users)
		} else {
			reply.Groups, err = f.byTag(ctx, by, whole, users)
		}
	}
	reply.Answer = q.answer
	return reply, err
}

func (f *funnel) checkSteps() error {
	if len(f.Steps) == 0 || len(f.Steps) > expr.MaxSteps {
		return fault.Invalid.Errorf("a funnel has from 1 to %d steps", expr.MaxSteps)
	} else if len(f.GroupBy) > 1 {
		return fault.Invalid.Errorf("a funnel is broken down by one tag or period at a time")
	}
	if match := windowPattern.FindStringSubmatch(f.Window); match != nil {
		f.Ordered, f.window = true, fmt.Sprintf(", INTERVAL %s %s", match[1], windowUnits[match[2]])
	} else if f.Window != "" {
		return fault.Invalid.Errorf("window takes a length like 30s, 5m, 1h, 7d or 2w; not %.60q", f.Window)
	}
	for i, request := range f.Steps {
		found, err := f.step(request)
		if f.steps = append(f.steps, found); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

// reach follows the funnel, with bounds of its own for the first step.
func (f *funnel) reach(ctx context.Context, from, to string) (r reached, err error) {
	var dids []string
	for _, s := range f.steps {
		dids, from, to = append(dids, s.did(from, to)), f.From, f.To
		if r.texts = append(r.texts, allOf(dids...)); f.Ordered && len(dids) > 1 {
			r.texts[len(dids)-1] = "sequence(" + strings.Join(dids, ", ") + f.window + ")"
		}
	}
	if f.Ordered && len(dids) > 1 {
		cond, err := f.check(ctx, r.texts[len(dids)-1])
		if err != nil {
			return r, err
		}
		r.chain = cond.(*expr.Reached).Chain
	}
	var before expr.Cond = expr.Const(true)
	for i := 0; i < len(dids) && err == nil; i++ {
		if r.chain != nil {
			before, err = f.Hold(ctx, &expr.Reached{Chain: r.chain, Depth: i + 1})
		} else {
			before, err = f.held(ctx, dids[i], before)
		}
		r.conds = append(r.conds, before)
	}
	return r, err
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func (f *funnel) count(ctx context.Context, r reached, users among) (steps []wire.FunnelStep, err error) {
	steps = make([]wire.FunnelStep, len(r.conds))
	for i, cond := range r.conds {
		s := &steps[i]
		if s.Users, err = f.Count(ctx, expr.AllOf(users.cond, cond)); err != nil {
			return nil, err
		}
		s.Expr, s.Conversion, s.Overall = allOf(users.text, r.texts[i]), ratio(s.Users, steps[max(i-1, 0)].Users), ratio(s.Users, steps[0].Users)
		if i > 0 {
			s.Dropped, s.DroppedExpr = steps[i-1].Users-s.Users, steps[i-1].Expr+" AND NOT ("+r.texts[i]+")"
		}
	}
	if r.chain == nil {
		return steps, nil
	}
	medians, err := f.MedianGaps(ctx, r.chain, users.cond)
	for i, median := range medians {
		if !math.IsNaN(median) {
			steps[i+1].MedianSeconds = &median
		}
	}
	return steps, err
}

func (f *funnel) byPeriod(ctx context.Context, unit string, users among) (groups []wire.FunnelGroup, err error) {
	periods, n, err := f.newCalendar(unit, "", f.Period, f.steps[0].Log)
	for i, release := 0, admit.Mark(ctx); i < n && err == nil; i++ {
		var r reached
		group := wire.FunnelGroup{Value: column.AppendJSONString(nil, periods.start(i))}
		from, to := periods.within(i, n, f.Period)
		if r, err = f.reach(ctx, from, to); err == nil {
			group.Steps, err = f.count(ctx, r, users)
		}
		groups = append(groups, group)
		release()
	}
	return groups, err
}

// byTag has a group for each common value among those who started, and one for those without any.
func (f *funnel) byTag(ctx context.Context, name string, r reached, users among) (groups []wire.FunnelGroup, err error) {
	tag, err := f.field(name)
	if err == nil {
		err = f.permitListing(ctx, tag)
	}
	if err != nil {
		return nil, err
	}
	started, found, err := f.Profile(ctx, expr.AllOf(users.cond, r.conds[0]), []engine.Breakdown{{Tag: tag.Name, Top: mostGroups}})
	if err != nil {
		return nil, err
	} else if found[0].Distinct > mostGroups {
		f.warn(fmt.Sprintf("these are the %d commonest of %s values of %s", mostGroups, commas(found[0].Distinct), tag.Name))
	}
	add := func(value wire.Value, test string, cond expr.Cond) {
		if err == nil {
			groups = append(groups, wire.FunnelGroup{Value: value})
			groups[len(groups)-1].Steps, err = f.count(ctx, r, among{allOf(users.text, expr.QuoteName(tag.Name)+test), expr.AllOf(users.cond, cond)})
		}
	}
	operand, element, clock := &expr.Field{Of: tag}, tag.Type.Element(), f.service.clock()
	for _, v := range found[0].Values {
		add(element.AppendJSON(nil, v.Value, clock), " = "+expr.QuoteString(element.Text(v.Value, clock)),
			&expr.In{Operand: operand, Ranges: expr.Ranges{expr.Point(tag.Type, v.Value)}})
	}
	if found[0].Users.Crowd < started {
		add(wire.Value("null"), " IS NULL", expr.Not(expr.Present(operand)))
	}
	return groups, err
}
