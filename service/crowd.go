package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"profiled/catalog"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

// session is one request's view: a pinned snapshot, the catalog, and one moment for now().
type session struct {
	engine.Snapshot
	service  *Service
	authored *catalog.Authored
	env      expr.Env
	answer   wire.Answer
}

// begin pins a snapshot, which the caller releases. It has the catalog's sets if the catalog is the same before and after.
func (s *Service) begin(ctx context.Context, at wire.At) (*session, error) {
	authored, err := s.catalog.Authored(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.engine.Snapshot(at.Generation)
	if err != nil {
		return nil, err
	}
	if after, _ := s.catalog.Authored(ctx); after != nil && after.Changes != authored.Changes {
		snapshot.Release()
		return s.begin(ctx, at)
	}
	env := expr.Env{Schema: snapshot.Schema(), Now: s.Now(), Zone: s.engine.Zone(), Audience: func(name string) (expr.Audience, error) {
		a, err := finder(authored.Audiences)(name)
		if a.Set == "" {
			a.Tree = authored.Tree(a.Expr)
		}
		return a, err
	}}
	q := &session{snapshot, s, authored, env, wire.Answer{Generation: snapshot.Generation(), Warnings: []string{}}}
	q.env.Log, q.env.Permit = snapshot.Log, func(log string, fields []column.Field) error { return q.permitEvents(ctx, log, fields) }
	return q, nil
}

func finder(audiences map[string]catalog.Audience) func(string) (expr.Audience, error) {
	return func(name string) (expr.Audience, error) {
		a, ok := audiences[name]
		if !ok {
			return expr.Audience{}, fault.NotFound.Errorf("there is no audience %s%s", expr.QuoteString(name), expr.Suggest(name, maps.Keys(audiences)))
		}
		return expr.Audience{Expr: a.Expr, Set: a.Set}, nil
	}
}

// at is the session in another generation. It needs no release of its own.
func (q *session) at(generation string) (*session, error) {
	snapshot, err := q.At(generation)
	if err != nil {
		return nil, err
	}
	other := *q
	other.Snapshot, other.env.Schema = snapshot, snapshot.Schema()
	return &other, nil
}

// check checks an expression, makes sure that the caller may ask it, and collects its warnings.
func (q *session) check(ctx context.Context, text string) (expr.Cond, error) {
	checked, err := q.checkWithinLimits(ctx, text)
	if err != nil {
		return nil, err
	}
	if err := q.permit(ctx, checked.Named...); err != nil {
		return nil, err
	}
	for _, events := range checked.Events {
		if err := q.permitEvents(ctx, events.Log, events.Fields); err != nil {
			return nil, err
		}
		q.drawsOn(events.Log)
	}
	warnings, err := warnOfAbsent(ctx, q, checked.Mentions)
	q.warn(append(warnings, q.service.warnOfAge(q, checked.Fields)...)...)
	return checked.Cond, err
}

func (q *session) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(q.answer.Warnings, warning) && len(q.answer.Warnings) < 3*mostWarnings {
			q.answer.Warnings = append(q.answer.Warnings, warning)
		}
	}
}

func audienceExpr(name string) string { return "audience(" + expr.QuoteString(name) + ")" }

// audience is the condition of a saved audience.
func (q *session) audience(name string) (expr.Cond, error) {
	if _, err := q.env.Audience(name); err != nil {
		return nil, err
	}
	call := &expr.Node{Op: expr.OpCall, Text: "audience", Args: []*expr.Node{{Op: expr.OpString, Text: name}}}
	checked, err := expr.CheckTree("", call, q.env)
	if mistake, ok := err.(*expr.Error); ok { //nolint:errorlint // it is never wrapped
		return nil, fault.Conflict.Errorf("%s", mistake.Message)
	}
	return checked.Cond, nil
}

// crowd is the users that a request is about.
type crowd struct {
	*session
	cond expr.Cond
}

