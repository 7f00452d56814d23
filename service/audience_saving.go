package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"profiled/catalog"
	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/wire"
)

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
	LogFailure(err, "while", "noting the audiences' sizes")
}
