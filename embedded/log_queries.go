package embedded

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/scan"
	"profiled/views"
)

// invalid marks a mistake in a question, unless it has a kind already.
func invalid(err error) error {
	if _, mistake := errors.AsType[*expr.Error](err); mistake || err == nil || fault.KindOf(err) != fault.Internal {
		return err
	}
	return fault.Invalid.Errorf("%w", err)
}

func (s *snapshot) mayHold(cond expr.Cond, time *expr.Field, day int64) bool {
	clock := column.NewClock(s.engine.zone)
	return scan.MayHold(cond, time.Of.Name, clock.Midnight(day), clock.Midnight(day+1)-1, s.engine.zone)
}

// prepare checks a question. A log is asked as a view without a definition.
func (s *snapshot) prepare(question engine.Question) (*liveView, *views.Query, error) {
	view := new(liveView)
	if question.View == "" {
		log, err := s.Log(question.Log)
		if err != nil {
			return nil, nil, err
		}
		view.View = views.OfLog(log)
	} else if at, err := s.findView(question.View); err != nil {
		return nil, nil, err
	} else if view, err = s.liveView(at); err != nil {
		return nil, nil, fault.Conflict.Errorf("view %s does not work now: %s", question.View, err.Error())
	}
	query, err := view.Check(question.Query, question.Now, question.Among != nil)
	if err != nil {
		return nil, nil, invalid(err)
	}
	for log, fields := range query.Named {
		if question.Permit == nil {
			break
		} else if err := question.Permit(log, fields); err != nil {
			return nil, nil, err
		}
	}
	return view, query, nil
}

// dataFor finds the parts that a query needs.
func (s *snapshot) dataFor(ctx context.Context, view *liveView, query *views.Query, among expr.Cond) (data views.Data, err error) {
	dictionary, err := s.dictionary()
	if err != nil {
		return data, err
	}
	data = views.Data{Known: view.stored.Known, Users: dictionary.Len(), Zone: s.engine.zone}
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
			cells, inView := p.Views[view.stored.Name]
			switch {
			case !inView && (view.stored.Name != "" || p.File == "") || !s.mayHold(side.Where, side.Time, p.Day):
				continue
			case query.NeedsEvents == "":
				data.Tables = append(data.Tables, s.cellsTable(p, cells))
			case p.File == "":
				return data, fault.Conflict.Errorf("this needs the events, since %s, and those of %s before %s have expired; limit it with day >= '%[3]s'",
					query.NeedsEvents, log.Name, dayText(log.ExpiredBefore))
			default:
				data.Tables = append(data.Tables, s.eventsTable(p, view.stored.Name))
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
		view, query, err := s.prepare(question)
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
		page = &engine.Page{Names: query.Columns, Columns: result.Columns, Rows: result.Rows, Total: result.Total, FromEvents: query.NeedsEvents != ""}
		for _, feed := range view.Feeds {
			page.Logs = append(page.Logs, feed.Log.Name)
		}
		return nil
	})
	return page, err
}

// ListEvents implements engine.Snapshot.
func (s *snapshot) ListEvents(ctx context.Context, question engine.Question, columns []string) (page *engine.Page, err error) {
	log, err := s.log(question.Log)
	if err != nil {
		return nil, err
	}
	checkable, _ := s.Log(log.Name)
	names := columns
	if len(columns) == 0 {
		if log.ID != "" {
			names = []string{log.ID}
		}
		for _, field := range log.Fields {
			names = append(names, field.Name)
		}
		for _, name := range names {
			columns = append(columns, expr.QuoteName(name))
		}
	}
	listing, err := views.CheckListing(checkable, question.Query, columns, question.Now)
	if err != nil {
		return nil, invalid(err)
	}
	wanted, err := s.whoseEvents(ctx, question)
	if err != nil {
		return nil, err
	}
	parts := slices.DeleteFunc(slices.Clone(log.parts), func(p *part) bool { return p.File == "" || !s.mayHold(listing.Where, checkable.Time, p.Day) })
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
		page = &engine.Page{Names: names, Columns: result.Columns, Rows: result.Rows, Total: result.Total, FromEvents: true, Logs: []string{log.Name}}
		for i, name := range names {
			if err == nil && strings.EqualFold(name, log.ID) { // IDs are text in every reply
				err = page.Columns[i].Convert(column.Type{Kind: column.String}, nil)
			}
		}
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