// open begins a session for one crowd. Those who have left it are read from the generation in which they were in it.
func (s *Service) open(ctx context.Context, request wire.Crowd) (c *crowd, err error) {
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	c = &crowd{session: q}
	switch {
	case request.EnteredSince != "" && request.LeftSince != "":
		err = fault.Invalid.Errorf("entered_since and left_since exclude each other")
	case request.EnteredSince != "":
		c.cond, err = q.onlyHere(ctx, request.Expr, request.EnteredSince)
	case request.LeftSince != "":
		if c.session, err = q.at(request.LeftSince); err == nil {
			c.cond, err = c.onlyHere(ctx, request.Expr, q.Generation())
		}
	default:
		c.cond, err = q.check(ctx, request.Expr)
	}
	if err != nil {
		q.Release()
		return nil, err
	}
	return c, nil
}

// onlyHere selects those whom an expression selects in this generation and not in another.
func (q *session) onlyHere(ctx context.Context, text, generation string) (expr.Cond, error) {
	here, err := q.check(ctx, text)
	if err != nil {
		return nil, err
	}
	other, err := q.at(generation)
	if err != nil {
		return nil, err
	}
	there, err := expr.Check(text, other.env)
	if err == nil {
		err = other.permit(ctx, there.Named...)
	}
	if err != nil {
		return nil, fmt.Errorf("in generation %s: %w", generation, err)
	}
	return expr.AllOf(here, expr.Not(&expr.Elsewhere{Generation: other.Generation(), Cond: there.Cond})), nil
}

const doNotContactSetting = "do_not_contact"

// doNotContact selects those whom exports and samples leave out, or is nil. The list of the live generation counts in
// every other too. If it cannot be had, nobody is exported.
func (q *session) doNotContact() (expr.Cond, error) {
	name := q.authored.Settings[doNotContactSetting]
	if name == "" {
		return nil, nil
	}
	live, err := q.at("")
	if err != nil {
		return nil, err
	}
	cond, err := live.audience(name)
	if err != nil {
		return nil, fault.Conflict.Errorf("the do-not-contact audience cannot be worked out: %w", err)
	} else if live.Generation() == q.Generation() {
		return cond, nil
	}
	cond = &expr.Elsewhere{Generation: live.Generation(), Cond: cond, Anyone: true}
	if here, err := q.audience(name); err == nil {
		cond = expr.AnyOf(cond, here)
	}
	return cond, nil
}

// contactable is the crowd without the do-not-contact audience.
func (c *crowd) contactable() (expr.Cond, error) {
	barred, err := c.doNotContact()
	if barred == nil {
		return c.cond, err
	}
	return expr.AllOf(c.cond, expr.Not(barred)), nil
}

// reply is what every count of the crowd says.
func (c *crowd) reply(ctx context.Context, count int) (reply wire.CountReply, err error) {
	reply = wire.CountReply{Count: count, Total: c.Population()}
	if barred, problem := c.doNotContact(); problem != nil {
		c.warn(problem.Error())
	} else if barred != nil {
		reply.DoNotContact = new(int)
		*reply.DoNotContact, err = c.Count(ctx, expr.AllOf(c.cond, barred))
	}
	reply.Answer = c.answer
	return reply, err
}

// fields resolves tag names, each once. The name * stands for all.
func (q *session) fields(names []string) (found []column.Field, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		fields := q.Fields()
		if name != "*" {
			field, err := q.field(name)
			if fields = []column.Field{field}; err != nil {
				return nil, err
			}
		}
		for _, field := range fields {
			if !seen[field.Name] {
				found, seen[field.Name] = append(found, field), true
			}
		}
	}
	return found, nil
}

func (q *session) field(name string) (column.Field, error) {
	field, err := q.Schema().Find(strings.Trim(name, " `"))
	if err != nil {
		return field, fault.Invalid.Errorf("%w", err)
	}
	return field, nil
}
