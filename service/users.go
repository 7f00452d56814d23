package service

import (
	"context"
	"maps"
	"slices"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

func tagsOf(batch *column.Batch, user int, fields []column.Field, clock *column.Clock) map[string]wire.Value {
	tags, text := make(map[string]wire.Value, len(fields)), make([]byte, 0, 16*len(fields))
	for i, field := range fields {
		if from, to := batch.Columns[i].Span(user); from < to {
			start := len(text)
			text = batch.Columns[i].AppendJSON(text, user, clock)
			tags[field.Name] = text[start:len(text):len(text)]
		}
	}
	return tags
}

func (q *session) user(id string, fields []column.Field) (tags map[string]wire.Value, err error) {
	err = q.User(id, fields, func(batch *column.Batch) { tags = tagsOf(batch, 0, fields, q.service.clock()) })
	if err == nil && tags == nil {
		err = fault.NotFound.Errorf("there is no user %q", id)
	}
	return tags, err
}

// User answers wire.User.
func (s *Service) User(ctx context.Context, request wire.UserRequest) (*wire.UserReply, error) {
	q, err := s.begin(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer q.Release()
	tags, err := q.user(request.ID, q.Fields())
	return &wire.UserReply{Member: wire.Member{ID: request.ID, Tags: tags}, Generation: q.Generation()}, err
}

// Members answers wire.Members. A page is an export like any other: it is recorded, and leaves out the do-not-contact list.
func (s *Service) Members(ctx context.Context, request wire.MembersRequest) (*wire.MembersReply, error) {
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	size := pageSize(request.Limit)
	page := engine.Export{Limit: size + 1, Paged: true, After: string(request.After)}
	if page.Columns, err = c.fields(request.Columns); err != nil {
		return nil, err
	}
	if err := admit.Charge(ctx, size*len(page.Columns)*bytesPerCell); err != nil {
		return nil, err
	}
	if page.Cond, err = c.contactable(); err != nil {
		return nil, err
	}
	reply := &wire.MembersReply{Columns: namesOf(page.Columns), Users: []wire.Member{}, Answer: c.answer}
	err = c.Export(ctx, page, func(batch *column.Batch) (func() error, error) {
		return func() error {
			for user, clock := 0, s.clock(); user < batch.Len(); user++ {
				reply.Users = append(reply.Users, wire.Member{ID: batch.IDs.Type.Text(batch.IDs.Value(user), nil), Tags: tagsOf(batch, user, page.Columns, clock)})
			}
			return nil
		}, nil
	})
	if err != nil {
		return nil, err
	}
	if len(reply.Users) > size {
		reply.Users, reply.Next = reply.Users[:size], reply.Users[size-1].ID
	}
	return reply, s.record(ctx, "list members", "%d users of %s", len(reply.Users), request.Expr)
}

func namesOf(fields []column.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

const mostIDs = 100_000

func textsOf(ids []wire.ID, most int) ([]string, error) {
	texts := make([]string, len(ids))
	for i, id := range ids {
		if texts[i] = string(id); id == "" || len(id) > column.MaxTextBytes {
			return nil, fault.Invalid.Errorf("ID %d is blank, or 1 MiB or longer", i+1)
		}
	}
	if len(ids) > most {
		return nil, fault.Invalid.Errorf("one call takes at most %s IDs", commas(most))
	}
	return texts, nil
}

// CheckUsers answers wire.CheckUsers.
func (s *Service) CheckUsers(ctx context.Context, request wire.CheckRequest) (*wire.CheckReply, error) {
	ids, err := textsOf(request.IDs, mostIDs)
	if err != nil {
		return nil, err
	}
	reply := &wire.CheckReply{Members: []string{}}
	reply.Generation, err = s.test(ctx, []string{request.Name}, ids, func(_, id string) { reply.Members = append(reply.Members, id) })
	return reply, err
}

// UserAudiences answers wire.UserAudiences. An unknown user is in none.
func (s *Service) UserAudiences(ctx context.Context, request wire.UserAudiencesRequest) (_ *wire.UserAudiencesReply, err error) {
	reply := &wire.UserAudiencesReply{Audiences: []string{}}
	reply.Generation, err = s.test(ctx, request.Audiences, []string{request.ID}, func(name, _ string) { reply.Audiences = append(reply.Audiences, name) })
	return reply, err
}

// test reports who is in which audience. Without names it takes all that can be worked out.
func (s *Service) test(ctx context.Context, names, ids []string, in func(audience, id string)) (generation string, err error) {
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return "", err
	}
	defer q.Release()
	if len(names) > expr.MaxAudiences {
		return "", fault.Invalid.Errorf("one call names at most %s audiences", commas(expr.MaxAudiences))
	}
	all := len(names) == 0
	if all {
		names = slices.Sorted(maps.Keys(q.authored.Audiences))
	}
	conds := make([]expr.Cond, len(names))
	for i, name := range names {
		if conds[i], err = q.audience(name); err != nil && all {
			conds[i] = expr.Const(false)
		} else if err != nil {
			return "", err
		}
	}
	found, err := q.Test(ctx, conds, ids)
	for i := range found {
		for j, holds := range found[i] {
			if holds {
				in(names[i], ids[j])
			}
		}
	}
	return q.Generation(), err
}
