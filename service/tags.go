package service

import (
	"context"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/wire"
)

func (s *Service) describeTag(tag engine.Tag) wire.Tag {
	return wire.Tag{
		Name: tag.Name, Type: tag.Type.Kind.String(), List: tag.Type.List, Users: tag.Users, AsOf: tag.AsOf.In(s.engine.Zone()),
		Source: tag.Source, Stale: stale(tag, s.Now()),
	}
}

// Tags answers wire.Tags.
func (s *Service) Tags(_ context.Context, at wire.At) (*wire.TagsReply, error) {
	snapshot, err := s.engine.Snapshot(at.Generation)
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	reply := &wire.TagsReply{Tags: []wire.Tag{}, Total: snapshot.Population(), Generation: snapshot.Generation(), Timezone: s.engine.Zone().String()}
	for _, tag := range snapshot.Tags() {
		reply.Tags = append(reply.Tags, s.describeTag(tag))
	}
	return reply, nil
}

// User answers wire.User.
func (s *Service) User(_ context.Context, request wire.UserRequest) (*wire.UserReply, error) {
	snapshot, err := s.engine.Snapshot(request.Generation)
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	reply := &wire.UserReply{ID: request.ID, Generation: snapshot.Generation()}
	err = snapshot.User(request.ID, func(batch *column.Batch) {
		reply.Tags = map[string]wire.Value{}
		clock := s.clock()
		for i, tag := range snapshot.Tags() {
			if values := &batch.Columns[i]; values.Len() > 0 {
				reply.Tags[tag.Name] = values.AppendJSON(nil, 0, clock)
			}
		}
	})
	if err == nil && reply.Tags == nil {
		err = fault.NotFound.Errorf("there is no user %q", request.ID)
	}
	return reply, err
}
