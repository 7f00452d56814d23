package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"syscall"

	"profiled/catalog"
	"profiled/expr"
	"profiled/internal/fault"
	"profiled/internal/parallel"
	"profiled/wire"
)

var statuses = map[fault.Kind]int{
	fault.Internal: http.StatusInternalServerError, fault.Invalid: http.StatusBadRequest, fault.NotFound: http.StatusNotFound,
	fault.Conflict: http.StatusConflict, fault.Forbidden: http.StatusForbidden, fault.Unsupported: http.StatusNotImplemented,
	fault.TooLarge: http.StatusRequestEntityTooLarge, fault.Busy: http.StatusTooManyRequests, fault.Full: http.StatusInsufficientStorage,
	fault.Unavailable: http.StatusServiceUnavailable,
}

// ProblemOf describes an error to a caller.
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
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || catalog.IsFull(err) {
		p.Status = http.StatusInsufficientStorage
	}
	if p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable {
		p.RetryAfter = 1
	}
	p.Title = http.StatusText(p.Status)
	return p
}

// quoted finds where an error may name a user or a value.
var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"|\B'(''|[^'])*'`)

// LogFailure logs an error, with some attributes, if it is the server's. A caller's mistakes stay out of the log: they
// quote what was sent.
func LogFailure(err error, attributes ...any) {
	if err == nil || !slices.Contains([]int{http.StatusInternalServerError, http.StatusInsufficientStorage}, ProblemOf(err).Status) {
		return
	}
	attributes = append(attributes, "error", quoted.ReplaceAllString(err.Error(), "?"))
	if bug, ok := errors.AsType[*parallel.Panic](err); ok {
		attributes = append(attributes, "stack", string(bug.Stack))
	}
	slog.Error("failure", attributes...)
}
