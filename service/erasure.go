package service

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"profiled/catalog"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/loader"
	"profiled/wire"
)

// EraseUser answers wire.EraseUser.
func (s *Service) EraseUser(ctx context.Context, request wire.OneUser) (*wire.EraseReply, error) {
	return s.Erase(ctx, wire.EraseRequest{IDs: []wire.ID{wire.ID(request.ID)}})
}

// Erase answers wire.Erase. The audit trail says how many, since it must not say whom.
func (s *Service) Erase(ctx context.Context, request wire.EraseRequest) (*wire.EraseReply, error) {
	ids, err := textsOf(request.IDs, mostIDs)
	if err != nil {
		return nil, err
	}
	known, err := s.engine.Erase(ids)
	if err != nil {
		return nil, err
	}
	return &wire.EraseReply{Erased: known}, s.record(ctx, "erase", "%d IDs, of which the store had %d", len(ids), known)
}

// Readmit answers wire.Readmit. The user comes back without any of their old data, which may take a purge.
func (s *Service) Readmit(ctx context.Context, request wire.OneUser) (*wire.Nothing, error) {
	was, unpurged, err := s.engine.Readmit(ctx, request.ID)
	if err == nil && unpurged {
		if _, err = s.purge(ctx); err == nil {
			_, _, err = s.engine.Readmit(ctx, request.ID)
		}
	}
	if err != nil {
		return nil, err
	} else if !was {
		return nil, fault.NotFound.Errorf("the user %q has not been erased", request.ID)
	}
	return &wire.Nothing{}, s.record(ctx, "readmit", "1 ID")
}

// Purge answers wire.Purge.
func (s *Service) Purge(ctx context.Context, _ wire.Nothing) (*wire.Job, error) {
	j, err := s.startJob(ctx, "purge", "the store", func(ctx context.Context, _ *loader.Progress, job *wire.Job) (err error) {
		job.Purge, err = s.purge(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return j.now(), nil
}

// purge cleans the catalog before the engine forgets what to clean it of, and again after, for what came meanwhile.
func (s *Service) purge(ctx context.Context) (*wire.PurgeReport, error) {
	s.authoring.Lock()
	defer s.authoring.Unlock()
	if err := s.dropUnusedSets(ctx); err != nil {
		return nil, err
	}
	purged, err := s.engine.Purge(ctx, func(traces []string) error { return s.scrub(ctx, traces) })
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	report := &wire.PurgeReport{Erased: purged.Users, Reclaimed: purged.Reclaimed}
	return report, errors.Join(s.scrub(ctx, purged.Traces), s.record(ctx, "purge", "%d erased users, and %d unused", report.Erased, report.Reclaimed))
}

const erasedText = "[erased]"

func (s *Service) scrub(ctx context.Context, traces []string) error {
	authored, err := s.catalog.Authored(ctx)
	if err != nil {
		return err
	}
	var changed []catalog.Audience
	for _, a := range authored.Audiences {
		before := a
		// A live audience keeps its meaning, since its literals may yet match others; the rest is only a record.
		if a.Description = without(a.Description, traces); a.Kind != wire.Live {
			a.Expr = without(a.Expr, traces)
		} else {
			a.Expr = s.withoutLiterals(a.Expr, traces)
		}
		if a != before {
			changed = append(changed, a)
		}
	}
	if err := s.catalog.PutAudiences(ctx, changed...); err != nil {
		return err
	}
	return s.catalog.Scrub(ctx, func(text string) string { return without(text, traces) })
}

// withoutLiterals takes an expression's tests for equality to near-unique text off the erased users' values. Any other
// value, such as a town where only one of them lived, must go on matching.
func (s *Service) withoutLiterals(text string, traces []string) string {
	q, err := s.begin(s.background.ctx, wire.At{})
	if err != nil {
		return text
	}
	defer q.Release()
	checked, err := expr.Check(text, q.env)
	for i := 0; err == nil && i < len(checked.Mentions); i++ {
		m := checked.Mentions[i]
		if revealing, _ := q.revealing(m.Field); revealing && m.Node.Op == expr.OpString && m.Range.Low.Value.Label != "" &&
			without(expr.QuoteString(m.Node.Text), traces) == expr.QuoteString(erasedText) {
			return s.withoutLiterals(text[:m.Node.From]+expr.QuoteString(erasedText)+text[m.Node.To:], traces)
		}
	}
	return text
}

// without replaces each trace that stands as a word of its own. A short one must be in quotes, or an ID like 7 would take
// every count of 7 with it.
func without(text string, traces []string) string {
	inWord := func(r rune, _ int) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	for _, plain := range traces {
		for _, trace := range []string{plain, strings.ReplaceAll(plain, "'", "''")} {
			for from := 0; trace != "" && trace != erasedText; {
				at := strings.Index(text[from:], trace)
				if at < 0 {
					break
				}
				before, after := text[:from+at], text[from+at+len(trace):]
				quoted := strings.HasSuffix(before, "'") && strings.HasPrefix(after, "'") || strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`)
				if from += at + len(trace); quoted || len(trace) >= 5 && !inWord(utf8.DecodeLastRuneInString(before)) && !inWord(utf8.DecodeRuneInString(after)) {
					text, from = before+erasedText+after, len(before)+len(erasedText)
				}
			}
		}
	}
	return text
}
