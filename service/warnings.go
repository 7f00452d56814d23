package service

import (
	"context"
	"fmt"
	"strings"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
)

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
