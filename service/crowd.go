package service

import (
	"context"
	"fmt"
	"strings"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

// crowd is a checked expression on a pinned snapshot.
type crowd struct {
	engine.Snapshot
	cond   expr.Cond
	answer wire.Answer
}

// open pins a snapshot, which the caller releases, and checks an expression against it.
func (s *Service) open(ctx context.Context, request wire.Crowd) (_ *crowd, err error) {
	snapshot, err := s.engine.Snapshot(request.Generation)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			snapshot.Release()
		}
	}()
	checked, err := expr.Check(request.Expr, expr.Env{Schema: snapshot.Schema(), Now: s.Now(), Zone: s.engine.Zone()})
	if err != nil {
		return nil, err
	}
	warnings, err := warnOfAbsent(ctx, snapshot, checked.Mentions)
	warnings = append(warnings, s.warnOfAge(snapshot, checked.Fields)...)
	return &crowd{snapshot, checked.Cond, wire.Answer{Generation: snapshot.Generation(), Warnings: warnings}}, err
}

const mostWarnings = 10

func warnOfAbsent(ctx context.Context, snapshot engine.Snapshot, mentions []expr.Mention) ([]string, error) {
	absent, err := snapshot.Absent(ctx, mentions)
	warnings := []string{}
	for i, m := range absent {
		if i == mostWarnings {
			return append(warnings, fmt.Sprintf("and no user has %d more of the values", len(absent)-i)), err
		}
		warning := fmt.Sprintf("no user has %s = %.100s", expr.QuoteName(m.Field.Name), m.Node)
		if text := m.Range.Low.Value.Label; m.Field.Type.Kind == column.String {
			warning += nearLabel(ctx, snapshot, m.Field, strings.TrimSpace(text))
		}
		warnings = append(warnings, warning)
	}
	return warnings, err
}

// nearLabel suggests a label that differs from text only in its case.
func nearLabel(ctx context.Context, snapshot engine.Snapshot, field column.Field, text string) string {
	lower, upper := []rune(strings.ToLower(text)), []rune(strings.ToUpper(text))
	first := min(len(upper), 1)
	for _, label := range []string{text, string(upper), string(lower), string(upper[:first]) + string(lower[first:])} {
		mention := expr.Mention{Field: field, Range: expr.Point(field.Type, column.Value{Label: label})}
		if absent, err := snapshot.Absent(ctx, []expr.Mention{mention}); err == nil && len(absent) == 0 {
			return "; did you mean " + expr.QuoteString(label) + "?"
		}
	}
	return ""
}

// fields resolves tag names, each once. The name * stands for all.
func fields(snapshot engine.Snapshot, names []string) (found []column.Field, err error) {
	seen := map[string]bool{}
	add := func(field column.Field) {
		if !seen[field.Name] {
			found, seen[field.Name] = append(found, field), true
		}
	}
	for _, name := range names {
		if name == "*" {
			for _, tag := range snapshot.Tags() {
				add(tag.Field)
			}
			continue
		}
		field, err := snapshot.Schema().Find(strings.Trim(name, " `"))
		if err != nil {
			return nil, fault.Invalid.Errorf("%w", err)
		}
		add(field)
	}
	return found, nil
}

// Count answers wire.Count.
func (s *Service) Count(ctx context.Context, request wire.CountRequest) (*wire.CountReply, error) {
	c, err := s.open(ctx, request.Crowd)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	count, err := c.Count(ctx, c.cond)
	return &wire.CountReply{Count: count, Total: c.Population(), Answer: c.answer}, err
}
