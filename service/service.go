// Package service answers the API's requests on any engine. It checks expressions, turns counts into shares and
// buckets, guards loads and runs them as jobs.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"profiled/column"
	"profiled/engine"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/wire"
)

// Service is safe for concurrent use.
type Service struct {
	// Now is the clock that expressions see.
	Now func() time.Time

	engine engine.Engine
	jobs   jobs
}

// New returns a service, which takes over the engine.
func New(e engine.Engine) *Service { return &Service{Now: time.Now, engine: e} }

// Close cancels the running jobs and closes the engine. No request may be in progress.
func (s *Service) Close() error {
	s.jobs.stop()
	return s.engine.Close()
}

func (s *Service) clock() *column.Clock { return column.NewClock(s.engine.Zone()) }

// Caller is who makes a request.
type Caller struct {
	// Local callers came through the store's socket, and so are the user that the server runs as.
	Local bool
}

type callerKey struct{}

// WithCaller marks a request's context.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

var statuses = map[fault.Kind]int{
	fault.Internal: http.StatusInternalServerError, fault.Invalid: http.StatusBadRequest, fault.NotFound: http.StatusNotFound,
	fault.Conflict: http.StatusConflict, fault.Forbidden: http.StatusForbidden,
}

// ProblemOf describes an error to a caller, and logs it if it is not theirs.
func ProblemOf(err error) *wire.Problem {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem
	}
	p := &wire.Problem{Status: statuses[fault.KindOf(err)], Detail: err.Error()}
	if mistake, ok := errors.AsType[*expr.Error](err); ok {
		p.Status, p.Position, p.Length = http.StatusBadRequest, mistake.Position, mistake.Length
	}
	if _, overflow := errors.AsType[*expr.OverflowError](err); overflow || errors.Is(err, context.Canceled) {
		p.Status = http.StatusBadRequest
	}
	if bug, ok := errors.AsType[*parallel.Panic](err); ok && p.Status == http.StatusInternalServerError {
		slog.Error("panic", "error", err, "stack", string(bug.Stack))
	} else if p.Status == http.StatusInternalServerError {
		slog.Error("request failed", "error", err)
	}
	p.Title = http.StatusText(p.Status)
	return p
}
