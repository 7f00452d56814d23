package embedded

import (
	"cmp"
	"context"
	"slices"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/parallel"
	"profiled/scan"
	"profiled/views"
)

func (s *snapshot) viewNamed(name string) (*views.Live, error) {
	at, err := s.findView(name)
	if err != nil {
		return nil, err
	}
	view, _ := s.liveView(at)
	return view, nil
}

// dataFor finds the parts that a query needs.
func (s *snapshot) dataFor(ctx context.Context, view *views.Live, query *views.Query, among expr.Cond) (data views.Data, err error) {
	dictionary, err := s.dictionary()
	if err != nil {
		return data, err
	}
	data = views.Data{Known: view.Stored.Known, Users: dictionary.Len(), Zone: s.engine.zone}
	if among != nil {
		if data.Allowed, err = s.set(ctx, s.population, among); err != nil {
			return data, err
		}
	} else if s.stored.erased.Count() > 0 {
		data.Allowed = scan.AllRows(data.Users).Without(s.stored.erased)
	}
	var parts []*part
	for _, side := range query.Sides {
		log, _ := s.log(side.Log.Name)
		for _, p := range log.parts {
			cells, inView := p.Views[view.Stored.Name]
			switch {
			case !inView && (view.Stored.Name != "" || p.File == "") || !views.MayHold(side.Where, side.Time, p.Day, data.Zone):
				continue
			case query.NeedsEvents == "":
				data.Tables = append(data.Tables, s.cellsTable(p, cells))
			case p.File == "":
				return data, query.Expired(&log.Log)
			default:
				data.Tables = append(data.Tables, s.eventsTable(p, view.Stored.Name))
			}
			parts, data.Sides, data.Days = append(parts, p), append(data.Sides, side), append(data.Days, p.Day)
		}
	}
	if among == nil || query.NeedsEvents == "" {
		return data, nil
	}
	return data, s.narrow(ctx, parts, data.Tables, func(user uint32) bool { return user != column.Nowhere && data.Allowed.Has(user) })
}

func (s *snapshot) narrow(ctx context.Context, parts []*part, tables []scan.Table, wanted func(user uint32) bool) error {
	return parallel.Each(ctx, len(parts), func(_, i int) (err error) {
		tables[i], err = s.ofUsers(parts[i], tables[i], wanted)
		return err
	})
}

// Aggregate implements engine.Snapshot.
func (s *snapshot) Aggregate(ctx context.Context, question engine.Question) (page *engine.Page, err error) {
	err = parallel.Guard(func() error {
		view, query, err := s.scope().Prepare(question, s.viewNamed)
		if err != nil {
			return err
		}
		data, err := s.dataFor(ctx, view, query, question.Among)
		if err != nil {
			return err
		}
		result, err := query.Run(ctx, data)
		if err != nil {
			return err
		}
		page = query.Page(result)
		return nil
	})
	return page, err
}

// ListEvents implements engine.Snapshot.
func (s *snapshot) ListEvents(ctx context.Context, question engine.Question, columns []string) (page *engine.Page, err error) {
	listing, err := s.scope().PrepareListing(question, columns)
	if err != nil {
		return nil, err
	}
	log, _ := s.log(question.Log)
	wanted, err := s.whoseEvents(ctx, question)
	if err != nil {
		return nil, err
	}
	parts := slices.DeleteFunc(slices.Clone(log.parts), func(p *part) bool {
		return p.File == "" || !views.MayHold(listing.Where, listing.Log.Time, p.Day, s.engine.zone)
	})
	tables := make([]scan.Table, len(parts))
	for i, p := range parts {
		tables[i] = s.eventsTable(p, "")
	}
	if wanted != nil {
		err = s.narrow(ctx, parts, tables, wanted)
	}
	err = cmp.Or(err, parallel.Guard(func() error {
		result, err := listing.Run(ctx, tables, s.engine.zone)
		if err != nil {
			return err
		}
		page, err = listing.Page(result)
		return err
	}))
	return page, err
}

// whoseEvents tells whose events a listing has, or is nil for everyone's.
func (s *snapshot) whoseEvents(ctx context.Context, question engine.Question) (func(user uint32) bool, error) {
	barred := s.stored.erased
	if question.User != "" {
		found, err := s.find([]string{question.User})
		return func(user uint32) bool { return len(found) > 0 && user == found[0] && !barred.Has(user) }, err
	} else if question.Among == nil && question.Except == nil && barred.Count() == 0 {
		return nil, nil
	}
	among, err := s.set(ctx, s.population, expr.AllOf(cmp.Or[expr.Cond](question.Among, expr.Const(true)), expr.Not(cmp.Or[expr.Cond](question.Except, expr.Const(false)))))
	return func(user uint32) bool {
		if user == column.Nowhere {
			return question.Among == nil
		}
		return among.Has(user)
	}, err
}
