// Package service answers the API's requests on any engine. It checks expressions, turns counts into shares and
// buckets, guards loads and runs them as jobs.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"profiled/catalog"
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

	engine     engine.Engine
	catalog    *catalog.Catalog
	config     Config
	background background
	uploads    uploads
	tickets    tickets
	recent     recentUpdates
	// authoring is held to change audiences, tokens and notes, which is a check and then a write.
	authoring sync.Mutex
}

// Config is what the server's owner has chosen.
type Config struct {
	// SpoolDir takes temporary files.
	SpoolDir string
	// ImportRoots are the prefixes under which callers that are not local may name sources.
	ImportRoots []string
	// ExportDatabases are the URLs that they may export into.
	ExportDatabases []string
}

// New returns a service, which takes over the engine and the catalog.
func New(e engine.Engine, c *catalog.Catalog, config Config) *Service {
	s := &Service{Now: time.Now, engine: e, catalog: c, config: config, uploads: uploads{files: map[string]*upload{}}}
	s.background.ctx, s.background.stop = context.WithCancel(context.Background())
	return s
}

// Close cancels the running jobs and closes the engine and the catalog. No request may be in progress.
func (s *Service) Close() error {
	s.background.stop()
	s.background.running.Wait()
	s.uploads.forgetAll()
	return errors.Join(s.recordUpdates(), s.engine.Close(), s.catalog.Close())
}

func (s *Service) clock() *column.Clock { return column.NewClock(s.engine.Zone()) }

var statuses = map[fault.Kind]int{
	fault.Internal: http.StatusInternalServerError, fault.Invalid: http.StatusBadRequest, fault.NotFound: http.StatusNotFound,
	fault.Conflict: http.StatusConflict, fault.Forbidden: http.StatusForbidden, fault.Unsupported: http.StatusNotImplemented,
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
