package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"profiled/catalog"
	"profiled/column"
	"profiled/expr"
	"profiled/wire"
)

const erasedText = "[erased]"

// scrub takes erased users' IDs and values out of the catalog. It needs the authoring lock.
func (s *Service) scrub(ctx context.Context, texts []string) error {
	q, err := s.begin(ctx, wire.At{})
	if err != nil {
		return err
	}
	defer q.Release()
	traces := tracesOf(texts)
	var changed []catalog.Audience
	for _, a := range q.authored.Audiences {
		before := a
		// A live audience keeps its meaning, since its literals may yet match others; the rest is only a record.
		if a.Description = traces.without(a.Description); a.Kind != wire.Live {
			a.Expr = traces.without(a.Expr)
		} else {
			a.Expr = q.withoutLiterals(a.Expr, traces)
		}
		if a != before {
			changed = append(changed, a)
		}
	}
	if err := s.catalog.PutAudiences(ctx, changed...); err != nil {
		return err
	}
	for tag, note := range q.authored.Notes {
		if clean := traces.without(note.Description); clean != note.Description {
			note.Description = clean
			if err := s.catalog.PutNote(ctx, tag, note); err != nil {
				return err
			}
		}
	}
	return s.catalog.Scrub(ctx, traces.without)
}

// withoutLiterals takes an expression's tests for equality to near-unique values off the erased users' values, and puts
// in one that nobody has. Any other value, such as a town where only one of them lived, must go on matching.
func (q *session) withoutLiterals(text string, traces traces) string {
	checked, err := expr.Check(text, q.env)
	if err != nil {
		return text
	}
	slices.SortFunc(checked.Mentions, func(a, b expr.Mention) int { return b.Node.From - a.Node.From })
	done := len(text)
	for _, m := range checked.Mentions {
		nobody := map[column.Kind]string{column.String: expr.QuoteString(erasedText), column.Int: "0.5"}[m.Field.Type.Kind]
		if nobody == "" || m.Node.To > done || !traces.texts[m.Node.Text] {
			continue
		}
		if revealing, _ := q.revealing(m.Field); revealing {
			text, done = text[:m.Node.From]+nobody+text[m.Node.To:], m.Node.From
		}
	}
	return text
}

// traces are the texts to remove, as they are and as they are written in quotes.
type traces struct {
	texts map[string]bool
	// lengths are theirs, the longest first.
	lengths []int
}

func tracesOf(texts []string) traces {
	t, lengths := traces{texts: map[string]bool{}}, map[int]bool{}
	for _, plain := range texts {
		for _, text := range []string{plain, strings.ReplaceAll(plain, "'", "''"), strings.ReplaceAll(plain, `"`, `""`)} {
			if text != "" && text != erasedText {
				t.texts[text], lengths[len(text)] = true, true
			}
		}
	}
	t.lengths = slices.Sorted(maps.Keys(lengths))
	slices.Reverse(t.lengths)
	return t
}

// shortTrace is the length under which a trace must be in quotes, or an ID like 7 would take every count of 7 with it.
const shortTrace = 5

// without replaces each trace that stands as a word of its own.
func (t traces) without(text string) string {
	byteAt := func(i int) byte {
		if i < 0 || i >= len(text) {
			return ' '
		}
		return text[i]
	}
	inWord := func(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }
	var out strings.Builder
	copied := 0
	for at := range len(text) {
		before := byteAt(at - 1)
		for i := 0; at >= copied && !inWord(before) && i < len(t.lengths); i++ {
			end := at + t.lengths[i]
			quoted := before == byteAt(end) && (before == '\'' || before == '"')
			if end <= len(text) && (quoted || end-at >= shortTrace && !inWord(byteAt(end))) && t.texts[text[at:end]] {
				out.WriteString(text[copied:at] + erasedText)
				copied = end
			}
		}
	}
	return out.String() + text[copied:]
}
