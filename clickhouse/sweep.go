package clickhouse

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"profiled/clickhouse/chsql"
)

const (
	upkeepEvery = 250 * time.Millisecond
	// sweepEvery is how soon the tables of a server that died are found.
	sweepEvery = time.Minute
	// checkEvery is how soon a change of the shards is found.
	checkEvery = 10 * time.Second
)

// sweeper drops the tables that nobody can read any more.
type sweeper struct {
	// due says that there may be new ones.
	due atomic.Bool

	mu sync.Mutex
	// session holds this server's readingLock, whose number is held.
	session *pgx.Conn
	held    int64
	// listed are the tables of the last version that it saw.
	listed map[string]bool
	// doomed are the tables that no later version can list, in the order to drop them in.
	doomed []doomedTable
	swept  time.Time
}

type doomedTable struct {
	name string
	// since is a version that does not list it.
	since int64
}

func (e *Engine) keepUp() {
	for problem, checked := "", time.Now(); ; {
		select {
		case <-e.life.Done():
			return
		case <-time.After(upkeepEvery):
		}
		_, err := e.tidy(e.life)
		if time.Since(checked) > checkEvery {
			checked, err = time.Now(), cmp.Or(e.checkPlace(e.life), err)
		}
		if err == nil {
			problem = ""
		} else if problem != err.Error() && e.life.Err() == nil {
			problem = err.Error()
			slog.Warn("unused tables cannot be dropped for now", "error", err)
		}
	}
}

// tidy lets go of the versions that this server has done with, and drops the tables that all servers have done with.
// It returns those that must still wait.
func (e *Engine) tidy(ctx context.Context) (waiting []doomedTable, err error) {
	w := &e.sweeper
	w.mu.Lock()
	defer w.mu.Unlock()
	v, err := e.pin(ctx)
	if err != nil {
		return nil, err
	}
	e.unpin(v)
	if err := e.holdOldest(ctx); err != nil {
		return nil, err
	}
	listed, _ := remember(&v.known, "tables", func() (map[string]bool, error) { return v.tables(), nil })
	if changed := !maps.Equal(listed, w.listed); w.due.Swap(false) || changed || time.Since(w.swept) > sweepEvery {
		if err := e.findDoomed(ctx); err != nil {
			w.due.Store(true)
			return nil, err
		}
		w.listed, w.swept = listed, time.Now()
		e.forgetAllBut(listed)
	}
	err = e.dropDoomed(ctx)
	return slices.Clone(w.doomed), err
}

// holdOldest moves this server's readingLock up. It takes the new one before it gives up the old.
func (e *Engine) holdOldest(ctx context.Context) (err error) {
	w, oldest := &e.sweeper, e.oldest()
	ctx, cancel := context.WithTimeout(ctx, catalogPatience)
	defer cancel()
	switch {
	case w.session == nil || w.session.IsClosed():
		if w.session, err = pgx.ConnectConfig(ctx, e.readers.Config().ConnConfig); err == nil {
			_, err = w.session.Exec(ctx, `SELECT pg_advisory_lock_shared($1)`, e.lockKey(readingLock, oldest))
		}
	case oldest != w.held:
		_, err = w.session.Exec(ctx, `SELECT pg_advisory_lock_shared($1), pg_advisory_unlock_shared($2)`, e.lockKey(readingLock, oldest), e.lockKey(readingLock, w.held))
	default:
		err = w.session.Ping(ctx)
	}
	if w.held = oldest; err != nil && w.session != nil {
		_ = w.session.Close(ctx)
	}
	return catalogError(e.life, err)
}

// findDoomed looks at the tables, then at the drafts, and then at the state. In that order, a table whose draft has
// ended and which the state does not list never will be.
func (e *Engine) findDoomed(ctx context.Context) error {
	p := new(chsql.Params)
	tables, err := e.rows(ctx, statement{
		`SELECT name FROM system.tables WHERE database = currentDatabase() AND startsWith(name, ` + p.Text(e.store+"_") + `)
		 ORDER BY engine != 'MaterializedView', name`, p,
	}, text)
	if err != nil {
		return err
	}
	drafts, err := e.heldLocks(ctx, draftLock)
	if err != nil {
		return err
	}
	v, err := e.pin(ctx)
	if err != nil {
		return err
	}
	defer e.unpin(v)
	var doomed []doomedTable
	listed, before := v.tables(), e.sweeper.doomed
	for _, row := range tables {
		table, pair := doomedTable{row[0].Label, v.number}, strings.TrimSuffix(row[0].Label, localSuffix)
		if number, ours := draftOf(pair); ours && !listed[pair] && !slices.Contains(drafts, number) {
			if i := slices.IndexFunc(before, func(d doomedTable) bool { return d.name == table.name }); i >= 0 {
				table = before[i]
			}
			doomed = append(doomed, table)
		}
	}
	e.sweeper.doomed = doomed
	return nil
}

func (e *Engine) dropDoomed(ctx context.Context) error {
	w := &e.sweeper
	if len(w.doomed) == 0 {
		return nil
	}
	reading, err := e.heldLocks(ctx, readingLock)
	w.doomed = slices.DeleteFunc(w.doomed, func(table doomedTable) bool {
		if err != nil || slices.ContainsFunc(reading, func(version int64) bool { return version < table.since }) {
			return false
		}
		err = e.define(ctx, "DROP TABLE IF EXISTS %s%s SYNC", e.table(chsql.Name(table.name)), e.onCluster())
		return err == nil
	})
	return err
}

// awaitSweep returns once the tables that the state has stopped listing are gone, which waits for the requests that
// still read them, on any server.
func (e *Engine) awaitSweep(ctx context.Context) error {
	e.sweeper.due.Store(true)
	first, err := e.tidy(ctx)
	for waiting := first; err == nil && slices.ContainsFunc(waiting, func(d doomedTable) bool { return slices.Contains(first, d) }); {
		time.Sleep(upkeepEvery / 10)
		waiting, err = e.tidy(ctx)
	}
	return err
}
