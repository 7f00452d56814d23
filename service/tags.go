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
		Name: tag.Name, Type: tag.Type.Kind.String(), List: tag.Type.List, Users: tag.Users,
		AsOf: tag.AsOf.In(s.engine.Zone()), Updated: tag.Updated.In(s.engine.Zone()), Source: tag.Source, Stale: stale(tag, s.Now()),
	}
}

// Tags answers wire.Tags.
func (s *Service) Tags(ctx context.Context, at wire.At) (*wire.TagsReply, error) {
	q, err := s.begin(ctx, at)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	tags, err := q.Tags()
	reply := &wire.TagsReply{Tags: []wire.Tag{}, Total: q.Population(), Generation: q.Generation(), Timezone: s.engine.Zone().String()}
	for _, tag := range tags {
		described := s.describeTag(tag)
		described.TagNote, described.Coverage = q.authored.Notes[column.Fold(tag.Name)], float64(tag.Users)/float64(max(reply.Total, 1))
		reply.Tags = append(reply.Tags, described)
	}
	return reply, err
}

func (q *session) existingTag(name string) (column.Field, error) {
	field, err := q.Schema().Find(name)
	if err != nil {
		return field, fault.NotFound.Errorf("%w", err)
	}
	return field, nil
}

// TagValues answers wire.TagValues.
func (s *Service) TagValues(ctx context.Context, request wire.ValuesRequest) (*wire.ValuesReply, error) {
	if request.Offset < 0 || request.Offset > 1<<40 || request.Order != "" && request.Order != "count" && request.Order != "value" {
		return nil, fault.Invalid.Errorf("order takes count or value, and offset cannot be negative")
	}
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	field, err := q.existingTag(request.Name)
	if err == nil {
		err = q.permitListing(ctx, field)
	}
	if err != nil {
		return nil, err
	}
	values, total, err := q.Values(ctx, engine.ValuesPage{
		Tag: field.Name, Search: request.Search, ByValue: request.Order == "value", Offset: request.Offset, Limit: pageSize(request.Limit),
	})
	reply, clock := &wire.ValuesReply{Values: []wire.ValueCount{}, Total: total, Generation: q.Generation()}, s.clock()
	for _, v := range values {
		reply.Values = append(reply.Values, wire.ValueCount{Value: field.Type.AppendJSON(nil, v.Value, clock), Count: v.Crowd})
	}
	return reply, err
}

// DescribeTag answers wire.DescribeTag.
func (s *Service) DescribeTag(ctx context.Context, request wire.DescribeRequest) (*wire.TagNote, error) {
	unlock, err := s.author(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return nil, err
	}
	defer q.Release()
	field, err := q.existingTag(request.Name)
	if err != nil {
		return nil, err
	}
	note := q.authored.Notes[column.Fold(field.Name)]
	for target, text := range map[*string]*string{&note.Title: request.Title, &note.Description: request.Description, &note.Category: request.Category} {
		if text == nil {
			continue
		} else if err := checkText(*text); err != nil {
			return nil, err
		}
		*target = *text
	}
	if err := s.catalog.PutNote(ctx, field.Name, note); err != nil {
		return nil, err
	}
	return &note, s.record(ctx, "describe tag", "%s", field.Name)
}
