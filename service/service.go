// Package service answers the API's requests on any engine. It checks expressions, turns counts into shares and
// buckets, guards loads and runs them as jobs.
package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"profiled/catalog"
	"profiled/column"
	"profiled/engine"
)

// Service is safe for concurrent use.
type Service struct {
	// Now is the clock that expressions see.
	Now func() time.Time

	engine     engine.Engine
	catalog    *catalog.Catalog
	peers      *catalog.Peers // nil unless the engine is remote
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
	// Memory is the bytes that the process may use, and MostGroups limits a query of a view or a log. Each is off at 0.
	Memory     int64
	MostGroups int
}

// New returns a service, which takes over the engine and the catalog.
func New(e engine.Engine, c *catalog.Catalog, config Config) *Service {
	s := &Service{Now: time.Now, engine: e, catalog: c, config: config, uploads: uploads{files: map[string]*upload{}}}
	s.background.ctx, s.background.stop = context.WithCancel(context.Background())
	if _, remote := e.(engine.Remote); remote {
		s.peers = c.Join()
		s.background.running.Go(s.sweepShelf)
	}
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
