package service

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"profiled/catalog"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/wire"
)

// Split answers wire.Split. Each arm is a live audience, so a user keeps their arm whatever is loaded.
func (s *Service) Split(ctx context.Context, request wire.SplitRequest) (*wire.AudiencesReply, error) {
	n, total := len(request.Weights), 0.0
	for _, weight := range request.Weights {
		total += weight
	}
	if n < 2 || n > 26 || slices.Min(request.Weights) <= 0 || math.IsInf(total, 0) || request.Names != nil && len(slices.Compact(slices.Sorted(slices.Values(request.Names)))) != n {
		return nil, fault.Invalid.Errorf("a split needs from 2 to 26 weights above 0 and, if it has names, a different one for each")
	}
	arms, names, sum, from := make([]catalog.Audience, n), make([]string, n), 0.0, "0"
	for i, weight := range request.Weights {
		if names[i] = fmt.Sprintf("%s %c", request.Audience, 'A'+i); request.Names != nil {
			names[i] = request.Names[i]
		}
		if err := checkName(names[i]); err != nil {
			return nil, err
		}
		sum += weight
		to := strconv.FormatFloat(math.Round(sum/total*expr.ArmSlots)/(expr.ArmSlots/100), 'f', -1, 64)
		text := fmt.Sprintf("%s AND split(%s, %s, %s)", audienceExpr(request.Audience), expr.QuoteString(cmp.Or(request.Seed, request.Audience)), from, to)
		arms[i], from = catalog.Audience{Name: names[i], Kind: wire.Live, Expr: text}, to
	}
	if _, err := s.someAudiences(ctx, []string{request.Audience}); err != nil {
		return nil, err
	}
	if err := s.save(ctx, nil, arms...); err != nil {
		return nil, err
	}
	return s.someAudiences(ctx, names)
}
