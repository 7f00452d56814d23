package service

import (
	"context"
	"maps"
	"slices"

	"profiled/catalog"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

func (s *Service) safekeeper(feature string) (engine.Safekeeper, error) {
	keeper, ok := s.engine.(engine.Safekeeper)
	if !ok {
		return nil, fault.Unsupported.Errorf("this engine has no %s; use the tools of the database that keeps its data", feature)
	}
	return keeper, nil
}

// Verify answers wire.Verify.
func (s *Service) Verify(ctx context.Context, _ wire.Nothing) (*wire.VerifyReply, error) {
	keeper, err := s.safekeeper("verify")
	if err != nil {
		return nil, err
	}
	reply, err := keeper.Verify(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.catalog.Check(ctx); err != nil {
		reply.Damaged = append(reply.Damaged, CatalogDamage(s.catalog.Where(), err))
		return reply, ctx.Err()
	}
	s.authoring.Lock()
	defer s.authoring.Unlock()
	return reply, VerifyAudiences(ctx, s.catalog, keeper.Sets(), reply)
}

// CatalogDamage reports a catalog's problem.
func CatalogDamage(where string, problem error) wire.Damage {
	return wire.Damage{File: where, Of: "the catalog", Problem: problem.Error()}
}

// VerifyAudiences adds to a reply the audiences whose sets the store lacks, and names those whose sets are damaged.
func VerifyAudiences(ctx context.Context, c *catalog.Catalog, sets []string, reply *wire.VerifyReply) error {
	authored, err := c.Authored(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(authored.Audiences)) {
		a, owner := authored.Audiences[name], "audience "+expr.QuoteString(name)
		if a.Kind != wire.Live && !slices.Contains(sets, a.Set) {
			reply.Damaged = append(reply.Damaged, wire.Damage{File: c.Where(), Of: owner, Problem: "the store does not have its members"})
		}
		for i, damage := range reply.Damaged {
			if damage.Of == engine.SetOwner(a.Set) {
				reply.Damaged[i].Of = owner
			}
		}
	}
	return nil
}
