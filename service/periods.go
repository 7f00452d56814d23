package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

// Funnels and retention are written as expressions and then answered as such, so each number's expression is sure to
// select the users that it counts.

// step is some events of a log.
type step struct {
	wire.Log
	where string
}

func (q *session) step(request wire.Step) (step, error) {
	log, err := q.Log(request.Log)
	if err != nil {
		return step{}, err
	}
	all := q.Logs()
	found := step{Log: all[slices.IndexFunc(all, func(l wire.Log) bool { return l.Name == log.Name })]}
	if strings.TrimSpace(request.Where) != "" {
		if _, err := expr.Check(request.Where, log.Env); err != nil {
			return found, err
		}
		tree, _ := expr.Parse(request.Where)
		found.where = "(" + tree.String() + ")"
	}
	return found, nil
}

// did is the expression for the step's users from one moment to before another. Either may be "".
func (s step) did(from, to string) string {
	terms := []string{s.where}
	if from != "" {
		terms = append(terms, expr.QuoteName(s.Time)+" >= "+expr.QuoteString(from))
	}
	if to != "" {
		terms = append(terms, expr.QuoteName(s.Time)+" < "+expr.QuoteString(to))
	}
	return "did(" + strings.TrimSuffix(expr.QuoteName(s.Name)+" WHERE "+allOf(terms...), " WHERE ") + ")"
}

// allOf joins the terms that are not "".
func allOf(terms ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return term == "" }), " AND ")
}

// among is the users that a report is limited to.
type among struct {
	text string
	cond expr.Cond
}

func (q *session) checkPeriod(ctx context.Context, period wire.Period) (among, error) {
	var bounds []int64
	for _, text := range []string{period.From, period.To} {
		if moment, ok := column.ParseMoment(text); ok {
			bounds = append(bounds, moment.Timestamp(q.service.clock()))
		} else if text != "" {
			return among{}, fault.Invalid.Errorf("from and to take a day or a time, like 2027-01-02 or '2027-01-02 03:00:00'; not %.60q", text)
		}
	}
	if len(bounds) == 2 && bounds[1] <= bounds[0] {
		return among{}, fault.Invalid.Errorf("to is exclusive, so it must be after from")
	}
	text := q.audienceText(period.Audience)
	if text == "" {
		return among{"", expr.Const(true)}, nil
	}
	cond, err := q.held(ctx, text, expr.Const(true))
	if err != nil {
		return among{}, fmt.Errorf("audience: %w", err)
	}
	tree, _ := expr.Parse(text)
	return among{"(" + tree.String() + ")", cond}, nil
}

// held works an expression out, among some users.
func (q *session) held(ctx context.Context, text string, among expr.Cond) (expr.Cond, error) {
	cond, err := q.check(ctx, text)
	if err != nil {
		return nil, err
	}
	return q.Hold(ctx, expr.AllOf(among, cond))
}

// calendar is consecutive days, weeks or months. Its times are midnights in UTC that stand for dates.
type calendar struct {
	unit  string
	first time.Time
}

const mostPeriods = 400

func isUnit(text string) bool { return text == "day" || text == "week" || text == "month" }

func dateOf(text string, clock *column.Clock) time.Time {
	moment, _ := column.ParseMoment(text)
	return time.UnixMicro(clock.Date(moment.Timestamp(clock)) * column.Day).UTC()
}

// newCalendar returns the periods that have any of a request's time or, where that is open, of a log's, and how many.
func (q *session) newCalendar(unit, weekStart string, period wire.Period, log wire.Log) (c calendar, n int, err error) {
	from, clock := cmp.Or(period.From, log.FirstDay), q.service.clock()
	afterMonday, ok := expr.WeekStart(weekStart)
	if !ok {
		return c, 0, fault.Invalid.Errorf("week_start takes the name of a day, like sunday")
	} else if from == "" {
		return c, 0, nil
	}
	c = calendar{unit, dateOf(from, clock)}
	switch unit {
	case "week":
		c.first = c.first.AddDate(0, 0, -(int(c.first.Weekday()-time.Monday)-afterMonday+7)%7)
	case "month":
		c.first = c.first.AddDate(0, 0, 1-c.first.Day())
	}
	if period.From == "" && c.start(0) < log.ExpiredBefore { // part of it is unknown
		c.first = c.date(1)
	}
	last := log.Latest.UnixMicro()
	if moment, ok := column.ParseMoment(period.To); ok {
		last = moment.Timestamp(clock) - 1
	}
	if n = c.until(last, clock); n > mostPeriods {
		return c, 0, fault.Invalid.Errorf("that is more than %d %ss; narrow it with from and to, or take a longer period", mostPeriods, unit)
	}
	return c, n, nil
}

// until counts the periods that have begun by a time, up to one more than the most.
func (c calendar) until(timestamp int64, clock *column.Clock) (n int) {
	for n <= mostPeriods && c.begun(n, timestamp, clock) {
		n++
	}
	return n
}

func (c calendar) begun(i int, timestamp int64, clock *column.Clock) bool {
	return c.date(i).UnixMicro()/column.Day <= clock.Date(timestamp)
}

func (c calendar) date(i int) time.Time {
	switch c.unit {
	case "week":
		return c.first.AddDate(0, 0, 7*i)
	case "month":
		return c.first.AddDate(0, i, 0)
	}
	return c.first.AddDate(0, 0, i)
}

// start is the first day of a period.
func (c calendar) start(i int) string { return c.date(i).Format(time.DateOnly) }

// within is the bounds of period i of n, where the first and last keep to a request's own.
func (c calendar) within(i, n int, period wire.Period) (from, to string) {
	if from, to = c.start(i), c.start(i+1); i == 0 {
		from = cmp.Or(period.From, from)
	}
	if i == n-1 {
		to = cmp.Or(period.To, to)
	}
	return from, to
}
