package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/admit"
	"profiled/internal/fault"
	"profiled/wire"
)

// permitEvents is permit for the columns of a log.
func (q *session) permitEvents(ctx context.Context, log string, fields []column.Field) error {
	denied := Require(ctx, wire.Exporter)
	if denied == nil {
		return nil
	}
	for _, field := range fields {
		var spread engine.Spread
		if field.Type.Kind == column.String || field.Type.Kind == column.Int {
			var err error
			if spread, err = q.LogSpread(log, field.Name); err != nil {
				return err
			}
		}
		if tag, stamped := strings.CutPrefix(field.Name, "user."); stamped && q.Schema()[tag].Name != "" {
			if err := q.permitListing(ctx, q.Schema()[tag]); err != nil {
				return err
			}
		}
		isID := slices.ContainsFunc(q.Logs(), func(l wire.Log) bool { return l.Name == log && l.ID == field.Name })
		revealing := contact.MatchString(spread.Median.Label) || spread.Distinct > fewValues && 2*spread.Distinct >= spread.Users
		if field.Type.Kind == column.Int { // most long numbers in a log are those of items, so it takes one as long as a phone's
			beyond64Bits := spread.Median.Label != ""
			revealing = spread.Distinct > fewValues && (beyond64Bits || contact.MatchString(strconv.FormatInt(spread.Median.Key, 10)))
		}
		if isID || revealing {
			return fault.Forbidden.Errorf("%s of %s could name users, so %w", expr.QuoteName(field.Name), log, denied)
		}
	}
	return nil
}

// drawsOn notes in the answer how fresh some logs are.
func (q *session) drawsOn(logs ...string) {
	for _, log := range q.Logs() {
		if slices.Contains(logs, log.Name) && !log.Latest.IsZero() {
			if q.answer.Latest == nil {
				q.answer.Latest = map[string]time.Time{}
			}
			q.answer.Latest[log.Name] = log.Latest
		}
	}
}

// audienceText is an audience's name or an expression, as an expression.
func (q *session) audienceText(text string) string {
	if _, saved := q.authored.Audiences[text]; saved {
		return audienceExpr(text)
	}
	return strings.TrimSpace(text)
}

// refuseIfNeeded keeps a log or a view that a saved audience reads.
func (s *Service) refuseIfNeeded(ctx context.Context, kind, name string) error {
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return err
	}
	defer q.Release()
	for _, audience := range slices.Sorted(maps.Keys(q.authored.Audiences)) {
		checked, err := expr.Check(audienceExpr(audience), q.env)
		if err == nil && (kind == "log" && slices.ContainsFunc(checked.Events, func(e *expr.Events) bool { return strings.EqualFold(e.Log, name) }) ||
			kind == "view" && slices.Contains(checked.Views, column.Fold(name))) {
			return fault.Conflict.Errorf("audience %s reads the %s %s; change or delete the audience first", expr.QuoteString(audience), kind, name)
		}
	}
	return nil
}

// QueryView answers wire.QueryView.
func (s *Service) QueryView(ctx context.Context, request wire.ViewQuery) (*wire.Rows, error) {
	return s.ask(ctx, engine.Question{View: request.Name, Query: request.Query}, func(q *session, question engine.Question) (*engine.Page, error) {
		return q.Aggregate(ctx, question)
	})
}

// QueryLog answers wire.QueryLog. Listing events is an export: it leaves out the do-not-contact audience, and is audited.
func (s *Service) QueryLog(ctx context.Context, request wire.LogQuery) (*wire.Rows, error) {
	return s.ask(ctx, engine.Question{Log: request.Log, Query: request.Query}, func(q *session, question engine.Question) (*engine.Page, error) {
		if len(request.GroupBy)+len(request.Metrics) > 0 && len(request.Columns) > 0 {
			return nil, fault.Invalid.Errorf("columns lists events, so it cannot go with group_by or metrics")
		} else if len(request.GroupBy)+len(request.Metrics) > 0 {
			return q.Aggregate(ctx, question)
		}
		err := Require(ctx, wire.Exporter)
		if err != nil {
			return nil, err
		}
		if question.Except, err = q.doNotContact(); err != nil {
			return nil, err
		}
		page, err := q.ListEvents(ctx, question, request.Columns)
		if err != nil {
			return nil, err
		}
		return page, s.record(ctx, "export", "%d events of log %s", page.Rows, request.Log)
	})
}

func (s *Service) ask(ctx context.Context, question engine.Question, answer func(*session, engine.Question) (*engine.Page, error)) (*wire.Rows, error) {
	if question.Format != "" && question.Format != "csv" && question.Format != "json" {
		return nil, fault.Invalid.Errorf("format takes csv or json")
	}
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return nil, err
	}
	defer q.Release()
	question.Now, question.Permit, question.MostGroups = q.env.Now, q.env.Permit, s.config.MostGroups
	for _, text := range slices.Concat(question.GroupBy, question.Metrics, question.OrderBy, []string{question.Where, question.Having}) {
		if err := admit.Charge(ctx, expr.Footprint(text)); err != nil {
			return nil, err
		}
	}
	if text := q.audienceText(question.Audience); text != "" {
		if question.Among, err = q.check(ctx, text); err != nil {
			return nil, err
		}
	}
	page, err := answer(q, question)
	if err != nil {
		return nil, err
	}
	if err := admit.Charge(ctx, page.Rows*len(page.Columns)*bytesPerCell); err != nil {
		return nil, err
	}
	return q.rowsOf(page), nil
}

func (q *session) rowsOf(page *engine.Page) *wire.Rows {
	q.drawsOn(page.Logs...)
	reply := &wire.Rows{Columns: page.Names, Rows: make([][]wire.Value, page.Rows), TotalRows: page.Total, From: "cells", Answer: q.answer}
	if page.FromEvents {
		reply.From = "events"
	}
	values, clock, width := make([]wire.Value, page.Rows*len(page.Columns)), q.service.clock(), len(page.Columns)
	for row := range reply.Rows {
		reply.Rows[row] = values[row*width : (row+1)*width]
	}
	for c, cells := range page.Columns {
		v := &column.Vector{Type: cells.Type}
		for row, i := 0, 0; row < page.Rows; row++ {
			for ; i < len(cells.Keys) && int(cells.Row(i)) == row; i++ {
				v.Add(cells.Value(i))
			}
			v.Ends = append(v.Ends, uint32(v.Len()))
		}
		var text []byte
		for row := range page.Rows {
			start := len(text)
			text = v.AppendJSON(text, row, clock)
			reply.Rows[row][c] = text[start:len(text):len(text)]
		}
	}
	return reply
}

// UserEvents answers wire.UserEvents.
func (s *Service) UserEvents(ctx context.Context, request wire.UserEventsRequest) (*wire.UserEventsReply, error) {
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return nil, err
	}
	defer q.Release()
	reply := &wire.UserEventsReply{Logs: map[string]wire.Rows{}}
	for _, log := range q.Logs() {
		if log.ID == "" || request.ID == "" {
			continue
		}
		query := wire.Query{OrderBy: []string{expr.QuoteName(log.Time) + " DESC"}, Limit: new(cmp.Or(request.Limit, 100))}
		page, err := q.ListEvents(ctx, engine.Question{Log: log.Name, Query: query, Now: q.env.Now, User: request.ID}, nil)
		if err != nil {
			return nil, err
		} else if page.Total > 0 {
			reply.Logs[log.Name] = *q.rowsOf(page)
		}
	}
	return reply, nil
}
