package service

import (
	"context"

	"profiled/expr"
	"profiled/internal/admit"
)

// A count is heavy if it reads events, or beyond so many steps of arithmetic or bytes of memory. A list of 10,000 values
// is not.
const (
	quickSteps     = 16
	quickFootprint = 32 << 20
	// quickCounts is how many expressions a quick request may have.
	quickCounts = 20
	// A reply takes about bytesPerText for each byte of its text, and bytesPerCell for each value of a table.
	bytesPerText = 4
	bytesPerCell = 120
)

// checkWithinLimits is expr.Check for a text that the caller has sent. The request answers for the memory of the text
// and of the audiences in it, and waits among the heavy ones if it turns out to be one.
func (q *session) checkWithinLimits(ctx context.Context, text string) (*expr.Checked, error) {
	env, footprint, refusal := q.env, 0, error(nil)
	charge := func(text string) error {
		if bytes := expr.Footprint(text); refusal == nil && len(text) <= expr.MaxBytes {
			footprint, refusal = footprint+bytes, admit.Charge(ctx, bytes)
		}
		return refusal
	}
	env.Audience = func(name string) (expr.Audience, error) {
		if err := charge(q.authored.Audiences[name].Expr); err != nil {
			return expr.Audience{}, err
		}
		return q.env.Audience(name)
	}
	if err := charge(text); err != nil {
		return nil, err
	}
	checked, err := expr.Check(text, env)
	if refusal != nil {
		return nil, refusal // the checker would call it a mistake in the text
	} else if err != nil {
		return nil, err
	}
	if len(checked.Events)+len(checked.Views) > 0 || checked.Steps > quickSteps || footprint > quickFootprint {
		if err := admit.Demote(ctx); err != nil {
			return nil, err
		}
	}
	return checked, nil
}
