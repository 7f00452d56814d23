package embedded

import (
	"context"
	"math"
	"slices"

	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/expr"
	"profiled/internal/bits"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/scan"
	"profiled/views"
)

// source is the parts of a log that a filter could match.
func (s *snapshot) source(name string, where expr.Cond) (*events.Source, error) {
	log, err := s.log(name)
	if err != nil {
		return nil, err
	}
	dictionary, err := s.dictionary()
	zone := s.engine.zone
	source := &events.Source{Time: &expr.Field{Of: column.Field{Name: log.Time, Type: column.Type{Kind: column.Timestamp}}}, Users: dictionary.Len(), Zone: zone}
	if err := views.RefuseExpired(&log.Log, where, zone); err != nil {
		return nil, err
	}
	for _, p := range log.parts {
		if p.File != "" && views.MayHold(where, source.Time, p.Day, zone) {
			source.Tables = append(source.Tables, s.eventsTable(p, ""))
		}
	}
	return source, err
}

// behaviour answers the conditions that are about events.
func (s *snapshot) behaviour(ctx context.Context, cond expr.Cond) (*scan.Set, error) {
	switch cond := cond.(type) {
	case *expr.Held:
		return cond.Users.(*scan.Set), nil
	case *expr.Did:
		return expr.Once(&cond.Memo, func() (*scan.Set, error) {
			source, err := s.source(cond.Log, cond.Where)
			if err != nil {
				return nil, err
			}
			if len(source.Tables) == 0 {
				return scan.NewSet(0), nil
			}
			users, err := source.Did(ctx, cond.Where)
			return scan.SetOfWords(users), err
		})
	case *expr.Reached:
		progress, err := s.follow(ctx, cond.Chain)
		if err != nil || len(progress.Users) == 0 {
			return scan.NewSet(0), err
		}
		words := make([]bits.Block, bits.Blocks(int(progress.Users[len(progress.Users)-1])+1))
		marks := bits.Cast[uint64](words)
		for i, user := range progress.Users {
			marks[user/64] |= bits.Bit(int(progress.Depths[i]) >= cond.Depth) << (user % 64)
		}
		return scan.SetOfWords(words), nil
	case *expr.ViewUsers:
		return expr.Once(&cond.Memo, func() (*scan.Set, error) { return s.viewUsers(ctx, cond) })
	case *expr.In:
		return s.testPerUser(ctx, cond)
	}
	return nil, fault.Internal.Errorf("the embedded engine cannot answer %T", cond)
}

func (s *snapshot) follow(ctx context.Context, chain *expr.Chain) (*events.Progress, error) {
	return expr.Once(&chain.Memo, func() (_ *events.Progress, err error) {
		filters, byLog, sources := map[string][]expr.Cond{}, map[string]*events.Source{}, []*events.Source{}
		for _, step := range chain.Steps {
			filters[step.Log] = append(filters[step.Log], step.Where)
		}
		for _, step := range chain.Steps {
			if byLog[step.Log] == nil {
				if byLog[step.Log], err = s.source(step.Log, expr.AnyOf(filters[step.Log]...)); err != nil {
					return nil, err
				}
			}
			sources = append(sources, byLog[step.Log])
		}
		return events.Follow(ctx, chain, sources)
	})
}

func (s *snapshot) viewUsers(ctx context.Context, cond *expr.ViewUsers) (users *scan.Set, err error) {
	view, query, err := s.scope().PrepareUsers(cond, s.viewNamed)
	if err != nil {
		return nil, err
	}
	data, err := s.dataFor(ctx, view, query, nil)
	if err != nil {
		return nil, err
	}
	users, err = query.Users(ctx, data)
	return users, views.Invalid(err)
}

// Hold implements engine.Snapshot.
func (s *snapshot) Hold(ctx context.Context, cond expr.Cond) (expr.Cond, error) {
	if did, ok := cond.(*expr.Did); ok { // it remembers its users
		_, err := s.behaviour(ctx, did)
		return did, err
	}
	users, err := s.set(ctx, s.population, cond)
	return &expr.Held{Users: users}, err
}

// MedianGaps implements engine.Snapshot.
func (s *snapshot) MedianGaps(ctx context.Context, chain *expr.Chain, among expr.Cond) ([]float64, error) {
	users, err := s.set(ctx, s.population, among)
	if err != nil {
		return nil, err
	}
	p, err := s.follow(ctx, chain)
	if err != nil {
		return nil, err
	}
	medians := slices.Repeat([]float64{math.NaN()}, p.Steps-1)
	return medians, parallel.Each(ctx, len(medians), func(_, step int) error {
		var gaps []float64
		for i, depth := range p.Depths {
			if int(depth) > step+1 && users.Has(p.Users[i]) {
				gaps = append(gaps, float64(p.Times[i*p.Steps+step+1]-p.Times[i*p.Steps+step])/column.Second)
			}
		}
		if len(gaps) > 0 {
			medians[step] = aggregate.Quantile(gaps, 0.5)
		}
		return nil
	})
}
