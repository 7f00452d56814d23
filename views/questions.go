package views

import (
	"errors"
	"math"
	"strings"
	"time"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/scan"
	"profiled/wire"
)

// Invalid marks a mistake in a question, unless it has a kind already.
func Invalid(err error) error {
	if _, mistake := errors.AsType[*expr.Error](err); mistake || err == nil || fault.KindOf(err) != fault.Internal {
		return err
	}
	return fault.Invalid.Errorf("%w", err)
}

// Prepare checks a question of the view that find gives. A log is asked as a view without a definition.
func (s *Scope) Prepare(question engine.Question, find func(name string) (*Live, error)) (view *Live, _ *Query, err error) {
	if question.View == "" {
		log, err := s.Log(question.Log)
		if err != nil {
			return nil, nil, err
		}
		view = &Live{View: OfLog(log)}
	} else if view, err = find(question.View); err != nil {
		return nil, nil, err
	} else if view.Problem != nil {
		return nil, nil, fault.Conflict.Errorf("view %s does not work now: %s", question.View, view.Problem.Error())
	}
	query, err := view.Check(question.Query, question.Now, question.Among != nil)
	if err != nil {
		return nil, nil, Invalid(err)
	}
	query.mostGroups = question.MostGroups
	for log, fields := range query.Named {
		if question.Permit == nil {
			break
		} else if err := question.Permit(log, fields); err != nil {
			return nil, nil, err
		}
	}
	return view, query, nil
}

// PrepareUsers checks the question that users_of asks.
func (s *Scope) PrepareUsers(cond *expr.ViewUsers, find func(name string) (*Live, error)) (*Live, *Query, error) {
	view, query, err := s.Prepare(engine.Question{View: cond.View, Query: wire.Query{Metrics: []string{cond.Metric}, Where: cond.Where}, Now: cond.Now, Permit: cond.Permit}, find)
	if err != nil {
		return nil, nil, fault.Invalid.Errorf("users_of: %s", err.Error()) // its position is in another text
	} else if field, _ := query.Results[0].(*expr.Field); field != nil {
		if _, ok := field.Derived.(*SetExpr); ok {
			return view, query, nil
		}
	}
	return nil, nil, fault.Invalid.Errorf("the metric is not a set of users")
}

// ErrTooNew is for users_of a metric that some of the cells lack.
var ErrTooNew = fault.Invalid.Errorf("the metric is newer than some of these days, whose events have expired")

// PrepareListing checks a question for events, with some columns or all.
func (s *Scope) PrepareListing(question engine.Question, columns []string) (*Listing, error) {
	log, err := s.FindLog(question.Log)
	if err != nil {
		return nil, err
	}
	if err := checkSize(question.Query, columns); err != nil {
		return nil, Invalid(err)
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
	listing, err := CheckListing(checkable, question.Query, columns, question.Now)
	if err != nil {
		return nil, Invalid(err)
	}
	listing.Log, listing.Names, listing.id = checkable, names, log.ID
	return listing, nil
}

// Page makes a listing's result a page.
func (l *Listing) Page(result *Result) (page *engine.Page, err error) {
	page = &engine.Page{Names: l.Names, Columns: result.Columns, Rows: result.Rows, Total: result.Total, FromEvents: true, Logs: []string{l.Log.Name}}
	for i, name := range l.Names {
		if err == nil && strings.EqualFold(name, l.id) { // IDs are text in every reply
			err = page.Columns[i].Convert(column.Type{Kind: column.String}, nil)
		}
	}
	return page, err
}

// Page makes a query's result a page.
func (q *Query) Page(result *Result) *engine.Page {
	page := &engine.Page{Names: q.Columns, Columns: result.Columns, Rows: result.Rows, Total: result.Total, FromEvents: q.NeedsEvents != ""}
	for _, feed := range q.view.Feeds {
		page.Logs = append(page.Logs, feed.Log.Name)
	}
	return page
}

// MayHold reports whether a filter could pass anything of a day.
func MayHold(cond expr.Cond, time *expr.Field, day int64, zone *time.Location) bool {
	clock := column.NewClock(zone)
	return scan.MayHold(cond, time.Of.Name, clock.Midnight(day), clock.Midnight(day+1)-1, zone)
}

// Expired refuses a query that needs events which a log has lost.
func (q *Query) Expired(log *abswitch.Log) error {
	return fault.Conflict.Errorf("this needs the events, since %s, and those of %s before %s have expired; limit it with day >= '%[3]s'",
		q.NeedsEvents, log.Name, DayText(log.ExpiredBefore))
}

// RefuseExpired refuses a rule's filter that reaches into expired days: users who did something then would pass for users
// who never did.
func RefuseExpired(log *abswitch.Log, where expr.Cond, zone *time.Location) error {
	if from := column.NewClock(zone).Midnight(log.ExpiredBefore); log.ExpiredBefore == 0 || !scan.MayHold(where, log.Time, math.MinInt64/4, from-1, zone) {
		return nil
	}
	return fault.Conflict.Errorf("the events of %s before %s have expired, so it is not known who did what then; limit it with %s >= '%[2]s'",
		log.Name, DayText(log.ExpiredBefore), expr.QuoteName(log.Time))
}
