package views

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"profiled/column"
	"profiled/expr"
	"profiled/wire"
)

// MostRows limits a page.
const MostRows = 1_000_000

// Query is a checked query.
type Query struct {
	view *View
	// NeedsEvents says why the cells cannot answer it, or is "".
	NeedsEvents string
	// Sides has how it reads each of the view's feeds.
	Sides   []*Side
	Columns []string
	// Named are the columns of logs that its groups, filter and picked values come from, by log.
	Named map[string][]column.Field

	KeyTypes []column.Type
	// Results, Having and Order are over fields whose Derived is a GroupKey, a *Metric or a *SetExpr. Early are the fields
	// that choosing the page needs, and Late those of the metrics.
	Results       []expr.Scalar
	Having        expr.Cond
	Order         []SortKey
	Early, Late   []*expr.Field
	Limit, Offset int
	mostGroups    int
}

// Side is a query in the terms of one log's events, or of the cells that it feeds.
type Side struct {
	*Feed
	Where expr.Cond
	// Time is the field that parts can be pruned by.
	Time *expr.Field
	Keys []expr.Scalar
}

// SortKey is one key of an order. Missing values come last.
type SortKey struct {
	expr.Scalar
	Descending bool
}

var errNotInCells = errors.New("not in the cells")

// Check prepares a query. With byUser, it will be limited to some users' events.
func (v *View) Check(request wire.Query, now time.Time, byUser bool) (*Query, error) {
	q := &Query{view: v, Named: map[string][]column.Field{}, Limit: *cmp.Or(request.Limit, new(MostRows)), Offset: request.Offset}
	weekStart, ok := expr.WeekStart(request.WeekStart)
	switch err := checkSize(request, nil); {
	case err != nil:
		return nil, err
	case !ok:
		return nil, errors.New("week_start takes the name of a day, like sunday")
	case q.Limit < 0 || q.Limit > MostRows || q.Offset < 0:
		return nil, fmt.Errorf("limit is from 0 to %d, and offset from 0 up", MostRows)
	case len(request.Metrics) == 0 && len(request.GroupBy) == 0 && len(v.Metrics) == 0:
		return nil, errors.New("name some metrics, like count(), or group_by")
	case len(request.Metrics) == 0 && len(request.GroupBy) == 0:
		for _, name := range (&outputs{view: v}).names() {
			request.Metrics = append(request.Metrics, expr.QuoteName(name))
		}
	}
	o := &outputs{view: v, env: expr.Env{Now: now, Zone: v.Feeds[0].Log.Env.Zone}, keys: map[string]*expr.Field{}}
	for _, feed := range v.Feeds {
		log := *feed.Log
		log.Env = q.eventsEnv(feed, now, weekStart)
		o.logs = append(o.logs, &log)
	}
	cells := q.cellsEnv(o.env, weekStart)
	if v.Grain == 0 {
		q.NeedsEvents = "it asks a log"
	} else if _, err := q.addSide(v.Feeds[0], request, cells); err != nil && q.NeedsEvents == "" {
		return nil, err
	}
	if q.NeedsEvents != "" {
		if err := q.readEvents(request, o.logs); err != nil {
			return nil, err
		}
	}
	if err := q.checkOutputs(request, o); err != nil {
		return nil, err
	}
	if q.NeedsEvents == "" {
		if q.NeedsEvents = q.whyNotCells(o, byUser); q.NeedsEvents != "" {
			return q, q.readEvents(request, o.logs)
		}
		for _, feed := range v.Feeds[1:] {
			q.Sides = append(q.Sides, &Side{feed, q.Sides[0].Where, CellTime, q.Sides[0].Keys})
		}
	}
	return q, nil
}

// checkSize limits the texts of a query, and of any columns that it lists.
func checkSize(request wire.Query, columns []string) error {
	texts, size := slices.Concat(request.GroupBy, request.Metrics, request.OrderBy, columns), len(request.Where)+len(request.Having)
	for _, text := range texts {
		size += len(text)
	}
	if len(texts) > mostColumns || size > expr.MaxBytes {
		return fmt.Errorf("a query has at most %d columns and sort keys, in %d MiB of text", mostColumns, expr.MaxBytes>>20)
	}
	return nil
}

func (q *Query) whyNotCells(o *outputs, byUser bool) string {
	if len(o.adHoc) > 0 {
		return "the view does not keep " + o.adHoc[0].Name
	}
	for _, field := range slices.Concat(q.Early, q.Late) {
		if _, ok := field.Derived.(*Metric); ok && byUser {
			return "cells do not keep " + field.Of.Name + " by user, as an audience needs"
		}
	}
	return ""
}

func (q *Query) readEvents(request wire.Query, logs []*expr.Log) error {
	q.Sides = nil
	for i, feed := range q.view.Feeds {
		side, err := q.addSide(feed, request, logs[i].Env)
		if err != nil && len(logs) > 1 {
			return fmt.Errorf("in log %s: %w", feed.Log.Name, err)
		} else if err != nil {
			return err
		}
		side.Where, side.Time = expr.AllOf(feed.Filter, side.Where), feed.Log.Time
	}
	return nil
}

