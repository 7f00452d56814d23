package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"profiled/catalog"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

// describeAudience counts an audience. A viewer does not see an expression that names near-unique text.
func (q *session) describeAudience(ctx context.Context, a catalog.Audience) wire.Audience {
	defer admit.Mark(ctx)()
	described := wire.Audience{
		Name: a.Name, Kind: a.Kind, Frozen: a.Kind == wire.Frozen, Expr: a.Expr, Description: a.Description, Author: a.Author, Updated: a.Updated.In(q.env.Zone),
	}
	cond, err := q.audience(a.Name)
	if err == nil {
		described.Count, err = q.Count(ctx, cond)
	}
	if err != nil {
		described.Problem = err.Error()
	}
	if Require(ctx, wire.Exporter) != nil {
		checked, err := expr.Check(a.Expr, q.env)
		if err != nil || slices.ContainsFunc(checked.Named, func(f column.Field) bool { return q.permitListing(ctx, f) != nil }) {
			described.Expr = ""
		}
		if described.Problem != "" { // it may quote a value
			described.Problem = "it cannot be worked out in this generation"
		}
	}
	return described
}

// Audiences answers wire.Audiences.
func (s *Service) Audiences(ctx context.Context, _ wire.Nothing) (*wire.AudiencesReply, error) {
	return s.someAudiences(ctx, nil)
}

// someAudiences describes the named audiences, or all.
func (s *Service) someAudiences(ctx context.Context, names []string) (*wire.AudiencesReply, error) {
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return nil, err
	}
	defer q.Release()
	if names == nil {
		names = slices.Sorted(maps.Keys(q.authored.Audiences))
	}
	reply := &wire.AudiencesReply{Audiences: []wire.Audience{}, DoNotContact: q.authored.Settings[doNotContactSetting]}
	for _, name := range names {
		if _, err := q.env.Audience(name); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		reply.Audiences = append(reply.Audiences, q.describeAudience(ctx, q.authored.Audiences[name]))
	}
	return reply, ctx.Err()
}

// Audience answers wire.GetAudience.
func (s *Service) Audience(ctx context.Context, request wire.Named) (*wire.Audience, error) {
	found, err := s.someAudiences(ctx, []string{request.Name})
	if err != nil {
		return nil, err
	}
	a := &found.Audiences[0]
	a.Sizes, err = s.catalog.Sizes(ctx, request.Name)
	return a, err
}

// keepsAudiences refuses a change of tags after which a live audience could not be worked out.
func (s *Service) keepsAudiences(before, after expr.Schema) error {
	authored, err := s.catalog.Authored(s.background.ctx)
	if err != nil {
		return err
	}
	var findLog func(name string) (*expr.Log, error)
	if live, err := s.engine.Snapshot(""); err == nil { // a load may be mending it
		defer live.Release()
		findLog = live.Log
	}
	for _, name := range slices.Sorted(maps.Keys(authored.Audiences)) {
		check := func(schema expr.Schema) error {
			_, err := expr.Check(audienceExpr(name), expr.Env{Schema: schema, Now: s.Now(), Zone: s.engine.Zone(), Audience: finder(authored.Audiences), Log: findLog})
			return err
		}
		if mistake, ok := errors.AsType[*expr.Error](check(after)); ok && check(before) == nil {
			message, _, _ := strings.Cut(mistake.Message, "; did you mean")
			return fault.Conflict.Errorf("audience %s needs a tag that this would remove or change (%s); change or delete the audience first. Nothing changed",
				expr.QuoteString(name), message)
		}
	}
	return nil
}

// DeleteAudience answers wire.DeleteAudience.
func (s *Service) DeleteAudience(ctx context.Context, request wire.Named) (*wire.Nothing, error) {
	unlock, err := s.author(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	authored, err := s.catalog.Authored(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := finder(authored.Audiences)(request.Name); err != nil {
		return nil, err
	} else if request.Name == authored.Settings[doNotContactSetting] {
		return nil, fault.Conflict.Errorf("%s is the do-not-contact audience; name another, or none, first", expr.QuoteString(request.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(authored.Audiences)) {
		if slices.Contains(needs(authored.Audiences[name]), request.Name) {
			return nil, fault.Conflict.Errorf("audience %s needs %s; change or delete it first", expr.QuoteString(name), expr.QuoteString(request.Name))
		}
	}
	if err := s.catalog.DeleteAudience(ctx, request.Name); err != nil {
		return nil, err
	}
	return &wire.Nothing{}, errors.Join(s.record(ctx, "delete audience", "%s", request.Name), s.dropUnusedSets(ctx))
}

// needs lists the audiences that a live one names.
func needs(a catalog.Audience) (names []string) {
	var visit func(*expr.Node)
	visit = func(n *expr.Node) {
		if n.Op == expr.OpCall && n.Text == "audience" {
			names = append(names, n.Args[0].Text)
		}
		for _, arg := range n.Args {
			visit(arg)
		}
	}
	if tree, err := expr.Parse(a.Expr); err == nil && a.Kind == wire.Live {
		visit(tree)
	}
	return names
}

// DoNotContact answers wire.DoNotContact.
func (s *Service) DoNotContact(ctx context.Context, request wire.DoNotContactRequest) (*wire.AudiencesReply, error) {
	unlock, err := s.author(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	reply, err := s.someAudiences(ctx, slices.DeleteFunc([]string{request.Audience}, func(name string) bool { return name == "" }))
	if err != nil {
		return nil, err
	}
	if err := s.catalog.Set(ctx, doNotContactSetting, request.Audience); err != nil {
		return nil, err
	}
	reply.DoNotContact = request.Audience
	return reply, s.record(ctx, "set do-not-contact", "%s", cmp.Or(request.Audience, "none"))
}
