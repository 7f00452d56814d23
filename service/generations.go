package service

import (
	"context"
	"slices"
	"strings"

	"profiled/engine"
	"profiled/internal/fault"
	"profiled/wire"
)

// Generations answers wire.Generations.
func (s *Service) Generations(context.Context, wire.Nothing) (*wire.GenerationsReply, error) {
	all, err := s.engine.Generations()
	reply := &wire.GenerationsReply{Generations: []wire.Generation{}}
	var older, live []engine.Tag
	for _, g := range all {
		described := wire.Generation{Name: g.Name, State: "kept", Created: g.Created.In(s.engine.Zone()), Total: g.Population, Tags: len(g.Tags)}
		switch {
		case g.Live:
			described.State, reply.Live, live = "live", g.Name, g.Tags
		case g.Staged:
			described.State, reply.Staged, older = "staged", g.Name, live
		case g.Previous:
			described.State = "previous"
		}
		described.Changed, described.Dropped = compareTags(older, g.Tags)
		reply.Generations, older = append(reply.Generations, described), g.Tags
	}
	slices.Reverse(reply.Generations)
	return reply, err
}

func compareTags(older, newer []engine.Tag) (changed, dropped []string) {
	changed, dropped = []string{}, []string{}
	left := map[string]engine.Tag{}
	for _, tag := range older {
		left[tag.Name] = tag
	}
	for _, tag := range newer {
		if !left[tag.Name].Loaded.Equal(tag.Loaded) {
			changed = append(changed, tag.Name)
		}
		delete(left, tag.Name)
	}
	for _, tag := range older {
		if _, gone := left[tag.Name]; gone {
			dropped = append(dropped, tag.Name)
		}
	}
	return changed, dropped
}

func (s *Service) afterChange(ctx context.Context, action, subject string, err error) (*wire.GenerationsReply, error) {
	if err != nil {
		return nil, err
	}
	s.noteSizes(ctx, nil)
	reply, err := s.Generations(ctx, wire.Nothing{})
	if err != nil { // the change is made, and a caller who was told otherwise would repeat it
		LogFailure(err, "while", "listing the generations")
		reply.Generations = []wire.Generation{}
	}
	return reply, s.record(ctx, action, "%s", strings.TrimPrefix(subject+"; "+reply.Live+" is live", "; "))
}

// Drop answers wire.Drop.
func (s *Service) Drop(ctx context.Context, request wire.DropRequest) (*wire.GenerationsReply, error) {
	if len(request.Tags) == 0 {
		return nil, fault.Invalid.Errorf("name the tags to drop")
	}
	_, err := s.engine.Drop(request.Tags, request.Stage, s.keepsAudiences)
	return s.afterChange(ctx, "drop", strings.Join(request.Tags, ", "), err)
}

// Switch answers wire.Switch.
func (s *Service) Switch(ctx context.Context, request wire.SwitchRequest) (*wire.GenerationsReply, error) {
	return s.afterChange(ctx, "switch", "", s.engine.Switch(request.Generation, request.Force, s.keepsAudiences))
}

// Rollback answers wire.Rollback.
func (s *Service) Rollback(ctx context.Context, _ wire.Nothing) (*wire.GenerationsReply, error) {
	return s.afterChange(ctx, "rollback", "", s.engine.Rollback())
}

// Discard answers wire.Discard.
func (s *Service) Discard(ctx context.Context, _ wire.Nothing) (*wire.GenerationsReply, error) {
	return s.afterChange(ctx, "discard", "", s.engine.Discard())
}