func (q *Query) addSide(feed *Feed, request wire.Query, env expr.Env) (*Side, error) {
	side := &Side{Feed: feed, Where: expr.Const(true), Time: CellTime}
	if len(q.Sides) == 0 {
		q.KeyTypes = nil
	}
	for i, text := range request.GroupBy {
		key, _, err := scalarOf(text, env)
		if err == nil && key.Type().List {
			err = errors.New("a list cannot be a group")
		} else if err == nil && i == len(q.KeyTypes) {
			q.KeyTypes = append(q.KeyTypes, key.Type())
		}
		if err == nil {
			err = widen(&q.KeyTypes[i], key.Type())
		}
		if err != nil {
			return nil, fmt.Errorf("group_by %s: %w", text, err)
		}
		side.Keys = append(side.Keys, key)
	}
	if strings.TrimSpace(request.Where) != "" {
		checked, err := expr.Check(request.Where, env)
		if err != nil {
			return nil, fmt.Errorf("where: %w", err)
		}
		side.Where = checked.Cond
	}
	q.Sides = append(q.Sides, side)
	return side, nil
}

func (v *View) dimension(n *expr.Node) int {
	return slices.IndexFunc(v.Dimensions, func(d Dimension) bool { return n.Op == expr.OpName && strings.EqualFold(d.Name, n.Text) })
}

func grainOf(n *expr.Node) expr.Unit {
	if unit, _ := expr.ParseUnit(n.Text); n.Op == expr.OpName && unit > expr.Second && strings.EqualFold(n.Text, unit.String()) {
		return unit
	}
	return 0
}

// cellsEnv has the dimensions and the time grains. Any other name sends the query to the events.
func (q *Query) cellsEnv(env expr.Env, weekStart int) expr.Env {
	v := q.view
	env.Resolve = func(_ string, n *expr.Node) (expr.Scalar, error) {
		switch i, grain := v.dimension(n), grainOf(n); {
		case i >= 0:
			q.noteDimension(i)
			return v.Dimensions[i].Field, nil
		case grain == v.Grain && grain < expr.Day:
			return CellTime, nil
		case grain >= v.Grain:
			return expr.Grain(CellTime, grain, weekStart), nil
		case n.Op == expr.OpName || n.Op == expr.OpColumn:
			q.NeedsEvents = fmt.Sprintf("the cells do not have %s", n)
			return nil, errNotInCells
		}
		return nil, nil
	}
	return env
}

func (q *Query) noteDimension(i int) {
	for _, feed := range q.view.Feeds {
		q.Named[feed.Log.Name] = append(q.Named[feed.Log.Name], expr.FieldsOf(feed.Dimensions[i])...)
	}
}

// eventsEnv has the same names, and all of a log's own.
func (q *Query) eventsEnv(feed *Feed, now time.Time, weekStart int) expr.Env {
	env, log := feed.Log.Env, feed.Log
	env.Now, env.Resolve = now, func(text string, n *expr.Node) (s expr.Scalar, err error) {
		own, isColumn := log.Env.Schema[column.Fold(n.Text)]
		switch i, grain := q.view.dimension(n), grainOf(n); {
		case i >= 0:
			s = feed.Dimensions[i]
		case grain != 0 && (!isColumn || q.view.Grain != 0):
			s = expr.Grain(log.Time, grain, weekStart)
		default:
			s, err = log.Env.Resolve(text, n)
		}
		if s != nil {
			q.Named[log.Name] = append(q.Named[log.Name], expr.FieldsOf(s)...)
		} else if isColumn && n.Op == expr.OpName {
			q.Named[log.Name] = append(q.Named[log.Name], own)
		}
		return s, err
	}
	return env
}

func (q *Query) checkOutputs(request wire.Query, o *outputs) error {
	for i, text := range request.GroupBy {
		tree, _ := expr.Parse(text) // it has been checked
		key := &expr.Field{Of: column.Field{Name: fmt.Sprint("\x00key ", i), Type: q.KeyTypes[i]}, Derived: GroupKey(i)}
		o.keys[column.Fold(tree.String())], q.Results = key, append(q.Results, key)
	}
	q.Columns, q.Having = slices.Concat(request.GroupBy, request.Metrics), expr.Const(true)
	if strings.TrimSpace(request.Having) != "" {
		checked, err := expr.Check(request.Having, o.environment())
		if err != nil {
			return fmt.Errorf("having: %w", err)
		}
		q.Having = checked.Cond
	}
	for _, text := range request.OrderBy {
		text, descending := expr.SplitDirection(text)
		key, err := o.check(text)
		if err != nil {
			return fmt.Errorf("order_by %s: %w", text, err)
		}
		q.Order = append(q.Order, SortKey{key, descending})
	}
	q.Early, o.used = o.used, nil
	for _, text := range request.Metrics {
		result, err := o.check(text)
		if err != nil {
			return fmt.Errorf("metric %s: %w", text, err)
		}
		q.Results = append(q.Results, result)
	}
	q.Late = o.used
	for _, field := range slices.Concat(q.Early, q.Late) {
		if m, ok := field.Derived.(*Metric); ok && m.Fn != "count" && m.Fn != "users" && m.Fn != "uniq" && (m.T.Kind == column.String || m.T.Kind == column.Int) {
			for log := range m.Slots {
				q.Named[log] = append(q.Named[log], m.Fields...)
			}
		}
	}
	return nil
}
