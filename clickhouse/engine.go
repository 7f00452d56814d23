// Package clickhouse is the cluster engine. Its data is tables in ClickHouse, which shards and replicates them, and its
// state is one document in PostgreSQL. A server keeps nothing of its own, so any number can serve one store.
package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"profiled/engine"
	"profiled/internal/postgres"
	"profiled/wire"
)

// Config says where a store is.
type Config struct {
	// URL is like http://user:password@host:8123/database, and Cluster is one of that server's.
	URL, Cluster string
	// Catalog is the URL of a PostgreSQL database.
	Catalog string
	// Zone is the time zone for a new store.
	Zone string
	// SpoolDir takes temporary files.
	SpoolDir string
	// Patience is how long ClickHouse may take over a trivial query before it counts as gone: 30 seconds if it is 0.
	Patience time.Duration
}

// Engine implements engine.Engine.
type Engine struct {
	// Now is the clock that names generations.
	Now func() time.Time

	*cluster
	// Writers may wait long for their turns, so they have connections apart from the readers'.
	readers, writers *pgxpool.Pool
	queues           map[turn]*semaphore.Weighted
	store, spoolDir  string
	zone             *time.Location

	// life ends at Close. It is the context of the calls that are given none.
	life    context.Context
	stop    context.CancelFunc
	upkeep  sync.WaitGroup
	sweeper sweeper
	// facts keeps what has been worked out of the wide tables.
	facts sync.Map
	// layout keeps what is known of the cluster.
	layout sync.Map

	// mu guards the versions: the newest that this server has seen, and by number those in use.
	mu      sync.Mutex
	current *version
	pinned  map[int64]*version
	// moved is why no version can be read, if the shards have changed.
	moved error
}

var _ engine.Engine = (*Engine)(nil)

// Open opens a store, or creates it.
func Open(ctx context.Context, config Config) (_ *Engine, err error) {
	c, err := dial(config.URL, cmp.Or(config.Patience, 30*time.Second))
	if err != nil {
		return nil, err
	}
	e := &Engine{Now: time.Now, queues: newQueues(), spoolDir: config.SpoolDir, current: new(version), pinned: map[int64]*version{}}
	if c.resets, err = c.findResets(ctx); err != nil {
		return nil, err
	}
	if e.cluster, err = findCluster(ctx, c, config.Cluster); err != nil {
		return nil, err
	}
	if e.readers, err = postgres.Pool(config.Catalog, 8); err != nil {
		return nil, fmt.Errorf("the catalog: %w", err)
	}
	e.writers, _ = postgres.Pool(config.Catalog, 16) // the same URL
	e.life, e.stop = context.WithCancel(context.Background())
	if err := e.start(ctx, config.Zone); err != nil {
		_ = e.Close() // it has no error
		return nil, err
	}
	e.upkeep.Go(e.keepUp)
	e.upkeep.Go(func() { e.tidyEvents(e.life) })
	return e, nil
}

func (e *Engine) start(ctx context.Context, zone string) error {
	if err := e.join(ctx, zone); err != nil {
		return err
	}
	if err := e.holdOldest(ctx); err != nil {
		return err
	}
	v, err := e.pin(ctx)
	if err != nil {
		return err
	}
	defer e.unpin(v)
	if e.zone, err = time.LoadLocation(v.Zone); err != nil {
		return fmt.Errorf("the store's time zone: %w", err)
	}
	return nil
}

// Close implements engine.Engine.
func (e *Engine) Close() error {
	e.stop()
	if e.upkeep.Wait(); e.sweeper.session != nil {
		_ = e.sweeper.session.Close(context.Background()) // its lock ends either way
	}
	e.readers.Close()
	e.writers.Close()
	e.client.CloseIdleConnections()
	return nil
}

// Zone implements engine.Engine.
func (e *Engine) Zone() *time.Location { return e.zone }

// Ready implements engine.Remote. It asks PostgreSQL and every shard.
func (e *Engine) Ready(ctx context.Context) error {
	if err := e.readers.Ping(ctx); err != nil {
		return catalogError(e.life, err)
	}
	if err := e.checkPlace(ctx); err != nil {
		return err
	}
	_, err := e.number(ctx, statement{sql: "SELECT count() FROM " + e.eachShard("SELECT 1")})
	return err
}

// Lacks implements engine.Partial.
func (e *Engine) Lacks() []wire.Feature {
	return []wire.Feature{wire.RealTimeUpdates}
}

// Update implements engine.Engine.
func (e *Engine) Update(context.Context, *engine.Updates) (engine.Updated, error) {
	return engine.Updated{}, engine.Lacking(wire.RealTimeUpdates)
}
