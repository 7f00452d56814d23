package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"profiled/catalog"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/loader"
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

// PutAudience answers wire.PutAudience.
func (s *Service) PutAudience(ctx context.Context, request wire.AudienceRequest) (*wire.Audience, error) {
	if err := errors.Join(checkName(request.Name), checkText(request.Description)); err != nil {
		return nil, err
	}
	if given := slices.DeleteFunc([]bool{request.Expr != "", request.IDs != nil, request.Input != nil}, func(b bool) bool { return !b }); len(given) != 1 {
		return nil, fault.Invalid.Errorf("an audience needs exactly one of expr, ids and input")
	}
	saving := catalog.Audience{Name: request.Name, Kind: wire.Live, Expr: request.Expr, Description: request.Description}
	var outcome wire.Audience
	var store func(set string) error
	if request.Expr == "" {
		if request.Limit != nil || request.OrderBy != nil || request.Crowd != (wire.Crowd{}) {
			return nil, fault.Invalid.Errorf("a list of IDs is saved whole; to take some of them, save it and then choose from audience('name')")
		}
		ids, err := s.readIDs(ctx, request)
		if err != nil {
			return nil, err
		}
		saving.Kind, store = wire.Uploaded, func(set string) error {
			stored, err := s.engine.StoreSet(ctx, set, ids)
			outcome = wire.Audience{Unmatched: stored.IDs - stored.Matched, UnmatchedIDs: stored.Unmatched, Erased: stored.Erased}
			return err
		}
	} else {
		c, err := s.open(ctx, request.Crowd)
		if err != nil {
			return nil, err
		}
		defer c.Release()
		selection, seed, err := c.selection(request.Selection, request.Limit != nil)
		if outcome.Seed, outcome.Warnings = seed, c.answer.Warnings; err != nil {
			return nil, err
		}
		if request.Frozen || request.Limit != nil || request.Crowd != (wire.Crowd{Expr: request.Expr}) {
			saving.Kind, store = wire.Frozen, func(set string) error { return c.Freeze(ctx, set, selection) }
		}
	}
	if err := s.save(ctx, store, saving); err != nil {
		return nil, err
	}
	a, err := s.Audience(ctx, wire.Named{Name: request.Name})
	if err == nil {
		a.Seed, a.Unmatched, a.UnmatchedIDs, a.Erased, a.Warnings = outcome.Seed, outcome.Unmatched, outcome.UnmatchedIDs, outcome.Erased, outcome.Warnings
	}
	return a, err
}

func (s *Service) readIDs(ctx context.Context, request wire.AudienceRequest) (*column.Cells, error) {
	if request.Input == nil {
		ids, err := textsOf(request.IDs, math.MaxInt)
		return column.IDCells(ids), err
	}
	in, err := s.checkInput(ctx, *request.Input)
	if err != nil {
		return nil, err
	}
	defer in.release()
	ids, err := loader.ReadIDList(ctx, in.Input, in.env)
	if err == nil {
		s.forgetUploads(in.Sources)
	}
	return ids, err
}

// save puts audiences in the catalog. If store is not nil there is one, and it has the engine keep its members first: a
// crash in between leaves a set that nothing names, which the next save removes.
func (s *Service) save(ctx context.Context, store func(set string) error, audiences ...catalog.Audience) error {
	unlock, err := s.author(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return err
	}
	defer q.Release()
	all, names := maps.Clone(q.authored.Audiences), []string(nil)
	for i := range audiences {
		a := &audiences[i]
		if a.Author, a.Updated, a.Description = callerOf(ctx).Name, s.Now(), cmp.Or(a.Description, all[a.Name].Description); store != nil {
			a.Set = catalog.NewID(time.Now())
		}
		if strings.Contains(a.Expr, "\x00") {
			return fault.Invalid.Errorf("a saved expression cannot have a NUL in it")
		}
		if err := q.mayChange(ctx, a.Name); err != nil {
			return err
		}
		all[a.Name], names = *a, append(names, a.Name)
	}
	q.env.Audience = finder(all)
	for _, name := range names {
		if _, err := q.audience(name); err != nil {
			return fault.Invalid.Errorf("%w", err)
		}
	}
	if store != nil {
		if err := store(audiences[0].Set); err != nil {
			return err
		}
	}
	if err := s.catalog.PutAudiences(ctx, audiences...); err != nil {
		return err
	}
	for _, a := range audiences {
		err = errors.Join(err, s.record(ctx, "save audience", "%s (%s) %s", a.Name, a.Kind, a.Expr))
	}
	s.noteSizes(ctx, names)
	return errors.Join(err, s.dropUnusedSets(ctx))
}

// mayChange leaves to admins the do-not-contact audience, and those that it is made of.
func (q *session) mayChange(ctx context.Context, name string) error {
	if err := Require(ctx, wire.Admin); err != nil && q.drawsIn(q.authored.Settings[doNotContactSetting], name, map[string]bool{}) {
		return fault.Forbidden.Errorf("%s decides who is in the do-not-contact audience, so %w", expr.QuoteString(name), err)
	}
	return nil
}

// drawsIn reports whether one audience is another, or needs it at any depth.
func (q *session) drawsIn(outer, inner string, seen map[string]bool) bool {
	if outer == inner || seen[outer] {
		return outer == inner
	}
	seen[outer] = true
	return slices.ContainsFunc(needs(q.authored.Audiences[outer]), func(name string) bool { return q.drawsIn(name, inner, seen) })
}

// dropUnusedSets needs the authoring lock.
func (s *Service) dropUnusedSets(ctx context.Context) error {
	authored, err := s.catalog.Authored(ctx)
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, a := range authored.Audiences {
		used[a.Set] = true
	}
	return s.engine.DropSets(func(set string) bool { return !used[set] })
}

// noteSizes keeps the sizes of some audiences, or of all, in the live generation. Failing to must not fail the change.
func (s *Service) noteSizes(ctx context.Context, names []string) {
	ctx = context.WithoutCancel(ctx)
	q, err := s.begin(ctx, wire.At{})
	if err == nil {
		defer q.Release()
		sizes := map[string]int{}
		for name, a := range q.authored.Audiences {
			if names == nil || slices.Contains(names, name) {
				if described := q.describeAudience(ctx, a); described.Problem == "" {
					sizes[name] = described.Count
				}
			}
		}
		if len(sizes) > 0 && q.Generation() != "" {
			err = s.catalog.PutSizes(ctx, q.Generation(), sizes, time.Now())
		}
	}
	if err != nil {
		slog.Error("noting the audiences' sizes", "error", err)
	}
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
